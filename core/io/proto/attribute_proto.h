#pragma once

// An opcode's attributes, to and from the fields of an instruction's message.

#include <vector>

#include <absl/status/statusor.h>

#include "core/ir/op/attributes.h"
#include "proto/module.pb.h"

namespace hloscope {

absl::StatusOr<Attributes> ReadAttributes(Opcode opcode, const wire::HloInstructionProto& proto);

// Gives the keys whose values the message cannot hold. Throws SyntaxError if verbatim text is
// malformed.
std::vector<absl::string_view> WriteAttributes(Opcode opcode, const Attributes& attributes,
                                               wire::HloInstructionProto* proto);

}  // namespace hloscope
