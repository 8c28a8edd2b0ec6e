#pragma once

// Putting an adapter behind a value, to get it in a shape that it does not have. Private to this
// folder.

#include <cstdint>
#include <optional>
#include <string>

#include "core/ir/rewrite/edit.h"

namespace hloscope::while_shape {

// A loop's first value may be padded or cut. Any other must keep its elements.
enum class Resizing : uint8_t { kForbidden, kAllowed };

// The ops that it takes, as "a convert and a copy"; nothing if there is no such adapter.
std::optional<std::string> DescribeAdapter(const Shape& from, const Shape& to, Resizing resizing);
// There must be such an adapter. A tuple is taken apart and put together again.
const HloInstruction* BuildAdapter(HloBuilder& builder, const HloInstruction* value,
                                   const Shape& to);

}  // namespace hloscope::while_shape
