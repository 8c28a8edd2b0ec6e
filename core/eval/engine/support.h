#pragma once

#include <absl/status/status.h>

#include "core/eval/kernels/kernels.h"

namespace hloscope::eval {

// "cannot evaluate %name: why", as Unimplemented.
absl::Status Refusal(const HloInstruction& instruction, absl::string_view why);

// Refuses an instruction that needs a host, or code that we do not have.
absl::Status CheckSupported(const HloInstruction& instruction);

// The kernel of a supported instruction. Null for elementwise ops, and for those that need the
// interpreter: control flow, collectives, sources of values, and changes of dynamic sizes.
Kernel KernelFor(const HloInstruction& instruction);

}  // namespace hloscope::eval
