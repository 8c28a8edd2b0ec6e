#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

namespace hloscope {

using TextTable = std::vector<std::vector<std::string>>;

// `alignment` has an 'l' or an 'r' for each column. The first row holds the titles, and a column
// with nothing under its title is left out.
void PrintTable(const TextTable& rows, absl::string_view alignment, std::ostream& out);

}  // namespace hloscope
