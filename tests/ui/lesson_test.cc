#include <QSpinBox>
#include <QTableView>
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

TEST_F(LessonTest, TheScatterHasTheValuesThatItsLessonGives) {
  window_.OpenExample(*FindExample("scatter_loop"));
  Settle();
  Click("apply");
  Trigger("run");
  window_.workspace().navigator.GoTo(module().FindInstruction("scattered"));
  Settle();
  const char* const kAfterTrip[] = {"{1,2,0,0,0}", "{1,2,0,10,20}", "{31,42,0,10,20}",
                                    "{31,42,0,10,20}"};
  for (int trip = 0; trip < 4; ++trip) {
    Find<QSpinBox>("iteration").setValue(trip);
    Settle();
    const QAbstractItemModel& table = *Find<QTableView>("values").model();
    QStringList cells;
    for (int i = 0; i < table.columnCount(); ++i) cells << table.index(0, i).data().toString();
    EXPECT_EQ("{" + cells.join(u',').toStdString() + "}", kAfterTrip[trip]);
    EXPECT_THAT(TextOf("lesson"), HasSubstr(kAfterTrip[trip]));
  }
}

TEST_F(LessonTest, APreviewOpensInTheLoopIfOnlyThatChanges) {
  window_.OpenExample(*FindExample("carried_constant"));
  Settle();
  EXPECT_EQ(window_.workspace().navigator.computation()->name(), "body");
}

TEST_F(LessonTest, TheLessonsOfSeveralStagesShowWhatTheySay) {
  const auto open_change = [this](const char* name) {
    window_.OpenExample(*FindExample(name));
    window_.workspace().document.ShowChange(1);
    Settle();
  };
  open_change("cost_of_order");
  EXPECT_THAT(TextOf("badge"), HasSubstr("within rounding"));
  open_change("review");
  EXPECT_THAT(TextOf("badge"), HasSubstr("same results"));
  EXPECT_THAT(TextPaneLines(), HasSubstr("- %product2"));
  open_change("too_large");
  EXPECT_THAT(TextOf("badge"), HasSubstr("same results at 1 place"));
  Trigger("bisect");
  EXPECT_THAT(TextOf("notice-text"), testing::AllOf(HasSubstr("#3"), HasSubstr("%half")));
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
