#include "core/picture/html_steps.h"

#include <memory>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/picture/html_report.h"
#include "core/picture/svg.h"

namespace hloscope {
namespace {

constexpr int64_t kMaxDrawnSteps = 40;
constexpr int64_t kMaxListedSteps = 2'000;

// Sentences, with each %name set as it is in the text below them.
std::string Prose(absl::string_view text) {
  static const LazyRE2 kName = {R"(%[A-Za-z_](?:[\w.-]*\w)?)"};
  std::string html = EscapeMarkup(text);
  RE2::GlobalReplace(&html, *kName, R"(<code>\0</code>)");
  return html;
}

std::string StepsPage(absl::string_view title, const Example* lesson, absl::string_view body) {
  if (lesson != nullptr) title = lesson->title;
  std::string page = absl::StrCat(HtmlHead(title), "<header><h1>", EscapeMarkup(title), "</h1>\n");
  if (lesson != nullptr) {
    for (const absl::string_view paragraph : absl::StrSplit(lesson->lesson, "\n\n")) {
      absl::StrAppend(&page, "<p>", Prose(paragraph), "</p>\n");
    }
  }
  return absl::StrCat(page, "</header>\n", body,
                      "<footer>Written by hloscope.</footer>\n</html>\n");
}

// A numbered list. `item(i)` gives the markup of each.
template <typename Item>
std::string ListOfSteps(absl::string_view heading, int64_t first, int64_t end, const Item& item) {
  if (first >= end) return "";
  std::string html = absl::StrFormat("<section><h2>%s</h2>\n<ol start=%d>\n", heading, first + 1);
  for (int64_t i = first; i < std::min(end, kMaxListedSteps); ++i)
    absl::StrAppend(&html, "<li>", item(i), "\n");
  html += "</ol>\n";
  if (end > kMaxListedSteps) {
    absl::StrAppend(&html, "<p class=quiet>And ", GroupDigits(end - kMaxListedSteps),
                    " more.</p>\n");
  }
  return html + "</section>\n";
}

}  // namespace

absl::StatusOr<std::string> WriteHtmlSteps(const Stage& stage, const Example* lesson,
                                           LayoutWorker& worker, const Cancellation& cancellation) {
  const auto* made = stage.origin_if<Stage::FromPasses>();
  if (made == nullptr) return Invalid("%s was not made by passes, so it has no steps", stage.label);
  const auto& [rewrites, declines] = std::tie(made->log.rewrites, made->log.declines);
  const int64_t drawn = std::min(std::ssize(rewrites), kMaxDrawnSteps);
  std::string body;
  std::shared_ptr<const HloModule> before = made->parent->module;
  for (int64_t i = 0; i < drawn; ++i) {
    HLOSCOPE_ASSIGN_OR_RETURN(PipelineResult part,
                              RunPipeline(*made->parent->module, made->passes,
                                          {.registry = made->registry,
                                           .max_rewrites = i + 1,
                                           .known_problems = made->parent->problems,
                                           .verify = false,
                                           .cancellation = cancellation}));
    const std::shared_ptr<const HloModule> after = std::move(part.module);
    const RewriteLog log = {.rewrites = {rewrites[i]}};
    const auto diff =
        std::make_shared<const ModuleDiff>(DiffById(std::exchange(before, after), after, &log));
    absl::StrAppendFormat(
        &body, "<h3>Step %d of %d: %s <span class=quiet>in %s</span></h3>\n<p>%s</p>\n%s", i + 1,
        rewrites.size(), EscapeMarkup(rewrites[i].rule), EscapeMarkup(rewrites[i].pass),
        Prose(rewrites[i].why), HtmlOfChanges(diff, absl::StrCat("s", i), worker));
  }
  body += ListOfSteps("Further steps", drawn, std::ssize(rewrites),
                      [&](int64_t i) { return Prose(made->log.rewrites[i].why); });
  body += ListOfSteps("Declined", 0, std::ssize(declines),
                      [&](int64_t i) { return Prose(made->log.declines[i].why); });
  return StepsPage(absl::StrCat(stage.label, " on ", stage.module->name()), lesson, body);
}

std::string WriteHtmlSteps(const HloModule& module, const WhileShapePlan& plan, const Stage* result,
                           const Example* lesson, LayoutWorker& worker) {
  std::string body = ListOfSteps("Steps", 0, std::ssize(plan.steps), [&](int64_t i) {
    const PlanStep& step = plan.steps[i];
    const std::string change =
        step.kind == PlanStep::Kind::kBlocked ? "is blocked"
        : step.ReshapesItsInstruction()
            ? absl::StrCat(step.old_part().ToString(), " → ", step.new_part().ToString())
            : "";
    return absl::StrCat("<code>", EscapeMarkup(module.Find(step.instruction)->Ref()), " ",
                        EscapeMarkup(change), "</code><br>", Prose(step.reason));
  });
  if (result != nullptr) body += HtmlOfChanges(result->diff(), "", worker);
  return StepsPage(absl::StrCat("A change of shape in ", module.name()), lesson, body);
}

}  // namespace hloscope
