#pragma once

#include <optional>

#include "core/io/text/scanner.h"
#include "core/io/text/shape_reader.h"
#include "core/ir/module_header.h"

namespace hloscope {

// Reads what follows the word HloModule, up to the first computation: the name, the attributes and
// the stack-frame tables. Gives the entry layout apart, if the text has one.
std::optional<ComputationLayout> ReadHeader(Scanner& in, ShapeReader& shapes, ModuleHeader& header);

}  // namespace hloscope
