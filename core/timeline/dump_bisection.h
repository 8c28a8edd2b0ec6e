#pragma once

// Bisects the modules of a dump folder, each on inputs of its own.

#include <functional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/io/dump_folder.h"
#include "core/timeline/bisection.h"

namespace hloscope {

struct ModuleBisection {
  const DumpModule* module = nullptr;
  Inputs::Source inputs = Inputs::Source::kSeeded;
  std::vector<std::string> warnings;
  Bisection bisection;
};

struct DumpBisection {
  // The module that has the answer: the best culprit, or else the first that is not covered, or
  // else the first.
  const ModuleBisection& deciding() const;

  std::vector<ModuleBisection> modules;
  Bisection::Outcome outcome = Bisection::Outcome::kNotChecked;
  std::string summary;  // Of them all.
};

// Input files go to the modules that they fit, and it is an error if they fit none. Of `limits`,
// the inputs are not used. `on_stage` and `on_verdict` are as in BisectOptions.
absl::StatusOr<DumpBisection> BisectModules(
    absl::Span<const DumpModule* const> modules, const InputRequest& request,
    const CheckOptions& limits,
    const std::function<void(const DumpModule& module, int stage)>& on_stage = nullptr,
    const std::function<void(const DumpModule& module, int stage, const Verdict&)>& on_verdict =
        nullptr);

}  // namespace hloscope
