#pragma once

#include <QWidget>

#include "ui/document/workspace.h"

namespace hloscope {

// Everything about the slots of the chosen loop, to sort and to filter.
QWidget* NewSlotTable(Workspace& workspace);

}  // namespace hloscope
