#include "core/diff/module_diff.h"

#include <string>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "core/diff/aligned_text.h"
#include "core/diff/change_list.h"
#include "core/passes/pipeline.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

// "changed y: shape ...", for each instruction that is not unchanged.
std::vector<std::string> Changes(const ModuleDiff& diff) {
  std::vector<std::string> lines;
  for (const InstructionDiff& entry : diff.instructions) {
    if (entry.state == DiffState::kUnchanged) continue;
    lines.push_back(absl::StrCat(Spelling(entry.state), " ",
                                 (entry.before ? entry.before : entry.after)->name()));
    for (const FieldChange& change : entry.changes)
      absl::StrAppend(&lines.back(), ": ", Describe(change));
  }
  return lines;
}

using Edits = std::initializer_list<std::pair<absl::string_view, absl::string_view>>;

ModuleDiff DiffEdited(absl::string_view text, Edits edits, const DiffOptions& options = {}) {
  return DiffByStructure(Parse(text), Parse(absl::StrReplaceAll(text, edits)), options);
}

ModuleDiff DiffOfPass(absl::string_view text, const std::string& pass) {
  const std::shared_ptr<const HloModule> module = ParseVerified(text);
  PipelineResult result = Must(RunPipeline(*module, {pass}));
  return DiffById(module, std::move(result.module), &result.log);
}

constexpr char kLayer[] = R"(
  sum { a = f32[] parameter(0) b = f32[] parameter(1) s = f32[] add(a, b) }
  max { c = f32[] parameter(0) d = f32[] parameter(1) m = f32[] maximum(c, d) }
  ENTRY e {
    x = f32[4,4] parameter(0)
    zero = f32[] constant(0)
    y = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}, operand_precision={high,high}
    t = f32[4,4] tanh(y), metadata={op_name="act"}
    r = f32[4] reduce(t, zero), dimensions={1}, to_apply=sum
    ROOT n = f32[4] negate(r)
  })";

constexpr char kNestedCalls[] = R"(
  inner { p = f32[] parameter(0) sine = f32[] sine(p) }
  outer { q = f32[] parameter(0) c1 = f32[] call(q), to_apply=inner  square = f32[] multiply(c1, c1) }
  ENTRY e { x = f32[] parameter(0) c2 = f32[] call(x), to_apply=outer  user = f32[] negate(c2) })";

const auto kInlined = UnorderedElementsAre("removed p", "moved sine", "removed q", "removed c1",
                                           "moved square", "removed c2");

TEST(DiffByIdTest, ACloneHasNoDifferences) {
  const std::shared_ptr<const HloModule> module = Parse(kLayer);
  const std::shared_ptr<HloModule> clone = module->Clone();
  clone->Mutable(clone->FindInstruction("t")).set_name("renamed");
  clone->Mutable(clone->FindInstruction("renamed")).set_annotations({});
  EXPECT_TRUE(DiffById(module, clone).empty());
}

TEST(DiffByIdTest, ListsWhatIsGoneWhereItStood) {
  const ModuleDiff diff = DiffOfPass(R"(ENTRY e {
    x = f32[] parameter(0)  a = f32[] sine(x)  twin = f32[] sine(x)  y = f32[] add(a, twin) })",
                                     "cse");
  EXPECT_THAT(Changes(diff), ElementsAre("removed twin", "changed y: operands %a, %twin → %a, %a"));
  const ComputationDiff& pair = diff.Of(diff.after->entry());
  EXPECT_THAT(pair.instructions, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(pair.change_count, 2);
  EXPECT_EQ(Summarize(diff), "1 removed, 1 changed; 2 unchanged");
}

TEST(DiffByIdTest, InliningMovesInstructionsAndLeavesTheirUsersUnchanged) {
  const ModuleDiff diff = DiffOfPass(kNestedCalls, "call-inliner");
  EXPECT_THAT(Changes(diff), kInlined);
  const HloInstruction* sine = diff.before->FindInstruction("sine");
  const auto index = static_cast<int32_t>(&diff.Of(sine) - diff.instructions.data());
  EXPECT_THAT(diff.Of(sine->parent()).instructions, ::testing::Contains(index));
  EXPECT_THAT(diff.Of(diff.after->entry()).instructions, ::testing::Contains(index));
}

TEST(DiffByStructureTest, SeesThroughInliningAndFusion) {
  constexpr char kFlat[] = R"(ENTRY e {
    x = f32[] parameter(0)  a = f32[] sine(x)  b = f32[] multiply(a, a)  user = f32[] negate(b) })";
  constexpr char kFused[] = R"(
    f { p = f32[] parameter(0)  s = f32[] sine(p)  m = f32[] multiply(s, s) }
    ENTRY e { x = f32[] parameter(0)  k = f32[] fusion(x), kind=kLoop, calls=f  u = f32[] negate(k) })";
  EXPECT_THAT(Changes(DiffByStructure(Parse(kNestedCalls), Parse(kFlat))), kInlined);
  EXPECT_THAT(Changes(DiffByStructure(Parse(kFlat), Parse(kFused))),
              UnorderedElementsAre("added p", "moved a", "moved b", "added k"));
}

TEST(DiffByStructureTest, TellsFusedTwinsApartByTheirUsers) {
  const ModuleDiff diff = DiffByStructure(Parse(R"(ENTRY e {
    x = f32[] parameter(0)  a = f32[] sine(x)  b = f32[] sine(x)  d = f32[] divide(a, b) })"),
                                          Parse(R"(
    f { p = f32[] parameter(0)  b = f32[] sine(p)  a = f32[] sine(p)  d = f32[] divide(a, b) }
    ENTRY e { x = f32[] parameter(0)  k = f32[] fusion(x), kind=kLoop, calls=f })"));
  EXPECT_EQ(diff.Of(diff.before->FindInstruction("a")).after, diff.after->FindInstruction("a"));
}

TEST(DiffByStructureTest, OneEditIsOneChange) {
  EXPECT_THAT(Changes(DiffEdited(kLayer, {{"tanh", "sine"}})),
              ElementsAre("changed t: opcode tanh → sine"));
  EXPECT_THAT(Changes(DiffEdited(kLayer, {{"constant(0)", "constant(-0.0)"}})),
              ElementsAre("changed zero: value 0 → -0.0"));
  EXPECT_THAT(Changes(DiffEdited(kLayer, {{"to_apply=sum", "to_apply=max"}})),
              ElementsAre("changed r: to_apply %sum → %max"));
  EXPECT_THAT(Changes(DiffEdited(kLayer, {{"add(a, b)", "add(b, a)"}})),
              ElementsAre("changed s: operands %a, %b → %b, %a"));
  EXPECT_THAT(Changes(DiffEdited(kLayer, {{"(r)", "(r), control-predecessors={y}"}})),
              ElementsAre("changed n: gained control-predecessors %y"));
}

TEST(DiffByStructureTest, TellsLargeConstantsApart) {
  EXPECT_EQ(DiffEdited("c = s32[100] constant(1)", {{"(1)", "(2)"}}).counts.changed, 1);
}

TEST(DiffByStructureTest, CallsOutALoss) {
  const ModuleDiff diff =
      DiffEdited(kLayer, {{", operand_precision={high,high}", ""}, {"negate", "abs"}});
  const std::vector<LossGroup> groups = GroupLosses(diff);
  ASSERT_EQ(groups.size(), 1);
  EXPECT_EQ(groups[0].description, "dot: lost its operand_precision {high,high}");
}

TEST(DiffByStructureTest, HasSwitches) {
  EXPECT_TRUE(DiffEdited(kLayer, {{"[4,4]", "[4,4]{1,0}"}}).empty());
  const ModuleDiff transposed = DiffEdited(kLayer, {{"[4,4]", "[4,4]{0,1}"}});
  EXPECT_EQ(Summarize(transposed), "3 changed, header changed; 9 unchanged");
  EXPECT_TRUE(DiffEdited(kLayer, {{"[4,4]", "[4,4]{0,1}"}}, {.ignore_layouts = true}).empty());
  EXPECT_FALSE(DiffEdited(kLayer, {{"[4", "[8"}}, {.ignore_layouts = true}).empty());
  EXPECT_TRUE(DiffEdited(kLayer, {{"[4", "[8"}}, {.ignore_shapes = true}).empty());
  EXPECT_TRUE(DiffEdited(kLayer, {{"\"act\"", "\"b\""}}).empty());
  EXPECT_THAT(Changes(DiffEdited(kLayer, {{"\"act\"", "\"b\""}}, {.compare_metadata = true})),
              ElementsAre("changed t: metadata {op_name=\"act\"} → {op_name=\"b\"}"));
}

std::string Chain(int length) {
  std::string text = "ENTRY e { x0 = f32[] parameter(0)\n";
  for (int i = 1; i < length; ++i) absl::StrAppend(&text, "x", i, " = f32[] sine(x", i - 1, ")\n");
  return text + "}";
}

TEST(DiffByStructureTest, FindsEditsFarApartInALongChainOfLookalikes) {
  const ModuleDiff diff =
      DiffEdited(Chain(30'000), {{"sine(x100)", "cosine(x100)"}, {"sine(x20000)", "tan(x20000)"}});
  EXPECT_THAT(Changes(diff), ElementsAre("changed x101: opcode sine → cosine",
                                         "changed x20001: opcode sine → tan"));
}

// Each row as text, with its changed words in brackets.
std::vector<std::string> Lines(const AlignedText& text) {
  std::vector<std::string> lines;
  for (const TextRow& row : text.rows()) {
    TextLine line = text.LineOf(row);
    for (auto range = line.changed.rbegin(); range != line.changed.rend(); ++range) {
      line.text.insert(range->end, "»").insert(range->begin, "«");
    }
    lines.push_back(" -+@~"[static_cast<size_t>(row.kind)] + line.text);
  }
  return lines;
}

TEST(AlignedTextTest, CollapsesWhatIsUnchangedAndMarksWordsButNotNames) {
  const auto diff = std::make_shared<const ModuleDiff>(
      DiffEdited(Chain(12), {{"sine(x5)", "tan(y5)"}, {"x", "y"}}));
  AlignedText text(diff, /*context=*/1);
  EXPECT_THAT(Lines(text), ElementsAre("@ENTRY %e (y0: f32[]) -> f32[] {", "~5 unchanged lines",
                                       " %y5 = f32[] sine(%y4)", "-%x6 = f32[] «sine»(%x5)",
                                       "+%y6 = f32[] «tan»(%y5)", " %y7 = f32[] sine(%y6)",
                                       "~4 unchanged lines"));
  const HloInstruction* hidden = diff->before->FindInstruction("x2");
  EXPECT_EQ(text.Find(diff->after->FindInstruction("y6")), 4);
  ASSERT_EQ(text.Find(hidden), 1);
  text.Expand(1);
  EXPECT_EQ(text.InstructionOf(text.rows()[*text.Find(hidden)])->name(), "y2");
}

TEST(AlignedTextTest, ShowsTheHeaderAndLeavesOutLargeConstants) {
  const AlignedText text(
      std::make_shared<const ModuleDiff>(DiffEdited("c = s32[100] constant(1)", {{"100", "200"}})));
  EXPECT_THAT(Lines(text),
              ElementsAre("-entry_computation_layout={()->s32[«100»]}",
                          "+entry_computation_layout={()->s32[«200»]}",
                          "@ENTRY %_ () -> s32[200] {", "-ROOT %c = s32[«100»] constant({...})",
                          "+ROOT %c = s32[«200»] constant({...})"));
}

TEST(AlignedTextTest, ShowsOnlyWhatDiffersOfAWideTuple) {
  const auto diff = std::make_shared<const ModuleDiff>(
      DiffEdited("ENTRY e { a = f32[] parameter(0)  b = s32[] parameter(1)\n"
                 "t = tuple(a, a, a, a, a, a, a, a, a) }",
                 {{"tuple(a, a, a, a,", "tuple(a, a, a, b,"}}));
  EXPECT_THAT(Lines(AlignedText(diff)),
              ::testing::Contains(::testing::HasSubstr(
                  "%t = (…, /*index=3*/«s32»[], …) tuple(…, /*index=3*/«%b», …)")));
}

}  // namespace
}  // namespace hloscope
