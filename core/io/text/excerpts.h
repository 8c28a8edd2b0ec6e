#pragma once

// Finds HLO in text that is mostly something else: a log, an error message or a bug report.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

namespace hloscope {

// Whole lines of a text. What is not HLO in them is blanked out, so columns stay true.
struct Excerpt {
  absl::string_view lines;  // As they are.
  std::string text;
  int32_t first_line = 1;
  int32_t last_line = 1;
};

// Each module, from its HloModule line to its last brace. What stands before that word is taken
// off every line that has it too. If there is no module, the instructions that the text quotes, as
// one excerpt.
// A prefix may have other numbers on each line, as a time has, unless it is to be read `by_writer`.
std::vector<Excerpt> FindExcerpts(absl::string_view text, bool by_writer);

// The module in a string as Python or JSON prints one, with its line ends escaped.
std::optional<std::string> Unquoted(absl::string_view text);

}  // namespace hloscope
