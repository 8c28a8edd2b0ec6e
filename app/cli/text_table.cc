#include "app/cli/text_table.h"

#include <algorithm>
#include <ostream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

namespace hloscope {
namespace {

// The characters of UTF-8 text.
size_t WidthOf(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

void PrintTable(const TextTable& rows, absl::string_view alignment, std::ostream& out,
                const TableStyle& style) {
  std::vector<size_t> widths(alignment.size());
  for (auto row = rows.rbegin(); row != rows.rend(); ++row) {
    for (size_t i = 0; i < row->size(); ++i) {
      const bool is_idle_title = style.has_titles && &*row == &rows.front() && widths[i] == 0;
      if (!is_idle_title) widths[i] = std::clamp(WidthOf((*row)[i]), widths[i], style.max_width);
    }
  }
  for (const auto& row : rows) {
    std::string line(style.indent);
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string room(widths[i] - std::min(widths[i], WidthOf(row[i])), ' ');
      absl::StrAppend(&line, alignment[i] == 'l' ? row[i] + room : room + row[i], "  ");
    }
    out << absl::StripTrailingAsciiWhitespace(line) << '\n';
  }
}

}  // namespace hloscope
