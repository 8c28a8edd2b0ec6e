#pragma once

#include "ui/window/main_window.h"

namespace hloscope {

// Every action of the window, with its shortcut. Each is a child of the window, by its object name.
void AddMenus(MainWindow& window, const WindowParts& parts);

}  // namespace hloscope
