#include "app/cli/change_output.h"

#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

namespace hloscope {

Json ToJson(const std::vector<FieldChange>& changes) {
  // A value that starts with % is a list of names.
  const auto value = [](const std::string& text) {
    if (text.empty()) return Json();
    return Json(absl::StartsWith(text, "%") ? absl::StrReplaceAll(text, {{"%", ""}}) : text);
  };
  Json list = Json::array();
  for (const FieldChange& change : changes) {
    list.push_back({{"field", change.field},
                    {"before", value(change.before)},
                    {"after", value(change.after)},
                    {"lost", change.is_loss}});
  }
  return list;
}

}  // namespace hloscope
