#pragma once

// The rules that shapes alone do not settle, a file to each family. Private to this room.

#include <absl/status/status.h>

#include "core/ir/module.h"
#include "core/ir/verifier/problem_list.h"

namespace hloscope::verifier {

// For an instruction that has a sharding.
absl::Status CheckSharding(const HloInstruction& instruction);
// For a loop or a conditional, which is one value with some of what it calls.
absl::Status CheckSharedSharding(const HloInstruction& caller);

// For any instruction: a start has its done, and a done its start.
absl::Status CheckPairing(const HloInstruction& instruction);
absl::Status CheckAsyncComputation(const HloInstruction& start);

// For any instruction: the groups of a collective suit its shapes and the module's devices.
absl::Status CheckDevicesOfCollective(const HloInstruction& instruction);

absl::Status CheckComposite(const HloInstruction& call);
absl::Status CheckSameThread(const HloInstruction& caller);
void CheckFusionBody(const HloInstruction& fusion, ProblemList& problems);
absl::Status CheckAliasing(const HloInstruction& instruction,
                           absl::Span<const OutputOperandAlias> aliases);

// Whether a buffer, b(f32[4]), starts here or should. A module with none is spared CheckBuffers.
bool MakesBuffer(const HloInstruction& instruction);
absl::Status CheckBuffers(const HloInstruction& instruction);

}  // namespace hloscope::verifier
