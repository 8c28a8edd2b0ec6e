#pragma once

#include <vector>

#include <absl/strings/string_view.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include "core/ir/op/opcode.h"

namespace hloscope {

// Where in an HloInstructionProto a field of simple type lives: a number, a list of them, a flag, a
// string or an enum. The other types each have one place, which their readers and writers know.
struct FieldPath {
  static const FieldPath& Of(Opcode opcode, absl::string_view key);

  // The message that holds `field`.
  const google::protobuf::Message& In(const google::protobuf::Message& instruction) const;
  google::protobuf::Message* In(google::protobuf::Message* instruction) const;

  std::vector<const google::protobuf::FieldDescriptor*> parents;
  const google::protobuf::FieldDescriptor* field = nullptr;
  int first_value = 0;  // Of an enum: the number that our first enumerator has on the wire.
};

}  // namespace hloscope
