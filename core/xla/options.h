#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/cancellation.h"

namespace hloscope {

// How XLA is to compile a module.
struct XlaOptions {
  std::string backend = "cpu";     // As JAX names it: "cpu", "gpu".
  std::vector<std::string> flags;  // As in XLA_FLAGS: "--xla_cpu_enable_fast_math=true".
  std::vector<std::string> disabled_passes;
  std::optional<int64_t> device_count;  // By default, what the module's header says.
  Cancellation cancellation;
  std::function<void(int file_count)> on_progress;  // Called on the compiling thread.
};

}  // namespace hloscope
