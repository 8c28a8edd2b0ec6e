#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

namespace hloscope {

using TextTable = std::vector<std::vector<std::string>>;

struct TableStyle {
  absl::string_view indent = "  ";
  bool has_titles = true;       // In its first row.
  size_t max_width = SIZE_MAX;  // A longer cell pushes the rest of its own row along.
};

// `alignment` has an 'l' or an 'r' for each column. A column with nothing under its title is left
// out.
void PrintTable(const TextTable& rows, absl::string_view alignment, std::ostream& out,
                const TableStyle& style = {});

}  // namespace hloscope
