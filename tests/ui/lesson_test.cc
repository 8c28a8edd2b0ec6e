#include <QTextBrowser>

#include "core/base/file.h"
#include "tests/support/hlo.h"
#include "tests/ui/window_test.h"
#include "ui/text.h"

namespace hloscope {
namespace {

using LessonTest = WindowTest;
using testing::HasSubstr;

constexpr char kHandout[] = R"(// title: Twice <b>nothing</b>
// passes: dce
//
// Nobody reads %idle.
ENTRY main { x = f32[] parameter(0)  idle = negate(x)  ROOT y = abs(x) })";

TEST_F(LessonTest, LessonsFollowEachOtherFromTheFirstToTheMiscompile) {
  window_.OpenExample(Examples().front());
  Settle();
  EXPECT_FALSE(Find<QWidget>("previous-lesson").isVisible());
  Click("next-lesson");
  EXPECT_THAT(TextOf("lesson"), HasSubstr(Examples()[1].title));
  window_.OpenExample(Examples().back());
  Settle();
  Trigger("bisect");
  EXPECT_THAT(TextOf("notice"), testing::AllOf(HasSubstr("#3"), HasSubstr("negative values")));
}

TEST_F(LessonTest, AFileCarriesItsOwnLessonWhoseNamesAreLinks) {
  OpenText(kHandout);
  EXPECT_THAT(TextOf("lesson"), HasSubstr("Twice <b>nothing</b>"));
  EXPECT_EQ(TextOf("banner"), "(hidden)");
  emit Find<QTextBrowser>("lesson").anchorClicked(QUrl(Q("#0")));
  Settle();
  EXPECT_EQ(Selection(), "idle");
  Click("start-lesson");
  EXPECT_EQ(TextOf("position"), "rewrite 1 of 1");

  Trigger("export-steps");
  ChooseFile(folder_.filePath(Q("steps.html")));
  EXPECT_THAT(
      Must(ReadFile(ToFilePath(folder_.filePath(Q("steps.html"))))),
      testing::AllOf(HasSubstr("Twice &lt;b&gt;"), HasSubstr("Step 1 of 1"), HasSubstr("<svg")));
}

TEST_F(LessonTest, ALessonThatNamesNoLoopSaysSo) {
  OpenText("// title: T\n// while: gone\n//\n// Text.\nENTRY main { x = f32[] parameter(0) }");
  Click("start-lesson");
  EXPECT_THAT(TextOf("notice"), HasSubstr("%gone"));
}

TEST_F(LessonTest, TheStepsOfABlockedPlanCanBeExported) {
  window_.OpenExample(*FindExample("nested_loops"));
  Settle();
  Trigger("export-steps");
  ChooseFile(folder_.filePath(Q("plan.html")));
  EXPECT_THAT(Must(ReadFile(ToFilePath(folder_.filePath(Q("plan.html"))))),
              HasSubstr("%flip is blocked"));
}

}  // namespace
}  // namespace hloscope
