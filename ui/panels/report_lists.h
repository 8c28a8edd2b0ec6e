#pragma once

// The lists under the canvas. Choosing a row goes to its instruction.

#include "ui/document/workspace.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

Row ProblemRow(const Diagnostic& problem, bool with_line);

RowList* NewHistoryList(Workspace& workspace);
RowList* NewRewriteList(Workspace& workspace);
RowList* NewDeclineList(Workspace& workspace);
RowList* NewProblemList(Workspace& workspace);
RowList* NewHitList(Workspace& workspace);

}  // namespace hloscope
