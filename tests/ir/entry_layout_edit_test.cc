#include "core/ir/rewrite/entry_layout_edit.h"

#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum EntryLayoutEdit::Action;

constexpr char kModule[] = R"(HloModule m, input_output_alias={ {0}: (0, {}, may-alias) }
ENTRY main {
  x = f32[2,3]{1,0} parameter(0)
  ROOT pair = (f32[2,3]{1,0}, f32[2,3]{1,0}) tuple(x, x)
})";

TEST(EntryLayoutEditTest, SetsClearsAndResetsOnePartAndLeavesInstructionsAlone) {
  const auto module = ParseVerified(kModule);
  const auto result = [&] { return module->header().entry_layout.result.ToString(); };
  const RewriteLog log = Must(EditEntryLayout({{}, {1}, kSet, {{0, 1}}}, *module));
  EXPECT_EQ(result(), "(f32[2,3]{1,0}, f32[2,3]{0,1})");
  EXPECT_EQ(log.rewrites.at(0).why,
            "Element {1} of the result %pair is now f32[2,3]{0,1} in the entry layout.");
  EXPECT_EQ(module->entry()->root()->shape(), ShapeOf("(f32[2,3]{1,0}, f32[2,3]{1,0})"));
  Must(EditEntryLayout({.action = kClear}, *module));
  EXPECT_EQ(result(), "(f32[2,3], f32[2,3])");
  Must(EditEntryLayout({.action = kSetToDefault}, *module));
  EXPECT_EQ(result(), "(f32[2,3]{1,0}, f32[2,3]{1,0})");
  EXPECT_THAT(Must(EditEntryLayout({.action = kSetToDefault}, *module)).rewrites, IsEmpty());
  EXPECT_EQ(Problems(*module), "");
}

TEST(EntryLayoutEditTest, DropsAnAliasWhoseEndsComeApart) {
  const auto module = ParseVerified(kModule);
  const RewriteLog log = Must(EditEntryLayout({0, {}, kSet, {{0, 1}}}, *module));
  EXPECT_THAT(log.rewrites.at(0).remarks, ElementsAre(HasSubstr("no longer aliases parameter 0")));
  EXPECT_THAT(module->header().input_output_aliases, IsEmpty());
}

TEST(EntryLayoutEditTest, RefusesWhatDoesNotFit) {
  const auto module = ParseVerified(kModule);
  EXPECT_THAT(EditEntryLayout({.parameter = 1}, *module), FailsWith("main has no parameter 1"));
  EXPECT_THAT(EditEntryLayout({0, {}, kSet, {{0}}}, *module), FailsWith("is no layout for"));
}

}  // namespace
}  // namespace hloscope
