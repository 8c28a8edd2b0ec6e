#pragma once

#include <absl/strings/string_view.h>
#include <nlohmann/json_fwd.hpp>

namespace hloscope {

using Json = nlohmann::ordered_json;

// Null unless it is an object, and one shallow enough for the library to copy and print without
// overflowing the stack.
Json ParseJsonObject(absl::string_view text);

}  // namespace hloscope
