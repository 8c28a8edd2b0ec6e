#pragma once

#include "core/ir/instruction.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// The sections of the inspector on what a library call does, on the groups of a collective and on
// shardings. Each writes nothing for an instruction that it does not concern.
void WriteLibraryCall(const HloInstruction& instruction, InfoPage& page);
void WriteDevices(const HloInstruction& instruction, InfoPage& page);

}  // namespace hloscope
