#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/io/module_file.h"
#include "core/xla/options.h"

namespace hloscope {

struct XlaRun {
  std::string jaxlib_version;
  // More than one if devices disagree on what they should hold alike.
  std::vector<Literal> results;
  // Some stages around the partitioner, and last the HLO that XLA generated its code from.
  std::vector<ModuleFile> stages;
};

// Compiles a module that is not yet partitioned, and runs XLA's code on one argument per parameter.
// Arrays are whole. If replicas differ, their arguments and `result` have a row for each.
absl::StatusOr<XlaRun> RunWithXla(const HloModule& module, absl::Span<const Literal> arguments,
                                  const Shape& result, const XlaOptions& options = {});

}  // namespace hloscope
