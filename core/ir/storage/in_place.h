#pragma once

// Which results are written over an operand. Everything here takes any instruction, valid or not.

#include <optional>

#include "core/ir/flow/value_flow.h"

namespace hloscope {

// The part of an operand that lies in the same memory as `part`, because its instruction only
// gives that another name. A copy gives new memory, and a bitcast does not.
std::optional<ValuePart> RenamedFrom(const ValuePart& part);
// What is left after going back through all such instructions.
ValuePart BeforeRenaming(ValuePart part);

// The part of an operand that `part` is written over: by the nature of the op, by what its
// attributes promise, or, for a fusion, by what its body does.
std::optional<ValuePart> WrittenOver(const ValuePart& part);

}  // namespace hloscope
