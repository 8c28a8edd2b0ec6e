#include "tests/fuzz/mutate_text.h"

#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "core/ir/op/opcode.h"
#include "core/ir/shape/element_type.h"

namespace hloscope {
namespace {

constexpr absl::string_view kNumbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "4",
                                          "7",
                                          "-1",
                                          "<=1",
                                          "<=4",
                                          "?",
                                          "65536",
                                          "2147483647",
                                          "4294967296",
                                          "9223372036854775807",
                                          "-9223372036854775808",
                                          "nan",
                                          "-0",
                                          "inf"};

template <typename Choices>
auto OneOf(const Choices& choices, std::mt19937& random) {
  return choices[random() % std::size(choices)];
}

// Numbers, and words with their hyphens, dots and digits.
std::vector<absl::string_view> Tokens(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \n=,:%<(){}[]\""), absl::SkipEmpty());
}

std::string AnotherLike(absl::string_view token, const std::vector<absl::string_view>& tokens,
                        std::mt19937& random) {
  if (absl::ascii_isdigit(token[0])) return std::string(OneOf(kNumbers, random));
  if (ParseOpcode(token)) return std::string(OneOf(AllOpcodes(), random).spelling);
  if (ParseElementType(token)) return std::string(Spelling(OneOf(ArrayElementTypes(), random)));
  return std::string(OneOf(tokens, random));
}

}  // namespace

std::string MutateText(absl::string_view text, std::mt19937& random) {
  const std::vector<absl::string_view> tokens = Tokens(text);
  if (tokens.empty()) return std::string(text);
  const absl::string_view token = OneOf(tokens, random);
  const std::string other = AnotherLike(token, tokens, random);
  const size_t start = token.begin() - text.begin();
  if (random() % 8 == 0) {
    const size_t line_end = std::min(text.find('\n', start), text.size());
    return absl::StrCat(text.substr(0, text.rfind('\n', start) + 1), text.substr(line_end));
  }
  // A size or a type that changes everywhere keeps the shapes in agreement.
  const bool everywhere = random() % 2 == 0;
  std::string changed;
  const char* copied = text.begin();
  for (const absl::string_view each : tokens) {
    if (each.begin() != token.begin() && !(everywhere && each == token)) continue;
    changed.append(copied, each.begin()).append(other);
    copied = each.end();
  }
  return changed.append(copied, text.end());
}

}  // namespace hloscope
