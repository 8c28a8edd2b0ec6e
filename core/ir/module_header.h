#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/ir/op/annotations.h"
#include "core/ir/shape/shape_layout.h"

namespace hloscope {

// Part of the result that reuses the memory of part of a parameter.
struct InputOutputAlias {
  ShapeIndex output_index;
  int64_t parameter = 0;
  ShapeIndex parameter_index;
  bool must_alias = false;
  bool operator==(const InputOutputAlias&) const = default;
};

struct BufferDonor {
  int64_t parameter = 0;
  ShapeIndex parameter_index;
  bool operator==(const BufferDonor&) const = default;
};

// One call in the user's program.
struct SourceFrame {
  std::string file;
  std::string function;
  int32_t line = 0;
  int32_t column = 0;
};

// The tables behind `stack_frame_id`. Ids count from 1, and 0 is none.
struct StackFrameIndex {
  struct Location {
    int32_t file_name_id = 0;
    int32_t function_name_id = 0;
    int32_t line = 0;
    int32_t end_line = 0;
    int32_t column = 0;
    int32_t end_column = 0;
  };
  struct Frame {
    int32_t location_id = 0;
    int32_t parent_frame_id = 0;  // The true id. Text prints it one too high.
  };

  std::vector<std::string> file_names;
  std::vector<std::string> function_names;
  std::vector<Location> locations;
  std::vector<Frame> frames;
};

// What a module says about itself, before its first computation.
struct ModuleHeader {
  // The stack of an instruction, innermost call first: from the tables, or else from the metadata's
  // own file and line. It ends early at an id that dangles or comes round again.
  std::vector<SourceFrame> StackOf(const OpMetadata& metadata) const;

  std::string name;
  bool is_scheduled = false;
  std::vector<InputOutputAlias> input_output_aliases;
  std::vector<BufferDonor> buffer_donors;
  bool alias_passthrough_params = false;
  ComputationLayout entry_layout;
  std::vector<bool> spmd_propagation_to_parameters;
  std::vector<bool> spmd_propagation_to_output;
  int64_t replica_count = 1;
  int64_t num_partitions = 1;
  std::vector<KeyValue> frontend_attributes;
  std::vector<KeyValue> other_attributes;               // As written.
  std::shared_ptr<const StackFrameIndex> stack_frames;  // Null if there are no tables.
  // What the proto that was read has and the IR has no place for, in a form that only io/ reads.
  std::shared_ptr<const std::string> kept_proto_fields;
};

}  // namespace hloscope
