#pragma once

// The values that two modules compute, numbered so that values which are made alike get one number.
//
// Calls, fusions, tuples and copies leave no trace, nor do names, order, metadata and layouts that
// have no meaning. A conditional is a choice among the values of its branches. A loop is its body,
// applied to a state of which only the slots that change are left. A collective is what it does to
// one array.

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include "core/check/devices/collectives.h"
#include "core/diff/module_diff.h"
#include "core/ir/module.h"

namespace hloscope::places {

// Operands have lower ids than their users, but for what a loop's state becomes next.
using ValueId = int32_t;
inline constexpr ValueId kNoValue = -1;
using ValueIds = absl::InlinedVector<ValueId, 2>;

struct Value {
  enum class Kind : uint8_t {
    kInput,     // An array of an entry parameter, or an elided constant.
    kArgument,  // The same of a reducer or the like.
    kOp,        // What `instruction` does.
    kPart,      // The array numbered `index` of an op that gives a tuple.
    kTuple,
    kCollective,  // The result `index` of a tuple all-to-all, or else the only one.
    kConvert,     // To the float type that a tuple, a copy or a call declares.
    kChoice,      // Operands: a conditional's selector, then the value in each branch.
    kState,       // A slot on some trip of `loop`. Operands: its first value, and its next.
    kLoopResult,  // The slot `index` when `loop` ends. Operands: its kState, and the condition.
    kGuarded,     // A side effect, in the callee `index` of the loop or choice that it follows.
  };

  bool IsOp(Opcode opcode) const { return kind == Kind::kOp && instruction->opcode() == opcode; }
  bool IsDeviceId() const { return IsOp(Opcode::kPartitionId) || IsOp(Opcode::kReplicaId); }
  // Whether it is of an op that combines many elements into one.
  bool mixes() const {
    const OpCategory category = Info(instruction->opcode()).category;
    return category == OpCategory::kContraction || category == OpCategory::kReduction;
  }
  bool commutes() const {
    return kind == Kind::kOp && IsCommutative(instruction->opcode()) && operands.size() == 2;
  }

  Kind kind = Kind::kOp;
  // Values of one operation are the same function of their operands.
  int32_t operation = 0;
  ValueIds operands;
  Shape shape;
  Op instruction = nullptr;  // The first that gave it, in either module.
  int32_t index = 0;         // Of a `while`: how many loops are around it.
  ValueId loop = kNoValue;   // The `while`, as a kOp of its first state.
  size_t hash = 0;           // Alike for values that are made alike, even in different loops.
};

struct ValuePair {
  ValueId on(Side side) const { return side == Side::kBefore ? before : after; }
  auto operator<=>(const ValuePair&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const ValuePair& pair) {
    return H::combine(std::move(state), pair.before, pair.after);
  }

  ValueId before = kNoValue;
  ValueId after = kNoValue;
};

// Whether the layouts of its operands and result are part of what it does.
bool LayoutsMatter(const HloInstruction& op);

// For an instruction of the second module, one of the first, or null.
using Counterpart = std::function<Op(Op)>;

struct ValueGraph {
  struct Module {
    const HloModule* module = nullptr;
    ValueId end = 0;  // Its values have lower ids. The second may share those of the first.
    std::vector<ValueId> results;  // The arrays and tokens, depth first.
    std::vector<ValueId> effects;
    // By the id of an instruction: its value in each call of its computation.
    std::vector<ValueIds> values_of;
  };

  // Both modules must verify. An elided constant is like no other, unless `same_constant` says so.
  // Fails if they take or give other arrays or have other devices, or if calls multiply to millions
  // of values.
  static absl::StatusOr<ValueGraph> Of(const HloModule& before, const HloModule& after,
                                       const Counterpart& same_constant);

  const Value& operator[](ValueId id) const { return values[id]; }
  ValueId size() const { return static_cast<ValueId>(values.size()); }
  const Module& on(Side side) const { return modules[ToIndex(side)]; }

  const CollectiveMeaning& CollectiveOf(const Value& value) const {
    return collectives.at(value.operation);
  }

  // What must be equal for the modules to agree: each result, and each side effect. Fails if they
  // do not pair up.
  absl::StatusOr<std::vector<ValuePair>> Outcomes() const;

  // Whether each pair applies the same ops to the same inputs.
  bool AreMadeAlike(std::vector<ValuePair> pairs) const;

  std::vector<Value> values;
  std::array<Module, 2> modules;
  DeviceGrid devices;
  absl::flat_hash_map<int32_t, CollectiveMeaning> collectives;  // By operation.
};

}  // namespace hloscope::places
