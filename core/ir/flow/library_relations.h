#pragma once

// How the dimensions of a library call relate, by what ir/library knows that it does.

#include <optional>
#include <vector>

#include "core/ir/flow/dimension_relations.h"

namespace hloscope {

// As DimensionRelations, or none if the call cannot be read. They say what must have one size, and
// how a convolution's window and groups go. The call may ask for more, as heads that divide others
// do, so other sizes have to be read again.
std::optional<std::vector<DimensionRelation>> LibraryRelations(const HloInstruction& call);

}  // namespace hloscope
