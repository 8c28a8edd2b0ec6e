#pragma once

// What the planner hands to ApplyWhileShapePlan. Private to this folder.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/ids.h"
#include "core/ir/op/attributes.h"

namespace hloscope {

struct PlannedEdits {
  // A computation as one chain of calls reaches it. Two scopes of a computation change apart.
  struct Scope {
    ComputationId computation{};
    std::optional<int32_t> parent;  // An earlier scope, which holds `caller`.
    InstructionId caller{};
    int32_t callee_index = 0;
    bool shared = false;  // Other chains of calls reach the computation too.
    // The requested loop is in it, however deep. It then stays, and the others get the copy.
    bool holds_loop = false;
  };

  enum class Kind : uint8_t {
    kSetShape,      // Of `instruction`, with `attributes` if there are any.
    kAdapt,         // An operand of `instruction`, to `shape`.
    kRemake,        // Likewise.
    kFill,          // An operand of `instruction`, with `number` in every element.
    kSetTripCount,  // Of `instruction`, to `trips`. With none it is dropped.
    kSlice,         // The operand of `instruction`, to its start: as much as `shape` has.
    kSetConfig,     // The backend_config of `instruction`, to `config`.
    kBroadcast,     // In place of `instruction`, a reshape: a broadcast with `attributes`.
  };
  // In place of an operand's number: `instruction` itself, as its computation's result.
  static constexpr int64_t kResult = -1;

  struct Edit {
    Kind kind = Kind::kSetShape;
    int32_t scope = 0;
    InstructionId instruction{};
    Shape shape;
    int64_t operand = kResult;
    std::optional<Attributes> attributes;
    double number = 0;
    std::optional<int64_t> trips;
    std::string config;
  };

  std::vector<Scope> scopes;
  std::vector<Edit> edits;  // A value's come before its users'.
  // More, which were planned on the module as these leave it.
  std::shared_ptr<const PlannedEdits> next;
};

}  // namespace hloscope
