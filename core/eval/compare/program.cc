#include "core/eval/compare/program.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/eval/compare/rounding.h"
#include "core/eval/compare/widening.h"

namespace hloscope::eval {

const Executor& ExecutorOf(const CheckOptions& options) {
  static const Executor whole;
  return options.executor != nullptr ? *options.executor : whole;
}

Program::Program(std::shared_ptr<const HloModule> module, std::shared_ptr<const InputSet> inputs,
                 const CheckOptions& options,
                 std::function<InstructionId(InstructionId)> original_of)
    : module_(std::move(module)),
      inputs_(std::move(inputs)),
      executor_(ExecutorOf(options)),
      limits_(options.eval),
      original_of_(std::move(original_of)),
      rounding_(RoundingOfOutputs(*module_)),
      results_(inputs_->size()) {
  for (const HloInstruction* instruction : module_->instructions()) {
    const Shape& shape = instruction->shape();
    loop_count_ += instruction->opcode() == Opcode::kWhile;
    has_elided_constants_ |= instruction->IsElidedConstant();
    largest_count_ = std::max(largest_count_, shape.element_count());
    if (instruction->literal() == nullptr || !shape.is_scalar()) continue;
    // A larger one is a mask, a key or a stand-in for no bound.
    const double count = std::abs(instruction->literal()->GetDouble(0));
    if (IsSignedInteger(shape.element_type()) && count <= limits_.max_loop_trips) {
      largest_count_ = std::max(largest_count_, static_cast<int64_t>(count));
    }
  }
}

const HloModule& Program::module(Arithmetic arithmetic) const {
  if (arithmetic == Arithmetic::kAsWritten) return *module_;
  std::call_once(widening_, [&] { wide_ = Widened(*module_); });
  return *wide_;
}

EvalOptions Program::OptionsFor(int input) const {
  EvalOptions options = limits_;
  const Input& chosen = (*inputs_)[input];
  options.seed = chosen.seed;
  if (original_of_ == nullptr) return options;
  options.stand_in = [this, &chosen](const HloInstruction& constant) -> absl::StatusOr<Literal> {
    const HloInstruction* original = inputs_->module().Find(original_of_(constant.id()));
    if (original == nullptr || !original->IsElidedConstant() ||
        !Compatible(original->shape(), module_->Find(constant.id())->shape())) {
      return absl::UnimplementedError(absl::StrCat("the elided constant ", constant.Ref(),
                                                   " has no counterpart in the first module"));
    }
    return inputs_->maker().Make(*original, chosen.seed, chosen.style);
  };
  return options;
}

RunResult Program::Run(int input, Arithmetic arithmetic, RunLimits limits) {
  std::optional<RunResult>& known = results_[input][static_cast<size_t>(arithmetic)];
  if (known) return *known;
  RunResult result = RunObserved(module(arithmetic), input, limits, nullptr);
  if (inputs_->keeps_values() || !result.status.ok()) known = result;
  return result;
}

RunResult Program::RunObserved(const HloModule& variant, int input, RunLimits limits,
                               Observer* observer) const {
  EvalOptions options = OptionsFor(input);
  options.max_loop_trips = std::min(options.max_loop_trips, limits.trips);
  options.max_work = std::min(options.max_work, limits.work);
  return executor_.Run(variant, *inputs_, input, options, observer);
}

}  // namespace hloscope::eval
