#include "core/eval/evaluator.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/eval/engine/interpreter.h"

namespace hloscope {

absl::StatusOr<Literal> Evaluate(const HloModule& module, std::vector<Literal> arguments,
                                 const EvalOptions& options) {
  return eval::Interpreter(options).Run(module, std::move(arguments));
}

absl::StatusOr<double> EstimateWork(const HloModule& module, const EvalOptions& options) {
  eval::Interpreter interpreter(options);
  HLOSCOPE_ASSIGN_OR_RETURN(const eval::Plan* plan, interpreter.Prepare(module));
  return plan->work;
}

absl::StatusOr<Literal> EvaluateInstruction(const HloInstruction& instruction,
                                            std::vector<Literal> operands,
                                            const EvalOptions& options) {
  return eval::Interpreter(options).Run(instruction, std::move(operands));
}

}  // namespace hloscope
