#pragma once

#include <cstdint>
#include <optional>

#include <absl/container/flat_hash_map.h>

#include "core/ir/flow/value_flow.h"

namespace hloscope {

// A part, and the calls and loops that were entered to get to it, outermost first.
struct CalledValue {
  ValuePart part;
  Instructions callers;

  // Null if there is no such operand.
  CalledValue Operand(int64_t number) const;
};

// Follows values back to where they are made. It remembers its answers, so asking about every value
// of a module takes linear time. At an invalid instruction it just stops.
class ValueTracer {
 public:
  // Within one computation: past tuples, copies, and calls and loops that only hand the value on.
  ValuePart Source(ValuePart part);
  // Also into the call that makes it, and out through parameters to the callers' operands.
  CalledValue Origin(CalledValue value);
  // Also past broadcasts, reshapes and conversions: what makes its elements.
  CalledValue ElementOrigin(CalledValue value);
  // Whether the body hands the slot on as it got it.
  bool IsInvariant(const HloInstruction& loop, const ShapeIndex& slot);

  // The value of an integer or pred scalar, if it is the same in every run.
  std::optional<int64_t> ConstantOf(CalledValue value);
  // The real number that every element of an array is, in every run.
  std::optional<double> UniformOf(CalledValue value);
  // What the body adds to the slot, if that is a constant.
  std::optional<int64_t> StepOf(const HloInstruction& loop, const ShapeIndex& slot);
  std::optional<double> FloatStepOf(const HloInstruction& loop, const ShapeIndex& slot);

 private:
  struct Increment {
    CalledValue amount;
    bool subtracts = false;
  };

  std::optional<Increment> IncrementOf(const HloInstruction& loop, const ShapeIndex& slot);
  std::optional<ValuePart> StepBack(const ValuePart& part);

  absl::flat_hash_map<ValuePart, ValuePart> sources_;
  int depth_ = 0;  // Of the calls that Source is in.
};

}  // namespace hloscope
