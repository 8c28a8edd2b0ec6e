#pragma once

// For walking a message of any type.

#include <vector>

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

namespace hloscope {

inline std::vector<const google::protobuf::FieldDescriptor*> SetFieldsOf(
    const google::protobuf::Message& proto) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  proto.GetReflection()->ListFields(proto, &fields);
  return fields;
}

// The messages in a field that is set. None if it holds something else.
inline std::vector<google::protobuf::Message*> MessagesIn(
    google::protobuf::Message& proto, const google::protobuf::FieldDescriptor* field) {
  if (field->message_type() == nullptr) return {};
  const auto& access = *proto.GetReflection();
  if (!field->is_repeated()) return {access.MutableMessage(&proto, field)};
  std::vector<google::protobuf::Message*> messages;
  for (int i = 0; i < access.FieldSize(proto, field); ++i) {
    messages.push_back(access.MutableRepeatedMessage(&proto, field, i));
  }
  return messages;
}

}  // namespace hloscope
