#include "core/picture/html_steps.h"

#include <string>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::HasSubstr;

std::string StepsOf(const std::string& text, const std::string& pass, const Example* lesson) {
  LayoutWorker worker;
  const StagePtr stage = Must(PreviewPasses(Must(OpenStage(ReadModule("m.hlo", text))), {pass}));
  return Must(WriteHtmlSteps(*stage, lesson, worker));
}

TEST(HtmlStepsTest, NamesAreSetAsCodeAndANewLoopBodyIsDrawn) {
  const Example& lesson = *FindExample("scatter_loop");
  const std::string page = StepsOf(lesson.text, "scatter_expander", &lesson);
  EXPECT_THAT(page, HasSubstr("<p><code>%scatter</code> adds"));
  EXPECT_THAT(page.substr(page.find("<h2><code>%scatter_body")), HasSubstr("<svg"));
}

TEST(HtmlStepsTest, AStepInALargeComputationHasAPictureOfItsPlace) {
  std::string text = "ENTRY main {\n v0 = f32[4] parameter(0)\n idle = abs(v0)\n";
  for (int i = 1; i < 100; ++i) absl::StrAppend(&text, "v", i, " = negate(v", i - 1, ")\n");
  EXPECT_THAT(StepsOf(text + "}", "dce", nullptr), HasSubstr("<svg"));
}

}  // namespace
}  // namespace hloscope
