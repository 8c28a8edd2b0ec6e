#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/base/diagnostic.h"
#include "core/ir/shape/layout.h"

namespace hloscope {

// Unwinds the readers of this folder. Their public functions catch it and return it as a value.
struct SyntaxError {
  Diagnostic diagnostic;
};

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool StartsWord(char c) { return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_'; }
inline bool ContinuesWord(char c) {
  static constexpr std::array<bool, 256> kTable = [] {
    std::array<bool, 256> table = {};
    for (char each = 0; each < 127; ++each)
      table[each] = StartsWord(each) || IsDigit(each) || each == '.' || each == '-';
    return table;
  }();
  return kTable[static_cast<unsigned char>(c)];
}

// A cursor in HLO text. There is no separate token stream, because what a run of characters means
// ("3x3", "b01f", "0_1") depends on the attribute that it belongs to. Whatever reads first skips
// space and comments, and throws SyntaxError if the text is not what it expects. Parameters named
// `what` describe that, as in "expected <what>".
class Scanner {
 public:
  // Counts one level of nesting, up to kMaxNesting, for as long as it lives.
  class Nested {
   public:
    Nested(Scanner& scanner, absl::string_view things);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --scanner_.depth_; }

   private:
    Scanner& scanner_;
  };

  explicit Scanner(absl::string_view text, int32_t first_line = 1)
      : text_(text),
        next_(text.begin()),
        first_line_(first_line),
        line_start_(next_),
        counted_to_(next_) {}

  // The next character that is not space, or 0 at the end.
  char Peek() {
    while (next_ != text_.end() && (*next_ == ' ' || *next_ == '\n')) ++next_;
    if (next_ != text_.end() && *next_ > ' ' && *next_ != '/') return *next_;
    SkipSpace();
    return Touching();
  }
  bool AtEnd() { return Peek() == 0 && next_ == text_.end(); }
  // These do not skip space.
  char Touching(size_t ahead = 0) const { return ahead < text_.end() - next_ ? next_[ahead] : 0; }
  absl::string_view Rest() const { return {next_, static_cast<size_t>(text_.end() - next_)}; }
  const char* position() const { return next_; }
  void MoveTo(const char* position) { next_ = position; }
  absl::string_view Since(const char* start) const {
    return {start, static_cast<size_t>(next_ - start)};
  }
  // The position of the next character that is not space.
  const char* Start() {
    Peek();
    return next_;
  }

  // Each Take consumes its argument if that comes next, and says whether it did.
  bool Take(char c) { return Peek() == c && (++next_, true); }
  bool TakeTouching(char c) { return Touching() == c && (++next_, true); }
  bool Take(absl::string_view characters);
  bool TakeWord(absl::string_view word);
  void Expect(char c) {
    if (!Take(c)) Missing({&c, 1});
  }
  void Expect(absl::string_view characters) {
    if (!Take(characters)) Missing(characters);
  }

  absl::string_view PeekWord();  // Empty if no word comes next.
  absl::string_view Word(absl::string_view what);
  absl::string_view Name(absl::string_view what);  // Without its %.
  absl::string_view Key();                         // A word, and the = after it.
  int64_t Integer();                               // From 2^63 up it wraps, as in XLA.
  int32_t Integer32();
  double Number();
  bool Bool();
  std::string String();  // Unescaped.
  // From the bracket `open` to its match, both included. Brackets in "strings" do not count.
  absl::string_view Balanced(char open);
  // The value of an attribute that we do not know, as written.
  absl::string_view UnknownValue();

  // Reads `open`, then items separated by commas, then `close`.
  template <typename ReadItem>
  void List(char open, char close, const ReadItem& read_item) {
    Expect(open);
    if (Take(close)) return;
    do {
      read_item();
    } while (Take(','));
    if (!Take(close)) UnclosedList(close);
  }
  Dims Integers(char open = '{', char close = '}');

  // Takes constant time on average if `part`, a piece of the text, is past the previous one.
  SourceSpan SpanOf(absl::string_view part);

  // The name of the instruction being read, for messages. Empty between instructions.
  absl::string_view subject() const { return subject_; }
  void set_subject(absl::string_view name) { subject_ = name; }

  [[noreturn]] void Fail(absl::string_view part, std::string message,
                         std::vector<std::string> notes = {});
  [[noreturn]] void Expected(absl::string_view what);

 private:
  void SkipSpace();
  void SkipString();
  absl::string_view NextToken();
  [[noreturn]] void Missing(absl::string_view characters);
  [[noreturn]] void UnclosedList(char close);
  [[noreturn]] void CutShort(absl::string_view opening, absl::string_view thing);

  absl::string_view text_;
  const char* next_;
  absl::string_view subject_;
  int depth_ = 0;
  // Lines are counted only when a span is asked for.
  int32_t first_line_;
  int32_t line_ = first_line_;
  const char* line_start_;
  const char* counted_to_;
};

inline bool Scanner::TakeWord(absl::string_view word) {
  if (Peek() != word[0] || PeekWord() != word) return false;
  next_ += word.size();
  return true;
}

inline absl::string_view Scanner::PeekWord() {
  if (!StartsWord(Peek())) return {next_, 0};
  const char* end = next_ + 1;
  while (end != text_.end() && ContinuesWord(*end)) ++end;
  return {next_, static_cast<size_t>(end - next_)};
}

inline absl::string_view Scanner::Word(absl::string_view what) {
  const absl::string_view word = PeekWord();
  if (word.empty()) Expected(what);
  next_ = word.end();
  return word;
}

inline absl::string_view Scanner::Name(absl::string_view what) {
  if (Peek() == '%' && StartsWord(Touching(1))) ++next_;
  return Word(what);
}

// A piece of the text, to be kept as it was written.
std::string AsWritten(absl::string_view piece);

// 'text', cut down and escaped for a message.
std::string Quoted(absl::string_view text);

}  // namespace hloscope
