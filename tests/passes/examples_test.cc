#include "core/passes/examples.h"

#include <filesystem>
#include <regex>
#include <set>
#include <string>

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "core/base/file.h"
#include "core/io/module_file.h"
#include "core/ir/while_shape/while_shape.h"
#include "tests/passes/expect.h"

namespace hloscope {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

void ExpectLessonNamesOnlyWhatIsThere(const Example& example, const HloModule& before,
                                      const HloModule& after) {
  const std::regex reference(R"(%([\w.-]*\w))");
  for (auto match = std::sregex_iterator(example.lesson.begin(), example.lesson.end(), reference);
       match != std::sregex_iterator(); ++match) {
    const std::string name = (*match)[1];
    const auto is_in = [&](const HloModule& module) {
      return module.FindInstruction(name) != nullptr || module.FindComputation(name) != nullptr;
    };
    EXPECT_TRUE(is_in(before) || is_in(after)) << "There is no %" << name;
  }
}

TEST(ExamplesTest, ReadsKeysAndUnwrapsTheLesson) {
  const Example example = Must(ParseExample("narrow", R"(// title: Narrow: a slot
// while: loop
// index: 1,0
// shape: bf16[4]
// adapt: yes
//
// One
// two.
//
// Three.
HloModule m
)"));
  EXPECT_EQ(example.title, "Narrow: a slot");
  EXPECT_EQ(example.lesson, "One two.\n\nThree.");
  EXPECT_EQ(example.text, "HloModule m\n");
  ASSERT_TRUE(example.while_request);
  EXPECT_EQ(example.while_request->loop, "loop");
  EXPECT_THAT(example.while_request->index, ElementsAre(1, 0));
  EXPECT_TRUE(example.while_request->adapt);
  EXPECT_THAT(ParseExample("x", "// titel: X\n"), FailsWith("'titel' is not a key"));
  EXPECT_THAT(ParseExample("x", "// title: X\nHloModule m"),
              FailsWith("needs a title and a lesson"));
}

TEST(ExamplesTest, ALessonAsWindowsSavesItReadsTheSame) {
  constexpr char kSaved[] =
      "\xEF\xBB\xBF\r\n// title: T\r\n// passes: dce\r\n//\r\n// Text.\r\nHloModule m";
  ASSERT_TRUE(HasLesson(kSaved));
  EXPECT_EQ(Must(ParseExample("x", kSaved)).lesson, "Text.");
  EXPECT_FALSE(HasLesson("// Only a comment\nHloModule m"));
}

TEST(ExamplesTest, EveryFileIsCompiledIn) {
  for (const auto& entry : std::filesystem::directory_iterator("resources/examples")) {
    const Example read =
        Must(ParseExample(entry.path().stem().string(), Must(ReadFile(entry.path()))));
    ASSERT_NE(FindExample(read.name), nullptr) << read.name << " is in no chapter of kCourse";
    EXPECT_EQ(FindExample(read.name)->text, read.text);
  }
}

TEST(ExamplesTest, EveryPassHasAnExampleAndARowInTheManual) {
  const std::string manual = Must(ReadFile("docs/passes.md"));
  for (const Pass& pass : PassRegistry::Builtin().passes()) {
    EXPECT_THAT(Examples(), Contains(::testing::Field(&Example::passes, Contains(pass.name))))
        << pass.name;
    EXPECT_TRUE(absl::StrContains(manual, "| `" + pass.name + "` |")) << pass.name;
  }
}

void ExpectBlockedWhereTheLessonSays(const Example::WhileRequest& request,
                                     const HloModule& module) {
  const WhileShapePlan plan =
      Must(PlanWhileShape(module,
                          {module.FindInstruction(request.loop)->id(), request.index,
                           ShapeOf(request.shape), request.adapt},
                          *FindTransformer(request.transformer)));
  const auto blocker = std::ranges::find(plan.steps, PlanStep::Kind::kBlocked, &PlanStep::kind);
  EXPECT_FALSE(plan.steps.empty());
  EXPECT_EQ(blocker == plan.steps.end() ? "" : module.Find(blocker->instruction)->name(),
            request.blocked_at);
}

TEST(ExamplesTest, EachShowsWhatItsLessonSays) {
  for (const Example& example : Examples()) {
    SCOPED_TRACE(example.name);
    const std::unique_ptr<HloModule> module =
        ParseVerified(ReadModule(example.name, example.text).text);
    if (example.while_request) ExpectBlockedWhereTheLessonSays(*example.while_request, *module);
    if (example.passes.empty()) {
      ExpectLessonNamesOnlyWhatIsThere(
          example, *module, *ParseVerified(ReadModules(example.name, example.text).back().text));
      continue;
    }
    const PipelineResult result = RunChecked(absl::StrJoin(example.passes, ","), *module);
    std::set<std::string> applied;
    std::set<std::string> declined;
    for (const Rewrite& rewrite : result.log.rewrites) applied.insert(rewrite.rule);
    for (const Decline& decline : result.log.declines) declined.insert(decline.rule);
    EXPECT_FALSE(example.shows.empty() && example.declines.empty());
    EXPECT_THAT(applied, IsSupersetOf(example.shows));
    EXPECT_THAT(declined, IsSupersetOf(example.declines));
    ExpectLessonNamesOnlyWhatIsThere(example, *module, *result.module);
  }
}

}  // namespace
}  // namespace hloscope
