#pragma once

// What the inspector says. The links of a sheet act on the workspace.

#include "ui/document/workspace.h"
#include "ui/widgets/fact_sheet.h"

namespace hloscope {

FactSheet InstructionSheet(Workspace& workspace, const HloInstruction& instruction);
// For when nothing is selected.
FactSheet ComputationSheet(Workspace& workspace, const HloComputation& computation);

}  // namespace hloscope
