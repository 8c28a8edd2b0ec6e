#include "core/base/json.h"

#include <nlohmann/json.hpp>

#include "core/base/limits.h"

namespace hloscope {

Json ParseJsonObject(absl::string_view text) {
  bool too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t, const Json&) {
    too_deep |= depth > kMaxNesting;
    return !too_deep;
  };
  Json parsed = Json::parse(text.begin(), text.end(), watch_depth, /*allow_exceptions=*/false);
  return parsed.is_object() && !too_deep ? parsed : Json();
}

}  // namespace hloscope
