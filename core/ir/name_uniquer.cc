#include "core/ir/name_uniquer.h"

#include <absl/strings/str_cat.h>

namespace hloscope {

std::string NameUniquer::TakeFresh(absl::string_view base) {
  if (taken_.emplace(base).second) return std::string(base);
  const size_t dot = base.find_last_not_of("0123456789");
  const bool numbered = dot != absl::string_view::npos && dot > 0 && base[dot] == '.';
  const absl::string_view stem = numbered ? base.substr(0, dot) : base;
  int64_t& number = last_number_[stem];
  while (true) {
    std::string name = absl::StrCat(stem, ".", ++number);
    if (taken_.insert(name).second) return name;
  }
}

}  // namespace hloscope
