#pragma once

// What the inspector says. The links of a page act on the workspace.

#include "ui/document/workspace.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

InfoPage InstructionPage(Workspace& workspace, const HloInstruction& instruction);
// Of the place that is drawn alone.
InfoPage PlacePage(Workspace& workspace);
// For when nothing is selected.
InfoPage ComputationPage(Workspace& workspace, const HloComputation& computation);

}  // namespace hloscope
