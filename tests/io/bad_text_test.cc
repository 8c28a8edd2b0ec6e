// Syntax errors, and the limits.

#include <random>
#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/io/text/parser.h"
#include "core/io/text/printer.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::HasSubstr;

// Empty if the text parses.
std::string ErrorIn(absl::string_view text) {
  const ParseResult result = ParseModule(text);
  return result.module ? "" : FormatDiagnostic(result.diagnostics.at(0), "f", text);
}

// For one instruction, on line 3.
std::string ErrorInLine(absl::string_view line) {
  return ErrorIn(
      absl::StrCat("ENTRY e {\nx = f32[4] parameter(0)\n", line, "\nz = negate(x)\n}\n"));
}

std::string Repeat(absl::string_view text, int count) {
  std::string out;
  for (int i = 0; i < count; ++i) absl::StrAppend(&out, text);
  return out;
}

TEST(SyntaxErrorTest, HasItsPlaceAndItsInstruction) {
  EXPECT_EQ(ErrorInLine("y = f32[4] add(x, bias)"),
            "f:3:19: error: in %y: %bias is not defined\n"
            "y = f32[4] add(x, bias)\n"
            "                  ^~~~\n");
}

TEST(SyntaxErrorTest, PutsWhatIsMissingAtTheEndOfALineOnThatLine) {
  EXPECT_THAT(ErrorInLine("y = f32[4] negate(x"),
              HasSubstr("f:3:20: error: in %y: expected ',' or ')'"));
}

TEST(SyntaxErrorTest, FindsARepeatedAnnotationAfterAttributesThatWereReadBefore) {
  EXPECT_THAT(
      ErrorInLine("w = f32[4] abs(x), metadata={}\ny = f32[4] abs(x), metadata={}, metadata={}"),
      HasSubstr("f:4:33: error: in %y: metadata is given twice"));
}

TEST(SyntaxErrorTest, NamesTheCause) {
  const std::pair<const char*, const char*> kCases[] = {
      {"y = negate(z)", "must be defined before it is used"},
      {"x = negate(x)", "%x is already defined, on line 2"},
      {"y = negate(f32[5] x)", "%x is written as f32[5], but it is f32[4]"},
      {"y = negate(x#0)", "f32[4] has no element 0"},
      {"y = tuple(x, ...(+3))", "shortened for a log"},
      {"y = convert(x)", "convert needs its shape written"},
      {"y = add(x)", "add cannot have 1 operand"},
      {"y = f32[4] compare(x, x, direction=LT", "expected ')' after the operands"},
      {"y = compare(x, x), direction=lt", "expected one of EQ, NE, LT, LE, GT, GE"},
      {"y = reverse(x), axes={0}", "it has axes, which is not one of its attributes"},
      {"y = reverse(x), dimensions={0}, dimensions={0}", "dimensions is given twice"},
      {"y = f32[4] call(x), to_apply=e", "no computation named %e is defined before"},
      {"y = i1[4] negate(x)", "'i1' is not an element type"},
      {"y = s8[] constant(128)", "outside the range of s8, -128 to 127"},
      {"y = u8[] constant(18446744073709551615)", "outside the range of u8"},
      {"y = s32[] constant(1e3)", "expected an integer, but found '1e3'"},
      {"y = f16[] constant(70000)", "'70000' is too large for f16"},
      {"y = f16[] constant(nan(0x400))", "f16 has no NaN with this payload"},
      {"y = c64[] constant(1)", "expected a complex number"},
      {"y = s32[3] constant({1, 2})", "has size 3, but the constant has only 2"},
      {"y = negate(x), sharding={devices=[2,2]0,1,2}", "3 devices for 4 places"},
      {"y = negate(x), backend_config=\"\\q\"", "bad escape"},
      {"y = f32[4] custom-call(), window={size=1x1 pad=0_0}",
       "pad has 1 dimension, but its size has 2"},
      {"y = f32[4] negate-start(x)", "must be ((operands...), result, context...)"},
  };
  for (const auto& [line, cause] : kCases) {
    EXPECT_THAT(ErrorInLine(line), ::testing::AllOf(HasSubstr("f:3:"), HasSubstr(cause)));
  }
}

TEST(SyntaxErrorTest, ChecksTheStructureOfTheModule) {
  constexpr char kBody[] = " { c = s32[] constant(1) }\n";
  EXPECT_THAT(ErrorIn(absl::StrCat("f", kBody, "f", kBody)),
              HasSubstr("already a computation named %f"));
  EXPECT_THAT(ErrorIn(absl::StrCat("ENTRY f", kBody, "ENTRY g", kBody)),
              HasSubstr("already has an ENTRY"));
  EXPECT_THAT(ErrorIn(absl::StrCat("f () -> f32[]", kBody)), HasSubstr("declared to return f32[]"));
  EXPECT_THAT(ErrorIn("f { }"), HasSubstr("needs at least one instruction"));
  EXPECT_THAT(ErrorIn("a = s32[] constant(1)\nb = add(a, c)"), HasSubstr("%c is opaque[]"));
}

TEST(SyntaxErrorTest, ADumpThatIsCutAnywhereIsRefused) {
  const std::string whole = Must(ReadFile("tests/data/every_attribute.hlo"));

  for (size_t size = std::size("HloModule"); size < whole.rfind('}'); size += 7) {
    EXPECT_THAT(ErrorIn(whole.substr(0, size)), HasSubstr("looks truncated"));
  }
}

TEST(SyntaxErrorTest, DamagedTextIsRefusedOrPrintsAndReadsBack) {
  const std::string whole = Must(ReadFile("tests/data/every_attribute.hlo"));
  std::mt19937 random(1);
  for (int round = 0; round < 1500; ++round) {
    std::string text = whole;
    text.replace(random() % text.size(), random() % 4,
                 whole.substr(random() % whole.size(), random() % 4));
    const ParseResult result = ParseModule(text);
    if (result.module == nullptr) continue;
    ASSERT_EQ(ErrorIn(PrintModule(*result.module)), "") << "round " << round;
  }
}

TEST(TextLimitsTest, BoundsNesting) {
  const auto tuple = [](int depth) {
    return Repeat("(", depth) + Repeat(")", depth) + " parameter(0)";
  };
  EXPECT_EQ(ErrorIn(tuple(kMaxNesting)), "");
  EXPECT_THAT(ErrorIn(tuple(100'000)), HasSubstr("tuples are nested deeper than the limit of 256"));
  EXPECT_THAT(ErrorInLine("y = " + Repeat("negate(", 100'000)),
              HasSubstr("instructions are nested deeper"));
  EXPECT_THAT(ErrorInLine(Repeat("y = f32[] call(), to_apply={", 100'000)),
              HasSubstr("computations are nested deeper"));
}

TEST(TextLimitsTest, BoundsTheDepthOfCalls) {
  const auto chain = [](int depth) {
    std::string text = "f0 { c = s32[] constant(1) }\n";
    for (int i = 1; i <= depth; ++i)
      absl::StrAppendFormat(&text, "f%d { c = call(), to_apply=f%d }\n", i, i - 1);
    return text;
  };
  EXPECT_EQ(ErrorIn(chain(kMaxNesting)), "");
  EXPECT_THAT(ErrorIn(chain(kMaxNesting + 1)),
              HasSubstr("calls are nested deeper than the limit of 256"));
}

TEST(TextLimitsTest, BoundsShapesThatAreLeftOut) {
  const auto tuples = [](int count, int width) {
    std::string text = "e { t0 = s32[] constant(1)\n";
    for (int i = 1; i <= count; ++i) {
      const std::string last = absl::StrCat("t", i - 1);
      absl::StrAppend(&text, "t", i, " = tuple(", last, Repeat(", " + last, width - 1), ")\n");
    }
    return text + "}";
  };
  EXPECT_THAT(ErrorIn(tuples(300, 1)), HasSubstr("tuples are nested deeper"));
  EXPECT_THAT(ErrorIn(tuples(60, 2)), HasSubstr("the shapes that are left out are over the limit"));
}

TEST(TextLimitsTest, BoundsSizes) {
  EXPECT_THAT(ErrorIn("f32[4294967296,4294967296] parameter(0)"), HasSubstr("overflows"));
  EXPECT_THAT(ErrorIn("f32[18446744073709551615] parameter(0)"), HasSubstr("overflows"));
  EXPECT_THAT(ErrorIn("f32[" + Repeat("1,", 100'000) + "1] parameter(0)"),
              HasSubstr("over the limit of 256"));
  for (const char* value : {"{1}", "1"}) {
    EXPECT_THAT(ErrorIn(absl::StrCat("f32[1000000000000] constant(", value, ")")),
                HasSubstr("needs 1,000,000,000,000 values, which the text does not have"));
  }
}

TEST(TextLimitsTest, ReadsALongChainOnOneLine) {
  constexpr int kLength = 100'000;
  std::string text = "e { x0 = f32[4] parameter(0)";
  for (int i = 1; i < kLength; ++i) {
    absl::StrAppendFormat(&text, " x%d = f32[4] reverse(x%d), dimensions={0}", i, i - 1);
  }
  EXPECT_EQ(Parse(text + " }")->instruction_count(), kLength);
}

}  // namespace
}  // namespace hloscope
