#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>

#include "core/eval/compare/input_set.h"
#include "core/eval/engine/interpreter.h"

namespace hloscope::eval {

struct RunResult {
  absl::Status status;           // As Evaluate would give.
  std::vector<Literal> outputs;  // Static arrays; the same number of them on every run.
  double work = 0;
  int64_t most_trips = 0;  // Of any one loop.
  std::optional<InstructionId> failed_at;
};

// How a comparison runs a module. This one runs it whole. Any thread may call these.
//
// `module` is one of the two that are compared, or a clone of it in wide arithmetic, whose
// parameters then need their values converted.
class Executor {
 public:
  virtual ~Executor() = default;

  // The work of one run, making its arguments and comparing its results included; or the refusal.
  virtual absl::StatusOr<double> EstimateWork(const HloModule& module,
                                              const EvalOptions& options) const;
  virtual RunResult Run(const HloModule& module, const InputSet& inputs, int input,
                        const EvalOptions& options, Observer* observer) const;
};

}  // namespace hloscope::eval
