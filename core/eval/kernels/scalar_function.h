#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/eval/lanes/lane_program.h"
#include "core/ir/computation.h"

namespace hloscope::eval {

// A computation from scalars to scalars, such as a reducer or a comparator, ready to be applied to
// runs of elements.
class ScalarFunction {
 public:
  // Runs the computation once. It gives nothing if that failed, and keeps the error for itself.
  using Interpret = std::function<std::optional<Literal>(std::vector<Literal> arguments)>;

  // `interpret` is for a computation that is not a LaneProgram.
  ScalarFunction(const HloComputation& computation, Interpret interpret);

  ElementType input_type(int64_t index) const {
    return computation_->parameter(index)->shape().element_type();
  }

  // One input per parameter and one output per result. An output may be an input of the same type.
  void Apply(const void* const* inputs, void* const* outputs, int64_t count) const;

  bool is_compiled() const { return program_.has_value(); }
  const LaneProgram& program() const { return *program_; }
  // Of one lane, for sharing work out. It is 0 for what is interpreted, which only one thread may
  // do.
  double cost() const { return program_ ? program_->cost() : 0; }
  // If it is one associative and commutative op of its two parameters: that op.
  std::optional<Opcode> associative_op() const { return associative_op_; }

 private:
  const HloComputation* computation_;
  std::optional<LaneProgram> program_;
  Interpret interpret_;
  std::optional<Opcode> associative_op_;
};

}  // namespace hloscope::eval
