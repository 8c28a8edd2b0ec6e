#pragma once

#include <absl/strings/string_view.h>

namespace hloscope {

// Among a header's other_attributes, the one that holds what proto/kept_fields.h keeps. No text can
// spell this key, and it is never printed.
inline constexpr absl::string_view kProtoFieldsKey = "(proto fields)";

}  // namespace hloscope
