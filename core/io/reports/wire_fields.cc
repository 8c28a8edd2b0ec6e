#include "core/io/reports/wire_fields.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

namespace hloscope {
namespace {

using google::protobuf::io::CodedInputStream;
using Format = google::protobuf::internal::WireFormatLite;

const uint8_t* StartOf(absl::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

}  // namespace

void WireReader::ForEachField(absl::string_view message,
                              absl::FunctionRef<void(const WireField&)> visit) {
  const int size = static_cast<int>(message.size());
  CodedInputStream in(StartOf(message), size);
  while (!is_damaged_ && in.CurrentPosition() < size) {
    const uint32_t tag = in.ReadTag();
    const int number = Format::GetTagFieldNumber(tag);
    const Format::WireType type = Format::GetTagWireType(tag);
    uint64_t value = 0;
    if (type != Format::WIRETYPE_VARINT && type != Format::WIRETYPE_LENGTH_DELIMITED) {
      is_damaged_ = !Format::SkipField(&in, tag);
    } else if (number == 0 || !in.ReadVarint64(&value)) {
      is_damaged_ = true;
    } else if (type == Format::WIRETYPE_VARINT) {
      visit({.number = number, .integer = static_cast<int64_t>(value), .is_integer = true});
    } else {
      const absl::string_view bytes = message.substr(in.CurrentPosition(), value);
      is_damaged_ = bytes.size() != value;
      in.Skip(static_cast<int>(bytes.size()));
      if (!is_damaged_) visit({.number = number, .bytes = bytes});
    }
  }
}

void WireReader::ForEach(absl::string_view message, int number,
                         absl::FunctionRef<void(absl::string_view)> visit) {
  ForEachField(message, [&](const WireField& field) {
    if (field.number == number && !field.is_integer) visit(field.bytes);
  });
}

WireField WireReader::Field(absl::string_view message, int number) {
  WireField found;
  ForEachField(message, [&](const WireField& field) {
    if (field.number == number) found = field;
  });
  return found;
}

std::vector<int64_t> WireReader::Integers(absl::string_view message, int number) {
  std::vector<int64_t> integers;
  ForEachField(message, [&](const WireField& field) {
    if (field.number != number) return;
    if (field.is_integer) return integers.push_back(field.integer);
    CodedInputStream in(StartOf(field.bytes), static_cast<int>(field.bytes.size()));
    for (uint64_t value = 0; in.ReadVarint64(&value);) {
      integers.push_back(static_cast<int64_t>(value));
    }
  });
  return integers;
}

}  // namespace hloscope
