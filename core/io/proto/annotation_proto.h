#pragma once

// What any instruction may carry, to and from its messages.

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/ir/op/annotations.h"
#include "proto/module.pb.h"

namespace hloscope {

// A name or a key that text can hold.
std::string Sanitize(std::string name);

OpMetadata FromProto(const wire::OpMetadata& proto);
void ToProto(const OpMetadata& metadata, wire::OpMetadata* proto);

std::vector<KeyValue> FromProto(const wire::FrontendAttributes& proto);
void ToProto(const std::vector<KeyValue>& attributes, wire::FrontendAttributes* proto);

absl::StatusOr<Sharding> FromProto(const wire::OpSharding& proto);
// Like all that writes text which the IR keeps verbatim, it throws SyntaxError if that is
// malformed.
void ToProto(const Sharding& sharding, wire::OpSharding* proto);

absl::StatusOr<Annotations> ReadAnnotations(const wire::HloInstructionProto& proto,
                                            const Shape& shape, const wire::HloModuleProto& module);
// Unknown attributes have no place. May throw SyntaxError.
void WriteAnnotations(const Annotations& annotations, const Shape& shape,
                      wire::HloInstructionProto* proto);

}  // namespace hloscope
