#include "core/base/diagnostic.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

namespace hloscope {
namespace {

// Bytes of a long line that are shown on each side of the caret.
constexpr size_t kContext = 80;

bool ContinuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

size_t CountCharacters(absl::string_view text) {
  return text.size() - absl::c_count_if(text, ContinuesCharacter);
}

std::optional<absl::string_view> FindLine(absl::string_view source, int32_t number) {
  for (int32_t line = 1; line < number; ++line) {
    const size_t end = source.find('\n');
    if (end == absl::string_view::npos) return std::nullopt;
    source.remove_prefix(end + 1);
  }
  return absl::StripSuffix(source.substr(0, source.find('\n')), "\r");
}

std::string Excerpt(absl::string_view line, const SourceSpan& span) {
  const size_t caret = std::min<size_t>(std::max(span.column, 1) - 1, line.size());
  size_t begin = caret > kContext ? caret - kContext : 0;
  size_t end = std::min(line.size(), caret + kContext);
  while (begin < caret && ContinuesCharacter(line[begin])) ++begin;
  while (end < line.size() && ContinuesCharacter(line[end])) ++end;

  const absl::string_view cut = begin > 0 ? "..." : "";
  std::string shown =
      absl::StrCat(cut, line.substr(begin, end - begin), end < line.size() ? "..." : "");
  // Tabs would move the caret, and other control characters would act on the terminal.
  absl::c_replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  const size_t indent = cut.size() + CountCharacters(line.substr(begin, caret - begin));
  const size_t width =
      CountCharacters(line.substr(caret, std::min<size_t>(std::max(span.length, 0), end - caret)));
  return absl::StrCat(shown, "\n", std::string(indent, ' '), "^",
                      std::string(std::max<size_t>(width, 1) - 1, '~'), "\n");
}

}  // namespace

bool HasErrors(absl::Span<const Diagnostic> diagnostics) {
  return absl::c_any_of(diagnostics,
                        [](const Diagnostic& d) { return d.severity == Severity::kError; });
}

std::string FormatDiagnostic(const Diagnostic& diagnostic, absl::string_view file_name,
                             absl::string_view source) {
  const SourceSpan& span = diagnostic.span;
  std::string out(file_name);
  if (span.known()) absl::StrAppend(&out, ":", span.line, ":", span.column);
  absl::StrAppend(&out, diagnostic.severity == Severity::kError ? ": error: " : ": warning: ",
                  diagnostic.message, "\n");
  if (span.known() && !source.empty()) {
    if (const auto line = FindLine(source, span.line)) out += Excerpt(*line, span);
  }
  for (const std::string& note : diagnostic.notes) absl::StrAppend(&out, "note: ", note, "\n");
  return out;
}

}  // namespace hloscope
