#include "core/eval/compare/executor.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/eval/array_view.h"
#include "core/eval/compare/widening.h"

namespace hloscope::eval {
namespace {

double HandlingWork(const HloModule& module) {
  const ProgramShape signature = module.entry()->Signature();
  return 0.5 * Shape::Tuple(signature.parameters).ByteSize() + 1.0 * signature.result.ByteSize();
}

}  // namespace

absl::StatusOr<double> Executor::EstimateWork(const HloModule& module,
                                              const EvalOptions& options) const {
  HLOSCOPE_ASSIGN_OR_RETURN(const double work, hloscope::EstimateWork(module, options));
  return work + HandlingWork(module);
}

RunResult Executor::Run(const HloModule& module, const InputSet& inputs, int input,
                        const EvalOptions& options, Observer* observer) const {
  Interpreter interpreter(options, observer);
  // Refused before the arguments are made, since they may be too large themselves.
  RunResult run{.status = interpreter.Prepare(module).status()};
  if (!run.status.ok()) return run;
  std::vector<Literal> arguments = inputs.Arguments(input);
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = ConvertedTo(std::move(arguments[i]), module.entry()->parameter(i)->shape());
  }
  const absl::StatusOr<Literal> result = interpreter.Run(module, std::move(arguments));
  run.status = result.status();
  run.work = interpreter.work_done() + HandlingWork(module);
  run.most_trips = interpreter.most_trips();
  if (interpreter.failed_at() != nullptr) run.failed_at = interpreter.failed_at()->id();
  if (result.ok()) run.outputs = result->Arrays();
  for (Literal& output : run.outputs) output = WithoutPadding(output);
  return run;
}

}  // namespace hloscope::eval
