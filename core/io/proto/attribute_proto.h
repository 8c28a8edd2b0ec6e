#pragma once

// An opcode's attributes, to and from the fields of an instruction's message.

#include <absl/status/statusor.h>

#include "core/ir/op/attributes.h"
#include "proto/module.pb.h"

namespace hloscope {

absl::StatusOr<Attributes> ReadAttributes(Opcode opcode, const wire::HloInstructionProto& proto);

// Throws SyntaxError if verbatim text is malformed.
void WriteAttributes(Opcode opcode, const Attributes& attributes, wire::HloInstructionProto* proto);

}  // namespace hloscope
