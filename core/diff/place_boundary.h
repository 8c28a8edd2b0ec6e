#pragma once

#include <vector>

#include <absl/functional/function_ref.h>

#include "core/diff/places.h"

namespace hloscope {

// The instruction of the other side that holds the same value, or null.
using PartnerOf = absl::FunctionRef<Op(Side, Op)>;

// Makes each side of each place a whole program. Given a place's own instructions and its outputs,
// drops those of inner computations, adds what it borrows, and finds its inputs.
void CloseBoundaries(const ModuleDiff& diff, PartnerOf partner_of, std::vector<Place>& places);

}  // namespace hloscope
