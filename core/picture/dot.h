#pragma once

#include <string>

#include "core/picture/picture.h"

namespace hloscope {

// The picture in Graphviz's language: folded, but neither cut nor laid out, so every link between
// two boxes is an edge. A diff is overlaid, and an opened box is closed.
std::string WriteDot(const Picture& picture);

}  // namespace hloscope
