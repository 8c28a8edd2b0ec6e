#pragma once

#include <string>
#include <vector>

#include "core/ir/shape/shape.h"

namespace hloscope {

// A shape in words, for a learner: a sentence for what it is, then one for each dynamic dimension
// and each part of its layout.
std::vector<std::string> ExplainShape(const Shape& shape);

}  // namespace hloscope
