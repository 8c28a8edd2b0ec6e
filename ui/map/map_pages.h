#pragma once

// What the inspector says of a block and of the whole module. Links act on the workspace.

#include "ui/document/workspace.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// The workspace's map must be ready.
InfoPage BlockPage(Workspace& workspace, BlockId block);
void AddModuleSummary(InfoPage& page, Workspace& workspace, const StageFacts& facts);

}  // namespace hloscope
