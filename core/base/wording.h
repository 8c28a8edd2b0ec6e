#pragma once

#include <cstdint>
#include <string>

#include <absl/strings/string_view.h>

namespace hloscope {

// "43,714".
std::string GroupDigits(int64_t number);

// "1 rewrite", "1,200 rewrites". The noun must take a plain -s.
std::string Count(int64_t number, absl::string_view noun);

// "512 B", "4 KiB", "1.5 GiB".
std::string HumanBytes(double bytes);

// "950", "131 k", "2.4 T".
std::string HumanNumber(double number);

}  // namespace hloscope
