#include "core/base/wording.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>
#include <absl/types/span.h>

namespace hloscope {
namespace {

std::string Scaled(double value, double step, absl::Span<const char* const> units) {
  size_t unit = 0;
  for (; value >= step && unit + 1 < units.size(); ++unit) value /= step;
  const std::string digits = absl::StrFormat("%.*f", value < 10 ? 1 : 0, value);
  return absl::StrCat(absl::StripSuffix(digits, ".0"), units[unit]);
}

}  // namespace

std::string GroupDigits(int64_t number) {
  std::string digits = absl::StrCat(number);
  for (int at = static_cast<int>(digits.size()) - 3; at > 0; at -= 3) {
    if (absl::ascii_isdigit(digits[at - 1])) digits.insert(at, ",");
  }
  return digits;
}

std::string Count(int64_t number, absl::string_view noun) {
  return absl::StrCat(GroupDigits(number), " ", noun, number == 1 ? "" : "s");
}

std::string HumanBytes(double bytes) {
  return Scaled(bytes, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"});
}

std::string HumanNumber(double number) {
  return Scaled(number, 1000, {"", " k", " M", " G", " T", " P", " E"});
}

}  // namespace hloscope
