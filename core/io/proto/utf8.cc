#include "core/io/proto/utf8.h"

#include <algorithm>
#include <optional>
#include <string>

#include <absl/algorithm/container.h>
#include <absl/strings/string_view.h>
#include <nlohmann/json.hpp>

#include "core/io/proto/nested_messages.h"

namespace hloscope {
namespace {

// Fields that are bytes to XLA as well, or messages with no string in them.
constexpr absl::string_view kFieldsWithoutStrings[] = {"backend_config",   "backend_config_payload",
                                                       "infeed_config",    "outfeed_config",
                                                       "metadata_payload", "payloads",
                                                       "literal",          "shape",
                                                       "program_shape"};

// Nothing if it is UTF-8 already.
std::optional<std::string> Mended(const std::string& text) {
  if (std::ranges::none_of(text, [](char byte) { return byte & 0x80; })) return std::nullopt;
  using nlohmann::json;
  std::string mended = json::parse(json(text).dump(-1, ' ', false, json::error_handler_t::replace));
  return mended == text ? std::nullopt : std::optional(mended);
}

}  // namespace

int64_t MendStrings(google::protobuf::Message& proto) {
  const auto& access = *proto.GetReflection();
  int64_t count = 0;
  for (const auto* field : SetFieldsOf(proto)) {
    if (absl::c_linear_search(kFieldsWithoutStrings, field->name())) continue;
    for (auto* nested : MessagesIn(proto, field)) count += MendStrings(*nested);
    if (field->type() != google::protobuf::FieldDescriptor::TYPE_BYTES) continue;
    const bool is_list = field->is_repeated();
    for (int i = 0; i < (is_list ? access.FieldSize(proto, field) : 1); ++i) {
      const std::optional<std::string> mended = Mended(
          is_list ? access.GetRepeatedString(proto, field, i) : access.GetString(proto, field));
      if (!mended) continue;
      is_list ? access.SetRepeatedString(&proto, field, i, *mended)
              : access.SetString(&proto, field, *mended);
      ++count;
    }
  }
  return count;
}

}  // namespace hloscope
