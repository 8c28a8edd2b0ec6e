#include "core/io/text/saved_text.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace hloscope {
namespace {

constexpr std::string_view kColourStart = "\x1B[";
constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The length of "I0521 12:04:45.883483 1509 file.cc:186] " or of TensorFlow's "2024-05-21
// 12:04:45.883483: I dir/file.cc:186] " at the start of `line`, or 0.
size_t LogPrefixSize(absl::string_view line) {
  constexpr size_t kLongest = 300;
  if (line.size() < 5 || !absl::c_all_of(line.substr(1, 3), absl::ascii_isdigit)) return 0;
  if (!absl::ascii_isdigit(line[absl::StrContains("IWEF", line[0]) ? 4 : 0])) return 0;
  const size_t bracket = line.substr(0, kLongest).find(']');
  if (bracket == absl::string_view::npos) return 0;
  const size_t colon = line.find_last_not_of("0123456789", bracket - 1);
  const bool is_prefix = colon != absl::string_view::npos && colon + 1 < bracket &&
                         line[colon] == ':' && !absl::StrContains(line.substr(0, colon), '"') &&
                         !absl::StrContains(line.substr(0, colon), '[');
  return is_prefix ? bracket + 1 + absl::StartsWith(line.substr(bracket), "] ") : 0;
}

bool IsFence(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  return absl::StartsWith(line, "```") || absl::StartsWith(line, "~~~");
}

bool StartsHlo(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  return absl::StartsWith(line, "HloModule ") || absl::StartsWith(line, "ENTRY ");
}

// A terminal's colour codes, such as ESC[1;31m.
std::string WithoutColours(absl::string_view text) {
  std::string plain(text);
  for (size_t start = 0; (start = plain.find(kColourStart, start)) != std::string::npos; ++start) {
    const size_t end = plain.find_first_not_of("0123456789;", start + kColourStart.size());
    if (end == std::string::npos || (plain[end] != 'm' && plain[end] != 'K')) continue;
    std::fill(&plain[start], &plain[end] + 1, kBlanked);
  }
  return plain;
}

using Lines = std::vector<absl::string_view>;

// Keeps only the fenced block that holds a module, or else the first.
void KeepFencedBlock(Lines& lines) {
  const auto hlo = absl::c_find_if(lines, StartsHlo);
  auto open = absl::c_find_if(lines, IsFence);
  if (open == lines.end()) return;
  if (hlo < open) {  // Only the closing fence was copied.
    std::fill(open, lines.end(), "");
    return;
  }
  if (hlo != lines.end()) {
    open = std::find_if(std::make_reverse_iterator(hlo), lines.rend(), IsFence).base() - 1;
  }
  std::fill(std::find_if(open + 1, lines.end(), IsFence), lines.end(), "");
  std::fill(lines.begin(), open + 1, "");
}

// In a log, other messages come before the module and after it, and one may lead into its header.
void KeepLoggedModule(Lines& lines) {
  const auto header =
      absl::c_find_if(lines, [](auto line) { return absl::StrContains(line, "HloModule "); });
  if (header == lines.end()) return;
  std::fill(lines.begin(), header, "");
  header->remove_prefix(header->find("HloModule "));
  const auto last_brace = std::find_if(lines.rbegin(), lines.rend(), [](absl::string_view line) {
    return absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "}");
  });
  if (last_brace != lines.rend()) std::fill(lines.rbegin(), last_brace, "");
}

}  // namespace

absl::string_view WithoutByteOrderMark(absl::string_view text) {
  return absl::StripPrefix(text, kByteOrderMark);
}

void MendLineEnds(std::string& text) {
  // Among lines that end in LF, a CR is part of a CRLF or of a progress bar.
  if (absl::StrContains(absl::StripTrailingAsciiWhitespace(text), '\n')) return;
  absl::c_replace(text, '\r', '\n');
}

std::optional<std::string> CleanSavedText(absl::string_view text) {
  const auto is_marked = [](absl::string_view line) {
    if (absl::EndsWith(line, "\r")) return true;
    if (absl::StartsWith(line, "  %")) return false;  // Nearly every line of a dump.
    return absl::StartsWith(line, kByteOrderMark) || IsFence(line) || LogPrefixSize(line) > 0;
  };
  std::optional<std::string> plain;
  if (absl::StrContains(text, kColourStart[0])) text = plain.emplace(WithoutColours(text));
  const auto split = absl::StrSplit(text, '\n');
  if (!plain && std::none_of(split.begin(), split.end(), is_marked)) return std::nullopt;

  const Lines whole = split;
  Lines kept = whole;
  bool is_log = false;
  for (absl::string_view& line : kept) {
    line = absl::StripSuffix(WithoutByteOrderMark(line), "\r");
    line.remove_prefix(std::min(line.find_first_not_of(kBlanked), line.size()));
    const size_t prefix = LogPrefixSize(line);
    line.remove_prefix(prefix);
    is_log |= prefix > 0;
  }
  KeepFencedBlock(kept);
  if (is_log) KeepLoggedModule(kept);

  std::string clean;
  clean.reserve(text.size());
  for (size_t i = 0; i < whole.size(); ++i) {
    if (i > 0) clean += '\n';
    if (kept[i].empty()) continue;
    clean.append(kept[i].data() - whole[i].data(), kBlanked).append(kept[i].data(), kept[i].size());
  }
  return clean;
}

}  // namespace hloscope
