#include "core/picture/html_report.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "tests/support/dump.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::HasSubstr;
using testing::Not;

ReportSubject Between(const std::string& before, const std::string& after) {
  return {std::make_shared<const ModuleDiff>(DiffByStructure(Parse(before), Parse(after))), "a.hlo",
          "b.hlo"};
}

std::string Report(const ReportSubject& subject) {
  LayoutWorker worker;
  return WriteHtmlReport(subject, worker);
}

std::string ChainOf(int length, absl::string_view annotation) {
  std::string lines = "n0 = f32[4] add(x, y)\n";
  for (int i = 1; i <= length; ++i) {
    absl::StrAppend(&lines, "n", i, " = f32[4] negate(n", i - 1, ")", annotation, "\n");
  }
  return EntryWith(lines);
}

TEST(HtmlReportTest, HasSummaryVerdictPictureAndMarkedWords) {
  ReportSubject subject =
      Between(EntryWith("ROOT a = f32[4] add(x, y)"), EntryWith("ROOT a = f32[4] multiply(x, y)"));
  EXPECT_THAT(Report(subject), HasSubstr("were not compared"));
  subject.verdict = {Verdict::Outcome::kDifferent, "different results", "It is 3, not 2."};
  const std::string page = Report(subject);
  for (const char* part : {"1 changed", "different results", "It is 3, not 2.", "<svg",
                           "<mark>add</mark>", "<mark>multiply</mark>"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_THAT(page, Not(HasSubstr("Lost attributes")));
}

TEST(HtmlReportTest, LeadsWithTotalsAndPatternsAndDrawsAPlaceOfEach) {
  const std::string page = Report(Between(
      ChainOf(100, ""), absl::StrReplaceAll(ChainOf(100, ""), {{"negate(n49)", "sine(n49)"}})));
  EXPECT_THAT(page, HasSubstr("<th>instructions<td>103"));
  const size_t rule = page.find("<a href=\"#p0\"><code>negate(a) → sine(a)</code>");
  const size_t picture = page.find("<svg");
  ASSERT_LT(rule, picture);
  ASSERT_LT(picture, page.find("<div class=text>"));
  const std::string svg = page.substr(picture, page.find("</svg>") - picture);
  EXPECT_THAT(svg, HasSubstr(">n51<"));
  EXPECT_THAT(svg, Not(HasSubstr(">n52<")));
}

TEST(HtmlReportTest, SaysWhenNothingDiffers) {
  const std::string page = Report(Between(ChainOf(2, ""), ChainOf(2, "")));
  EXPECT_THAT(page, HasSubstr("no differences"));
  EXPECT_THAT(page, Not(HasSubstr("<section")));
}

TEST(HtmlReportTest, TextFromTheModuleStaysText) {
  const auto call = [](const std::string& target) {
    return EntryWith("ROOT a = f32[4] custom-call(x), custom_call_target=\"" + target +
                     "\", metadata={op_name=\"" + target + "\"}");
  };
  ReportSubject subject = Between(call("f"), call("<script>&"));
  subject.before_title = subject.after_title = "<script>";
  subject.verdict = {Verdict::Outcome::kNotChecked, "<script>", "<script>\377"};
  const std::string page = Report(subject);
  EXPECT_THAT(page, HasSubstr("&lt;script&gt;&amp;"));
  for (const char* part : {"<script", "\377", "src=", "url(", "href=\"http"}) {
    EXPECT_THAT(page, Not(HasSubstr(part)));
  }
}

TEST(HtmlReportTest, ALargeDiffIsGroupedAndCutShortWithItsLinksIntact) {
  const std::string page =
      Report(Between(ChainOf(4000, ", sharding={replicated}"), ChainOf(4000, "")));
  EXPECT_THAT(page, HasSubstr("Lost attributes"));
  EXPECT_THAT(page, HasSubstr("× 4,000"));
  EXPECT_THAT(page, HasSubstr("This page leaves out"));
  EXPECT_LT(page.size(), 1'000'000U);

  const std::vector<std::string> links = absl::StrSplit(page, "href=\"#");
  ASSERT_GT(links.size(), 1U);
  for (size_t i = 1; i < links.size(); ++i) {
    EXPECT_THAT(page, HasSubstr(" id=" + links[i].substr(0, links[i].find('"')) + " "));
  }
}

TEST(HtmlReportTest, KeepsTheTextWhenThereCanBeNoPicture) {
  LayoutWorker missing("no-such-program");
  const std::string page = WriteHtmlReport(Between(ChainOf(2, ""), ChainOf(3, "")), missing);
  EXPECT_THAT(page, HasSubstr("There is no picture"));
  EXPECT_THAT(page, HasSubstr("class=added>+ "));
}

}  // namespace
}  // namespace hloscope
