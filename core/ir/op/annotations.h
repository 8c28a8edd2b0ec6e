#pragma once

// What any instruction may carry, whatever its opcode.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ir/op/attribute_values.h"

namespace hloscope {

// Where in the user's program an instruction came from.
struct OpMetadata {
  std::string op_type;
  std::string op_name;
  std::string source_file;
  int32_t source_line = 0;
  int32_t source_end_line = 0;
  int32_t source_column = 0;
  int32_t source_end_column = 0;
  std::vector<int64_t> profile_type;
  std::string deduplicated_name;
  std::string scheduling_name;
  int32_t stack_frame_id = 0;  // Into the module's StackFrameIndex; 0 is none, and it may dangle.
  std::string payload;
  bool operator==(const OpMetadata&) const = default;
};

// How a value is spread over devices.
struct Sharding {
  enum class Kind : uint8_t {
    kReplicated,
    kManual,
    kUnknown,
    kUnreduced,
    kMaximal,  // On one device.
    kTiled,
    kNamed,  // By the axes of a mesh.
    kTuple,
  };

  // Whether it can describe a value of this shape: the ranks and the number of leaves agree.
  bool Fits(const Shape& shape) const;
  bool operator==(const Sharding&) const = default;

  Kind kind = Kind::kReplicated;
  int64_t device = 0;                 // kMaximal.
  DeviceArray tiles;                  // kTiled.
  bool last_tile_replicates = false;  // kTiled: last_tile_dim_replicate.
  std::vector<Kind> last_tile_dims;   // kTiled.
  std::string named;                  // kNamed: the text between the braces.
  std::optional<int64_t> named_rank;  // kNamed: how many dimensions it lists, if it lists them.
  std::vector<Sharding> leaves;       // kTuple.
  std::optional<int64_t> shard_as;
  std::optional<int64_t> shard_like;
  std::vector<OpMetadata> metadata;
};

// A key, and a value that we do not interpret.
struct KeyValue {
  std::string key;
  std::string value;
  bool operator==(const KeyValue&) const = default;
};

struct Annotations {
  // Most walks read only the first two, which share a cache line.
  std::shared_ptr<const Sharding> sharding;   // Null if there is none.
  std::vector<KeyValue> unknown;              // Attributes that we do not know, as written.
  std::vector<KeyValue> frontend_attributes;  // Sorted by key; values unescaped.
  std::string statistics;                     // As written.
  std::string origin;                         // As written.
  OpMetadata metadata;
  std::string backend_config;  // Unescaped.

  // Whether the two ask the same of the compiler. Metadata, origin and statistics only describe.
  bool SameMeaning(const Annotations& other) const;
  bool operator==(const Annotations& other) const;
};

}  // namespace hloscope
