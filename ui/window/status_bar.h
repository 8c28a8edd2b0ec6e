#pragma once

#include <QStatusBar>

#include "ui/document/workspace.h"

namespace hloscope {

// What is shown, in figures; and the work in progress, with a way to cancel it.
QStatusBar* NewStatusBar(Workspace& workspace);

}  // namespace hloscope
