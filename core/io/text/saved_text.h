#pragma once

#include <optional>
#include <string>

#include <absl/strings/string_view.h>

namespace hloscope {

// Blanks out what editors, logs and chat put around HLO: a byte-order mark, carriage returns, the
// prefixes of log lines, and a Markdown fence with the prose outside it. Everything else keeps its
// line and column. Gives nothing if the text is clean already.
std::optional<std::string> CleanSavedText(absl::string_view text);

}  // namespace hloscope
