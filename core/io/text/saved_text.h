#pragma once

#include <optional>
#include <string>

#include <absl/strings/string_view.h>

namespace hloscope {

// Stands for what was blanked out. It is space, and unlike a blank is no part of a value that goes
// on over several lines.
inline constexpr char kBlanked = '\v';

absl::string_view WithoutByteOrderMark(absl::string_view text);

// If the lines of a text end in CR alone, makes them end in LF.
void MendLineEnds(std::string& text);

// Blanks out what editors, logs and chat put around HLO: a byte-order mark, carriage returns,
// colour codes, the prefixes of log lines, and a Markdown fence with the prose outside it.
// Everything else keeps its line and column. Gives nothing if the text is clean already.
std::optional<std::string> CleanSavedText(absl::string_view text);

}  // namespace hloscope
