#include "core/eval/compare/executor.h"

#include <algorithm>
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

// Devices should agree on a whole result. Where they do not, one input after another shows each of
// their versions.
std::vector<Literal> OneCopyOfEach(const std::vector<Literal>& by_device, int input) {
  std::vector<std::vector<Literal>> versions;
  for (const Literal& result : by_device) {
    const std::vector<Literal> arrays = result.Arrays();
    versions.resize(arrays.size());
    for (size_t i = 0; i < arrays.size(); ++i) {
      const auto is_same = [&](const Literal& known) {
        return known.bytes().data() == arrays[i].bytes().data() || known == arrays[i];
      };
      if (std::ranges::none_of(versions[i], is_same)) versions[i].push_back(arrays[i]);
    }
  }
  std::vector<Literal> outputs;
  for (const std::vector<Literal>& each : versions) outputs.push_back(each[input % each.size()]);
  return outputs;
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
  const absl::StatusOr<std::vector<Literal>> result =
      interpreter.RunOnEachDevice(module, std::move(arguments));
  run.status = result.status();
  run.work = interpreter.work_done() + HandlingWork(module);
  run.most_trips = interpreter.most_trips();
  if (interpreter.failed_at() != nullptr) run.failed_at = interpreter.failed_at()->id();
  if (result.ok()) run.outputs = OneCopyOfEach(*result, input);
  for (Literal& output : run.outputs) output = WithoutPadding(output);
  return run;
}

}  // namespace hloscope::eval
