#include "core/io/text/scanner.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/charconv.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/limits.h"
#include "core/io/text/saved_text.h"

namespace hloscope {
namespace {

constexpr char kCutShortNote[] = "the file looks truncated; copy or dump it again, in full";

bool Opens(char c) { return c == '{' || c == '(' || c == '['; }
bool Closes(char c) { return c == '}' || c == ')' || c == ']'; }

// Whether `text`, which follows a space, begins another instruction or computation.
bool StartsStatement(absl::string_view text) {
  size_t size = text.empty() || text[0] != '%' ? 0 : 1;
  while (size < text.size() && ContinuesWord(text[size])) ++size;
  const absl::string_view word = text.substr(0, size);
  return word == "ROOT" || word == "ENTRY" ||
         (size > 0 && absl::StartsWith(text.substr(size), " ="));
}

}  // namespace

std::string AsWritten(absl::string_view piece) {
  std::string kept(piece);
  if (absl::StrContains(piece, kBlanked)) std::erase(kept, kBlanked);
  return kept;
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kMaxSize = 60;
  return absl::StrCat("'", text == "\"" ? "\"" : absl::CHexEscape(text.substr(0, kMaxSize)),
                      text.size() > kMaxSize ? "...'" : "'");
}

Scanner::Nested::Nested(Scanner& scanner, absl::string_view things) : scanner_(scanner) {
  if (++scanner.depth_ <= kMaxNesting) return;
  scanner.Fail(scanner.NextToken(),
               absl::StrFormat("%s are nested deeper than the limit of %d", things, kMaxNesting));
}

void Scanner::SkipSpace() {
  while (true) {
    while (absl::ascii_isspace(Touching())) ++next_;
    if (Touching() != '/') return;
    if (Touching(1) == '/') {
      next_ += std::min(Rest().find_first_of("\r\n"), Rest().size());
    } else if (Touching(1) == '*') {
      const size_t close = Rest().find("*/", 2);
      if (close == absl::string_view::npos) CutShort(Rest().substr(0, 2), "comment");
      next_ += close + 2;
    } else {
      return;
    }
  }
}

bool Scanner::Take(absl::string_view characters) {
  if (Peek() != characters[0] || !absl::StartsWith(Rest(), characters)) return false;
  next_ += characters.size();
  return true;
}

absl::string_view Scanner::Key() {
  const absl::string_view key = Word("the name of an attribute");
  if (!Take('=')) Expected(absl::StrCat("'=' after ", Quoted(key)));
  return key;
}

int64_t Scanner::Integer() {
  const char* start = Start();
  const bool negative = Touching() == '-';
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(start + negative, text_.end(), magnitude);
  if (error == std::errc::invalid_argument || (end != text_.end() && *end == '.')) {
    Expected("an integer");
  }
  next_ = end;
  if (error != std::errc() || (negative && magnitude > uint64_t{1} << 63)) {
    Fail(Since(start), absl::StrCat(Quoted(Since(start)), " does not fit in 64 bits"));
  }
  return static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
}

int32_t Scanner::Integer32() {
  const char* start = Start();
  const int64_t value = Integer();
  if (!std::in_range<int32_t>(value)) {
    Fail(Since(start), absl::StrCat(Quoted(Since(start)), " does not fit in 32 bits"));
  }
  return static_cast<int32_t>(value);
}

double Scanner::Number() {
  const char* start = Start();
  double value = 0;
  const auto [end, error] = absl::from_chars(start, text_.end(), value);
  if (error == std::errc::invalid_argument) Expected("a number");
  next_ = end;
  // What is too small has become zero, which is its rounding.
  if (error != std::errc() && value != 0) {
    Fail(Since(start), absl::StrCat(Quoted(Since(start)), " is too large for any type"));
  }
  return value;
}

bool Scanner::Bool() {
  if (TakeWord("true")) return true;
  if (TakeWord("false")) return false;
  Expected("true or false");
}

void Scanner::SkipString() {
  const absl::string_view rest = Rest();
  for (size_t close = rest.find(rest[0], 1); close != absl::string_view::npos;
       close = rest.find(rest[0], close + 1)) {
    size_t backslashes = 0;
    while (rest[close - 1 - backslashes] == '\\') ++backslashes;
    if (backslashes % 2 == 0) {
      next_ += close + 1;
      return;
    }
  }
  CutShort(rest.substr(0, 1), "string");
}

std::string Scanner::String() {
  if (Peek() != '"' && Peek() != '\'') Expected("a string in double quotes");
  const char* start = next_;
  SkipString();
  std::string escaped = AsWritten({start + 1, static_cast<size_t>(next_ - start - 2)});
  if (!absl::StrContains(escaped, '\\')) return escaped;
  std::string value;
  std::string error;
  if (!absl::CUnescape(escaped, &value, &error)) {
    Fail(Since(start), "the string has a bad escape", {absl::CHexEscape(error.substr(0, 80))});
  }
  return value;
}

absl::string_view Scanner::Balanced(char open) {
  const char close = open == '{' ? '}' : open == '(' ? ')' : ']';
  const char* start = Start();
  Expect(open);
  for (int64_t depth = 1; depth > 0;) {
    if (next_ == text_.end()) CutShort({start, 1}, "bracket");
    if (*next_ == '"') {
      SkipString();
    } else {
      depth += (*next_ == open) - (*next_ == close);
      ++next_;
    }
  }
  return Since(start);
}

absl::string_view Scanner::UnknownValue() {
  const char* start = Start();
  const char* end = start;
  while (next_ != text_.end()) {
    const char c = *next_;
    const bool comment = c == '/' && (Touching(1) == '/' || Touching(1) == '*');
    if (c == ',' || c == '\n' || Closes(c) || comment) break;
    if (absl::ascii_isspace(c)) {
      ++next_;
      if (StartsStatement(Rest())) break;
      continue;
    }
    if (c == '"' || c == '\'') {
      SkipString();
    } else if (Opens(c)) {
      Balanced(c);
    } else {
      ++next_;
    }
    end = next_;
  }
  next_ = end;
  if (end == start) Expected("a value");
  return Since(start);
}

Dims Scanner::Integers(char open, char close) {
  Dims values;
  List(open, close, [&] { values.push_back(Integer()); });
  return values;
}

SourceSpan Scanner::SpanOf(absl::string_view part) {
  if (part.begin() < counted_to_) {
    line_ = first_line_;
    line_start_ = counted_to_ = text_.begin();
  }
  while (counted_to_ != part.begin()) {
    const void* newline = std::memchr(counted_to_, '\n', part.begin() - counted_to_);
    if (newline == nullptr) break;
    ++line_;
    line_start_ = counted_to_ = static_cast<const char*>(newline) + 1;
  }
  counted_to_ = part.begin();
  return {line_, static_cast<int32_t>(part.begin() - line_start_ + 1),
          static_cast<int32_t>(part.size())};
}

absl::string_view Scanner::NextToken() {
  if (AtEnd()) return Rest();
  size_t size = 1;
  if (ContinuesWord(Touching()) || Touching() == '%') {
    while (ContinuesWord(Touching(size))) ++size;
  }
  while ((Touching(size) & 0xC0) == 0x80) ++size;  // The rest of a UTF-8 character.
  return Rest().substr(0, size);
}

void Scanner::Fail(absl::string_view part, std::string message, std::vector<std::string> notes) {
  if (!subject_.empty()) message = absl::StrCat("in %", subject_, ": ", message);
  // A word or a list that the end of the text cuts in two looks like some other mistake.
  const auto continues_list = [](char c) { return ContinuesWord(c) || c == ',' || c == ' '; };
  const bool at_cut = std::all_of(std::max(part.end(), next_), text_.end(), continues_list) &&
                      !absl::EndsWith(text_, "}") && !absl::EndsWith(text_, ")");
  if (at_cut && !absl::c_linear_search(notes, kCutShortNote)) notes = {kCutShortNote};
  throw SyntaxError{
      {.span = SpanOf(part), .message = std::move(message), .notes = std::move(notes)}};
}

void Scanner::Expected(absl::string_view what) {
  const absl::string_view found = NextToken();
  const absl::string_view before = absl::StripTrailingAsciiWhitespace(Since(text_.begin()));
  const absl::string_view gap(before.end(), found.begin() - before.end());
  if (found.empty()) {
    Fail(gap.substr(0, 0), absl::StrCat("expected ", what, ", but the text ends here"),
         {kCutShortNote});
  }
  // What an instruction lacks at the end of its line is missing there, and not on the next one.
  const bool line_ended = !subject_.empty() && absl::StrContains(gap, '\n');
  Fail(line_ended ? gap.substr(0, 0) : found,
       absl::StrCat("expected ", what, ", but found ", Quoted(found),
                    line_ended ? " on a later line" : ""));
}

void Scanner::Missing(absl::string_view characters) { Expected(Quoted(characters)); }

void Scanner::UnclosedList(char close) { Expected(absl::StrFormat("',' or '%c'", close)); }

void Scanner::CutShort(absl::string_view opening, absl::string_view thing) {
  Fail(opening, absl::StrCat("the text ends before this ", thing, " is closed"), {kCutShortNote});
}

}  // namespace hloscope
