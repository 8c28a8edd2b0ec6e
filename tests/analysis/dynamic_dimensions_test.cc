#include "core/analysis/dynamic/dynamic_dimensions.h"

#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> SizesOf(const HloModule& module, absl::string_view name) {
  const DynamicDimensions dimensions = DynamicDimensions::Infer(module);
  std::vector<std::string> sizes;
  for (const auto& [index, dimension, size] : dimensions.Of(module.FindInstruction(name))) {
    sizes.push_back(
        absl::StrFormat("{%s} %d: %s", absl::StrJoin(index, ","), dimension, size.Describe()));
  }
  return sizes;
}

TEST(DynamicDimensionsTest, FollowsASizeToTheInstructionThatHoldsIt) {
  const auto module = ParseVerified(R"(ENTRY main {
    x = f32[2,4] parameter(0)
    n = s32[] parameter(1)
    outside = f32[<=3] parameter(2)
    rows = f32[2,<=4] set-dimension-size(x, n), dimensions={1}
    unmarked = f32[4,2] transpose(rows), dimensions={1,0}
    read = s32[] get-dimension-size(rows), dimensions={1}
    again = f32[2,<=4] set-dimension-size(x, read), dimensions={1}
    sum = f32[2,<=4] add(rows, again)
    longer = f32[2,<=8] concatenate(sum, x), dimensions={1}
    four = s32[] constant(4)
    full = f32[2,<=4] set-dimension-size(rows, four), dimensions={1}
    ROOT all = (f32[2,4], f32[2,<=4], f32[<=3]) tuple(x, sum, outside)
  })");
  EXPECT_THAT(SizesOf(*module, "unmarked"), ElementsAre("{} 0: held by %n"));
  EXPECT_THAT(SizesOf(*module, "longer"), ElementsAre(HasSubstr("1: worked out by %longer")));
  EXPECT_THAT(SizesOf(*module, "full"), IsEmpty());
  EXPECT_THAT(SizesOf(*module, "all"),
              ElementsAre("{1} 1: held by %n", "{2} 0: delivered with the value of %outside"));
  EXPECT_EQ(DynamicDimensions::Infer(*module).MarkedShape(module->FindInstruction("unmarked")),
            ShapeOf("f32[<=4,2]"));
}

TEST(DynamicDimensionsTest, SeesThroughCallsAndLoopsThatKeepASize) {
  const auto module = ParseVerified(R"(minus {
    a = f32[4] parameter(0)
    ROOT b = f32[4] negate(a)
  }
  body {
    p = (f32[4], f32[4]) parameter(0)
    kept = f32[4] get-tuple-element(p), index=0
    called = f32[4] call(kept), to_apply=minus
    ROOT next = (f32[4], f32[4]) tuple(called, kept)
  }
  condition {
    q = (f32[4], f32[4]) parameter(0)
    ROOT more = pred[] constant(false)
  }
  ENTRY main {
    x = f32[4] parameter(0)
    n = s32[] parameter(1)
    v = f32[<=4] set-dimension-size(x, n), dimensions={0}
    initial = (f32[<=4], f32[4]) tuple(v, x)
    ROOT loop = (f32[4], f32[4]) while(initial), condition=condition, body=body
  })");
  EXPECT_THAT(SizesOf(*module, "loop"),
              ElementsAre("{0} 0: held by %n", "{1} 0: delivered with the value of %loop"));
}

TEST(DynamicDimensionsTest, NamesWhatItCannotFollowEvenIfThatIsBroken) {
  const auto module = Parse(R"(ENTRY main {
    x = f32[<=4] parameter(0)
    broken = f32[<=4] transpose(x), dimensions={7}
    ROOT spectrum = c64[3] fft(broken), fft_type=RFFT, fft_length={4}
  })");
  const DynamicDimensions dimensions = DynamicDimensions::Infer(*module);
  ASSERT_EQ(dimensions.obstacles().size(), 2);
  EXPECT_EQ(dimensions.obstacles()[0].why, "transpose %broken does not verify.");
  EXPECT_THAT(dimensions.obstacles()[1].why, HasSubstr("fft %spectrum has no rule"));
}

}  // namespace
}  // namespace hloscope
