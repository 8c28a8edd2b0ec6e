#pragma once

#include <memory>

#include <absl/status/statusor.h>

#include "core/ir/module.h"

namespace hloscope {

// A clone in which each elided constant has seeded values that suit its use, since XLA compiles no
// constant without one. A large array becomes one such value, repeated, and so is never allocated.
absl::StatusOr<std::unique_ptr<HloModule>> WithStandInConstants(const HloModule& module);

}  // namespace hloscope
