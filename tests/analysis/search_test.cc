#include "core/analysis/search.h"

#include <absl/strings/str_join.h>

#include "core/analysis/explanation.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kSearched[] = R"(
helper {
  inner.x = f32[8,4] parameter(0)
  ROOT flipped = f32[4,8] transpose(inner.x), dimensions={1,0}
}
ENTRY main {
  xx = f32[8,4] parameter(0)
  x = f32[8,4] exponential(xx), metadata={op_name="Decoder/exp" source_file="a/model.py" source_line=41}
  y = f32[8,4] exponential-minus-one(x)
  ROOT result = f32[4,8] call(y), to_apply=helper
})";

std::string Found(absl::string_view query) {
  const auto module = ParseVerified(kSearched);
  return absl::StrJoin(Must(Search(*module, query)), " ",
                       [](std::string* out, const HloInstruction* hit) { *out += hit->name(); });
}

TEST(SearchTest, PutsTheExactNameFirstAndThenTheEntry) { EXPECT_EQ(Found("%x"), "x xx inner.x"); }

TEST(SearchTest, KnowsEachKindOfTerm) {
  EXPECT_EQ(Found("/^x+$/"), "xx x");
  EXPECT_EQ(Found("op:exponential"), "x");
  EXPECT_EQ(Found("op:exp"), "x y");
  EXPECT_EQ(Found("shape:f32[4,"), "result flipped");
  EXPECT_EQ(Found("scope:decoder"), "x");
  EXPECT_EQ(Found("src:model.py:41"), "x");
  EXPECT_EQ(Found("attr:dimensions={1,0}"), "flipped");
}

TEST(SearchTest, NeedsEveryTermToMatch) { EXPECT_EQ(Found("op:parameter inner"), "inner.x"); }

TEST(SearchTest, SaysWhatIsWrongWithAQuery) {
  const auto module = ParseVerified(kSearched);
  EXPECT_THAT(Search(*module, "/(/"), FailsWith("not a regular expression"));
  EXPECT_THAT(Search(*module, "colour:red"), FailsWith("\"colour:\" is not one of"));
}

TEST(ExplanationTest, ExplainsBoundsOrderAndTiles) {
  EXPECT_THAT(
      ExplainShape(ShapeOf("s8[<=8,128]{0,1:T(8,128)}")),
      ElementsAre("An array of 8-bit signed integers, 8 × 128.",
                  HasSubstr("dimension 0 gets its size at run time, at most 8"),
                  HasSubstr("lays dimension 0 contiguously"), HasSubstr("tiles of 8 × 128")));
}

}  // namespace
}  // namespace hloscope
