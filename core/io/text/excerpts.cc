#include "core/io/text/excerpts.h"

#include <algorithm>
#include <cstddef>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <absl/types/span.h>

#include "core/io/text/saved_text.h"

namespace hloscope {
namespace {

constexpr absl::string_view kHeaderWord = "HloModule ";
constexpr size_t kNowhere = absl::string_view::npos;

absl::string_view Bare(absl::string_view line) { return absl::StripAsciiWhitespace(line); }

bool OpensABody(absl::string_view line) { return absl::EndsWith(Bare(line), "{"); }

bool IsHeaderLine(absl::string_view line) {
  const size_t start = line.find(kHeaderWord);
  const absl::string_view prefix = Bare(line.substr(0, start));
  return start != kNowhere && !absl::StrContains(prefix, '"') && !absl::StartsWith(prefix, "//");
}

// How much of `line` is `prefix` again, with any other numbers in it. kNowhere if it is not.
size_t SizeOfLikePrefix(absl::string_view line, absl::string_view prefix) {
  const auto drop_digits = [](absl::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of("0123456789"), text.size()));
  };
  const size_t size = line.size();
  while (!prefix.empty()) {
    if (line.empty()) return kNowhere;
    if (absl::ascii_isdigit(prefix[0]) && absl::ascii_isdigit(line[0])) {
      drop_digits(prefix);
      drop_digits(line);
    } else if (absl::ConsumePrefix(&line, prefix.substr(0, 1))) {
      prefix.remove_prefix(1);
    } else {
      return kNowhere;
    }
  }
  return size - line.size();
}

std::string BlankedUpTo(absl::string_view line, size_t size) {
  return size == kNowhere ? ""
                          : std::string(size, kBlanked).append(line.begin() + size, line.end());
}

using LineSpan = absl::Span<const absl::string_view>;

absl::string_view PrefixOf(absl::string_view header) {
  return absl::StripTrailingAsciiWhitespace(header.substr(0, header.find(kHeaderWord)));
}

// Where the module's lines all have the prefix, one that lacks it is someone else's output.
std::vector<std::string> WithoutPrefixes(LineSpan lines) {
  const absl::string_view prefix = PrefixOf(lines[0]);
  const bool is_on_every_line = absl::c_any_of(lines.subspan(1), [&](absl::string_view line) {
    return OpensABody(line) && SizeOfLikePrefix(line, prefix) != kNowhere;
  });
  std::vector<std::string> kept = {BlankedUpTo(lines[0], prefix.size())};
  for (const absl::string_view line : lines.subspan(1)) {
    kept.push_back(BlankedUpTo(line, is_on_every_line ? SizeOfLikePrefix(line, prefix) : 0));
  }
  return kept;
}

// How many of the lines are the module. It ends at a closing brace, unless what follows looks like
// more of it: a stray brace must not cut a module short in silence.
size_t LinesOfModule(const std::vector<std::string>& lines) {
  const auto has_text = [](const std::string& line) { return !Bare(line).empty(); };
  const auto is_entry = [](const std::string& line) {
    return absl::StartsWith(Bare(line), "ENTRY ");
  };
  const auto entry = absl::c_find_if(lines, is_entry);
  for (auto line = entry != lines.end() ? entry : lines.begin(); line != lines.end(); ++line) {
    if (Bare(*line) != "}") continue;
    const auto next = std::find_if(line + 1, lines.end(), has_text);
    if (next == lines.end() || !(OpensABody(*next) || absl::StrContains(*next, " = ") ||
                                 absl::StrContains("%},", Bare(*next)[0]))) {
      return line - lines.begin() + 1;
    }
  }
  return lines.size();
}

// Processes that share a log mix their lines, and only the number in a prefix tells them apart.
// Empty unless the lines with just the prefix of the first are a module, to its entry's end.
std::vector<std::string> LinesOfOneWriter(LineSpan lines) {
  constexpr int kMostWriters = 64;  // Keeps a log with a time on each line from being read often.
  const absl::string_view prefix = PrefixOf(lines[0]);
  std::vector<std::string> kept = {BlankedUpTo(lines[0], prefix.size())};
  bool is_in_entry = false;
  bool has_ended = false;
  for (size_t i = 1, headers = 0; i < lines.size() && !prefix.empty() && headers < kMostWriters;
       ++i) {
    headers += IsHeaderLine(lines[i]);
    absl::string_view rest = lines[i];
    if (!absl::ConsumePrefix(&rest, prefix) || (!rest.empty() && !absl::ascii_isspace(rest[0])))
      continue;
    if (IsHeaderLine(rest)) break;
    kept.resize(i);
    kept.push_back(BlankedUpTo(lines[i], prefix.size()));
    is_in_entry |= absl::StartsWith(Bare(rest), "ENTRY ");
    has_ended |= is_in_entry && Bare(rest) == "}";
  }
  if (!has_ended) return {};
  kept.resize(LinesOfModule(kept));
  return kept;
}

// Where "%name = " starts, with the ROOT before it if there is one.
size_t StartOfInstruction(absl::string_view line) {
  const size_t equals = line.find(" = ");
  const size_t percent = line.rfind('%', equals);
  if (equals == kNowhere || percent == kNowhere || line.find(' ', percent) != equals)
    return kNowhere;
  constexpr absl::string_view kRoot = "ROOT ";
  return absl::EndsWith(line.substr(0, percent), kRoot) ? percent - kRoot.size() : percent;
}

// `kept` stands for as many lines from the one at `first`.
Excerpt ExcerptOf(const std::vector<absl::string_view>& lines, size_t first,
                  const std::vector<std::string>& kept) {
  const size_t last = first + kept.size() - 1;
  return {{lines[first].begin(), static_cast<size_t>(lines[last].end() - lines[first].begin())},
          absl::StrJoin(kept, "\n"),
          static_cast<int32_t>(first + 1),
          static_cast<int32_t>(last + 1)};
}

// Computations as XLA prints them, from the line that opens the first.
std::vector<Excerpt> QuotedComputations(const std::vector<absl::string_view>& lines, size_t first) {
  if (!absl::StartsWith(Bare(lines[first]), "%") && !absl::StartsWith(Bare(lines[first]), "ENTRY "))
    return {};
  std::vector<std::string> kept(lines.begin() + first, lines.end());
  kept.resize(LinesOfModule(kept));
  return {ExcerptOf(lines, first, kept)};
}

std::vector<Excerpt> QuotedInstructions(const std::vector<absl::string_view>& lines) {
  std::vector<std::string> kept;
  size_t first = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const size_t start = StartOfInstruction(lines[i]);
    if (start == kNowhere) continue;
    if (kept.empty()) first = i;
    kept.resize(i - first);
    kept.push_back(BlankedUpTo(lines[i], start));
  }
  if (kept.empty()) return {};
  return {ExcerptOf(lines, first, kept)};
}

}  // namespace

std::vector<Excerpt> FindExcerpts(absl::string_view text, bool by_writer) {
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  std::vector<Excerpt> excerpts;
  auto header = absl::c_find_if(lines, IsHeaderLine);
  if (header == lines.end()) {
    const auto body = absl::c_find_if(lines, OpensABody);
    return body == lines.end() ? QuotedInstructions(lines)
                               : QuotedComputations(lines, body - lines.begin());
  }
  while (header != lines.end()) {
    const auto next = std::find_if(header + 1, lines.end(), IsHeaderLine);
    const size_t first = header - lines.begin();
    std::vector<std::string> kept;
    if (by_writer) kept = LinesOfOneWriter(LineSpan(lines).subspan(first));
    // Prose may have the word too.
    if (kept.empty() &&
        std::any_of(header, next, [](auto line) { return absl::StrContains(line, '{'); })) {
      kept = WithoutPrefixes(LineSpan(lines).subspan(first, next - header));
      kept.resize(LinesOfModule(kept));
    }
    if (!kept.empty()) excerpts.push_back(ExcerptOf(lines, first, kept));
    header = next;
  }
  return excerpts;
}

std::optional<std::string> Unquoted(absl::string_view text) {
  text = Bare(text);
  absl::ConsumePrefix(&text, "b");
  if (text.size() < 2 || text.front() != text.back() || !absl::StrContains("'\"", text.front())) {
    return std::nullopt;
  }
  std::string plain;
  if (!absl::CUnescape(text.substr(1, text.size() - 2), &plain)) return std::nullopt;
  return plain;
}

}  // namespace hloscope
