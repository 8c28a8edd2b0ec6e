#pragma once

#include <string>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/io/module_file.h"
#include "core/xla/options.h"

namespace hloscope {

struct XlaRun {
  std::string jaxlib_version;
  Literal result;
  ModuleFile optimized;  // The HLO that XLA generated its code from.
};

// Compiles a module for one device, and runs XLA's code on one argument per parameter.
absl::StatusOr<XlaRun> RunWithXla(const HloModule& module, absl::Span<const Literal> arguments,
                                  const XlaOptions& options = {});

}  // namespace hloscope
