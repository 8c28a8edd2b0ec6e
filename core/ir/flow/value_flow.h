#pragma once

// Where a value comes from and goes without being changed: through tuples, copies and barriers,
// and into and out of calls, fusions, conditionals, loops and asynchronous ops.
//
// Everything here takes any instruction, valid or not, and gives only parts that exist.

#include <cstdint>
#include <optional>
#include <utility>

#include <absl/functional/function_ref.h>

#include "core/ir/module.h"

namespace hloscope {

// What an instruction gives, or the part of that at `index`.
struct ValuePart {
  const Shape& shape() const { return instruction->shape().Subshape(index); }

  bool operator==(const ValuePart&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const ValuePart& part) {
    return H::combine(std::move(state), part.instruction, part.index);
  }

  const HloInstruction* instruction = nullptr;
  ShapeIndex index;
};

// One of the computations that an instruction calls.
struct Invocation {
  const HloComputation* callee() const { return caller->callees()[callee_index]; }

  const HloInstruction* caller = nullptr;
  int32_t callee_index = 0;
};

// Whether `loop` is a while whose body and condition take and give its state.
bool IsWellFormedLoop(const HloInstruction& loop);
// A call or a fusion.
bool IsPlainCall(const HloInstruction& instruction);
// A call, a fusion or a conditional: its result is that of a callee, which runs at most once.
bool IsCallLike(const HloInstruction& instruction);
// Whether the result is operand 0 over again, be it an array or a tuple.
bool PassesValueOn(const HloInstruction& op);
// Whether it does nothing with that operand but put it, or a part of it, in its result.
bool OnlyHandsOn(const HloInstruction& user, int64_t operand);
// Whether each element of its result is one of its operand's, perhaps converted.
bool KeepsElements(const HloInstruction& op);
// What a broadcast spreads. Any other instruction gives itself.
inline Op PastBroadcast(Op op) {
  return op->opcode() == Opcode::kBroadcast && op->operand_count() == 1 ? op->operand(0) : op;
}
// A broadcast of a scalar.
inline bool IsSpreadScalar(Op op) {
  return PastBroadcast(op) != op && op->operand(0)->shape().is_scalar();
}
// The instruction that holds just the part at `index`, as far as tuples lead to one.
Op PastTuples(Op op, DimSpan index);

// The operand that a parameter of the callee is. For a loop, that is its first value.
std::optional<int64_t> ArgumentNumber(Invocation invocation, int64_t parameter);
// The operand whose elements, or slices, a parameter of a reducer, a comparator or the like takes.
std::optional<int64_t> ElementArgumentNumber(Invocation invocation, int64_t parameter);

// The part of an operand that `part` is, if its instruction just hands it on.
std::optional<ValuePart> HandedOnFrom(const ValuePart& part);
// The parts of a user's result that the part at `index` of its operand becomes. A user that takes
// an element of that part holds it with an empty index.
void ForEachHandedOn(HloInstruction::Use use, DimSpan index,
                     absl::FunctionRef<void(ValuePart)> visit);

// One step of a value, to `part`.
struct Hop {
  enum class Kind : uint8_t { kWithin, kIntoCallee, kOutToCaller };

  Kind kind = Kind::kWithin;
  ValuePart part;
  Invocation invocation;  // That is entered or left.
};

// The parts that an array may be taken from, and those that may be taken from it. Each is the
// other's inverse. A `while` stands for its state on every trip: it comes from the first value and
// the body's root, and goes to the parameters of body and condition and to the loop's users.
//
// A step out of the computation goes to every caller, or with `only` to that one, if it is any.
using HopVisitor = absl::FunctionRef<void(const Hop&)>;
void ForEachSource(const ValuePart& array, HopVisitor visit, std::optional<Invocation> only = {});
void ForEachDestination(const ValuePart& array, HopVisitor visit,
                        std::optional<Invocation> only = {});

// Every place from which the computation is called.
void ForEachInvocation(const HloComputation& computation,
                       absl::FunctionRef<void(Invocation)> visit);

}  // namespace hloscope
