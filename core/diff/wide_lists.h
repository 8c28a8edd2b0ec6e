#pragma once

// A tuple of hundreds of elements is no use printed whole, twice. These keep what differs.

#include <optional>
#include <string>

#include "core/diff/module_diff.h"

namespace hloscope {

// Both take an entry that both sides have, and give none unless it is wide on one of them.

// "(…, /*index=9*/f32[4], f32[8], …)", or "(…)" if this side has no element of its own.
std::optional<std::string> DifferingElements(const InstructionDiff& entry, Side side);
// "…, /*index=9*/%a, %b, …"
std::optional<std::string> DifferingOperands(const ModuleDiff& diff, const InstructionDiff& entry,
                                             Side side);

// One of the entry's changes, with its values cut down so.
FieldChange Abridged(const ModuleDiff& diff, const InstructionDiff& entry, FieldChange change);

}  // namespace hloscope
