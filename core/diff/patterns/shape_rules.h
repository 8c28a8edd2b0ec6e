#pragma once

// Rules for places in which the instructions stay and their shapes change.

#include <optional>

#include "core/diff/patterns/census.h"
#include "core/diff/patterns/rule.h"

namespace hloscope {

// "7 slots added to a loop", "2 operands removed from a call".
std::optional<PlaceRule> SignatureRule(const Census& census);

// "dot f32 → bf16", "dot: another layout", "size 8 → 16", with the converts and copies that go with
// them.
std::optional<PlaceRule> ShapeRule(const Census& census);

}  // namespace hloscope
