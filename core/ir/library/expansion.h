#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/ir/library/config.h"
#include "core/ir/library/library_call.h"

namespace hloscope::library {

enum class Activation : uint8_t {
  kNone,
  kRelu,
  kRelu6,
  kLeakyRelu,
  kElu,
  kSigmoid,
  kTanh,
  kSilu,
  kGeluTanh,
  kGeluErf,
};

// The plain HLO of one call, while it is being written. Mistakes wait for Finish, and until then
// values are placeholders without dimensions.
class Expansion {
 public:
  // `section` is as in Config.
  explicit Expansion(const HloInstruction& call, absl::string_view section = "");

  HloBuilder& builder() { return builder_; }
  Config& config() { return config_; }
  // Without the scratch space. There is at least one.
  const std::vector<Shape>& results() const { return results_; }
  // What a library accumulates in: the first result's type, but f32 for a narrower float.
  ElementType working_type() const;

  Op NextOperand(absl::string_view name);
  int64_t operands_left() const;

  // Adds a step to the summary.
  void Describe(absl::string_view step);
  // Gives each result its declared type.
  absl::StatusOr<LibraryCall> Finish(InstructionSpan results);

  // These add nothing where there is nothing to do.
  Op As(Op value, ElementType type);
  Op Reshape(Op value, DimSpan sizes);
  Op Transpose(Op value, DimSpan permutation);
  Op Scale(Op value, double factor);

  // Repeats `value`, whose dimensions are `dimensions` of `like`, to the shape and type of `like`.
  Op Along(Op value, Op like, DimSpan dimensions);
  // The same as NumPy would: dimensions align at the end, and those of size 1 stretch.
  Op Stretch(Op value, Op like);
  Op Fill(Op like, double value);
  // The right operand takes the type of the left, and is repeated if it is a scalar.
  Op Apply(Opcode opcode, Op lhs, Op rhs);
  Op Apply(Opcode opcode, Op lhs, double rhs) { return Apply(opcode, lhs, Fill(lhs, rhs)); }
  // With kAdd or kMaximum.
  Op Reduce(Opcode opcode, Op value, DimSpan dimensions);
  // Describes it too. `slope` is that of a leaky ReLU below zero.
  Op Activate(Activation activation, Op z, double slope = 0);

 private:
  const HloInstruction& call_;
  Config config_;
  std::unique_ptr<HloModule> module_;
  HloBuilder builder_;
  std::vector<Shape> results_;
  std::vector<std::string> steps_;
  int64_t operands_taken_ = 0;
};

// The shapes of a call's results, without the scratch space.
std::vector<Shape> ResultsOf(const HloInstruction& call);

// The type that the first result had before any widening, which this frontend attribute keeps.
inline constexpr absl::string_view kWrittenTypeKey = "hloscope.written_type";
ElementType WrittenResultType(const HloInstruction& call);

// A copy, in the builder's module, of a computation of any module.
const HloComputation* CopyOf(HloBuilder& b, const HloComputation& computation);

}  // namespace hloscope::library
