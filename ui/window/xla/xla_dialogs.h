#pragma once

// The questions of the XLA menu. None blocks the event loop.

#include "ui/window/main_window.h"

namespace hloscope {

// The recording opens in a new window.
void AskToCompile(MainWindow& window);
void AskForPython(MainWindow& window);

}  // namespace hloscope
