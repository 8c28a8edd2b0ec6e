#pragma once

#include "ui/document/workspace.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// The start of what the inspector says of the place that is shown: its pattern and the whole
// change.
InfoPage PatternPage(Workspace& workspace);

// The totals of the diff before and after, once they are known.
void AddTotals(const PatternBrowser& patterns, InfoPage& page);

// Less of a cost is good.
Tone ToneOfChange(double change);

}  // namespace hloscope
