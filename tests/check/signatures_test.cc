#include "core/check/signatures.h"

#include <absl/strings/str_cat.h>
#include <gtest/gtest.h>

#include "core/check/check.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

TEST(SignaturesTest, AModuleIsComparedWithOneThatHasFlattenedItsTuples) {
  const std::shared_ptr<const HloModule> nested = ParseVerified(R"(ENTRY main {
    p = (f32[2], f32[2]) parameter(0)
    x = f32[2] get-tuple-element(p), index=0
    y = f32[2] get-tuple-element(p), index=1
    d = f32[2] subtract(x, y)
    ROOT r = tuple(p, d)
  })");
  const auto flat = [](absl::string_view difference) -> std::shared_ptr<const HloModule> {
    return ParseVerified(
        absl::StrCat("ENTRY main { x = f32[2] parameter(0) y = f32[2] parameter(1) ", difference,
                     " ROOT r = tuple(x, y, d) }"));
  };
  const ModuleChange right = {{nested}, {flat("n = f32[2] negate(y) d = f32[2] add(x, n)")}};
  const ModuleChange wrong = {{nested}, {flat("d = f32[2] subtract(y, x)")}};
  EXPECT_TRUE(CheckChange(right).agrees());
  EXPECT_TRUE(Checker({}).CheckPlaces(right).agrees());
  EXPECT_EQ(CheckChange(wrong).summary, "different results in output 2");
  EXPECT_EQ(Checker({}).CheckPlaces(wrong).outcome, Verdict::Outcome::kDifferent);
  EXPECT_FALSE(CanStandIn(nested->entry()->Signature(), right.after.module->entry()->Signature()));
}

}  // namespace
}  // namespace hloscope
