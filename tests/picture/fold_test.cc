#include <string>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "core/picture/label.h"
#include "tests/picture/pictures.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsSupersetOf;
using testing::Not;

constexpr char kScaled[] = R"(ENTRY main {
  x = f32[2,4] parameter(0)
  w = f32[4,4] parameter(1)
  y = f32[2,4] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  half = f32[] constant(0.5)
  halves = f32[2,4] broadcast(half), dimensions={}
  unused = f32[] constant(7)
  ROOT scaled = f32[2,4] multiply(y, halves)
})";

TEST(FoldTest, FoldsConstantsTheirBroadcastsAndWeights) {
  const SectionStack stack = LaidOut(EntryOf(kScaled));
  EXPECT_THAT(BoxNames(stack), ElementsAre("x", "y", "unused", "scaled"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "y")), ElementsAre("1: w f32[4,4]"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "scaled")), ElementsAre("1: broadcast 0.5"));
}

TEST(FoldTest, LeavesWhatIsPinnedAndKeepsRoomForItsNewShape) {
  Subject subject = EntryOf(kScaled);
  subject.pinned[RefOf(subject, "half")] = std::nullopt;
  subject.pinned[RefOf(subject, "w")] = ShapeOf("bf16[4,4]");
  const SectionStack stack = LaidOut(subject);
  EXPECT_THAT(BoxNames(stack), IsSupersetOf({"w", "half", "halves"}));
  EXPECT_EQ(BoxOf(stack, "w").rect.height, BoxOf(stack, "x").rect.height + card::kLineHeight);
}

TEST(FoldTest, LeavesWhatADiffChanges) {
  const SectionStack stack = LaidOut(DiffOf(R"(ENTRY main {
    x = f32[] parameter(0)
    one = f32[] constant(1)
    twin = f32[] constant(1)
    a = f32[] add(x, one)
    ROOT b = f32[] multiply(a, twin)
  })",
                                            "cse"));
  EXPECT_THAT(BoxNames(stack), ElementsAre("x", "twin", "a", "b"));
  ASSERT_THAT(ChipTexts(BoxOf(stack, "b")), ElementsAre("1: constant 1"));
  EXPECT_EQ(BoxOf(stack, "b").chips[0].sides, kAfterSide);
}

TEST(FoldTest, JoinsAWideResultToTheUsersOfItsFoldedReads) {
  std::string text = R"(ENTRY main {
    wide = (f32[], f32[], f32[], f32[], f32[], f32[], f32[], f32[]) custom-call(), custom_call_target="f"
  )";
  for (int i = 0; i < 8; ++i)
    absl::StrAppend(&text, "r", i, " = f32[] get-tuple-element(wide), index=", i, "\n");
  const SectionStack stack =
      LaidOut(EntryOf(text + "ROOT all = tuple(r7, r6, r5, r4, r3, r2, r1, r0) }"));
  EXPECT_THAT(BoxNames(stack), ElementsAre("wide", "all"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "all")), Contains("0: wide[7]"));
  EXPECT_EQ(stack.layout(0)->edges.size(), 1);
}

TEST(FoldTest, UnusedParametersAndReadsAreOneBoxEach) {
  std::string text = "ENTRY main {\n wide = (f32[], f32[], f32[], f32[]) parameter(0)\n";
  for (int i = 1; i <= 200; ++i) absl::StrAppend(&text, "p", i, " = f32[] parameter(", i, ")\n");
  for (int i = 0; i < 4; ++i)
    absl::StrAppend(&text, "r", i, " = f32[] get-tuple-element(wide), index=", i, "\n");
  const Subject subject = EntryOf(text + "ROOT y = negate(r3) }");
  const SectionStack stack = LaidOut(subject);
  EXPECT_THAT(BoxNames(stack), ElementsAre("wide", "p1", "r0", "y"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "p1")), ElementsAre("and 199 more unused parameters"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "r0")), ElementsAre("and 2 more unused elements"));
  const Picture& picture = stack.picture();
  EXPECT_EQ(picture.location(picture.graph().Find(RefOf(subject, "p77")), Side::kAfter).box,
            BoxOf(stack, "p1").vertex);
}

TEST(FoldTest, ParametersThatOnlyMeetInAWideTupleAreItsChips) {
  std::string text = "ENTRY main {\n";
  for (int i = 0; i < 7; ++i) absl::StrAppend(&text, "p", i, " = f32[] parameter(", i, ")\n");
  EXPECT_THAT(BoxNames(LaidOut(EntryOf(
                  text + "n = negate(p0) ROOT all = tuple(n, p0, p1, p2, p3, p4, p5, p6) }"))),
              ElementsAre("p0", "n", "all"));
}

TEST(FoldTest, ASmallComputationOpensOnItsLoop) {
  const Picture picture(EntryOf(R"(
    never { s = s32[] parameter(0)  ROOT no = pred[] constant(false) }
    same { ROOT s = s32[] parameter(0) }
    ENTRY main {
      x = s32[] parameter(0)
      y = s32[] negate(x)
      loop = s32[] while(y), condition=never, body=same
    })"));
  EXPECT_EQ(picture.graph()[picture.Opening()].any().name(), "loop");
}

TEST(FoldTest, NamesASectionByTheScopeThatMostOfItIsIn) {
  std::string text = "ENTRY main {\n v0 = f32[4] parameter(0)\n";
  for (int i = 1; i <= 400; ++i) {
    absl::StrAppend(&text, "v", i, " = f32[4] negate(v", i - 1,
                    "), metadata={op_name=\"jit(step)/net/", i <= 220 ? "encoder" : "decoder",
                    "/layer", i / 10, "/neg\"}\n");
  }
  const Picture picture(EntryOf(text + "}"));
  ASSERT_EQ(picture.sections().size(), 2);
  EXPECT_EQ(picture.sections()[0].title, "encoder/layer1 to layer18");
  EXPECT_EQ(picture.sections()[1].title, "decoder/layer22 to layer38");

  EXPECT_EQ(picture.MainOps(0, 1), "400 negate");
}

TEST(FoldTest, NamesSectionsOfSeveralLayersByTheFirstAndTheLast) {
  std::string text = "ENTRY main {\n v0 = f32[4] parameter(0)\n";
  for (int i = 0; i < 400; ++i) {
    absl::StrAppend(&text, "v", i + 1, " = negate(v", i, "), metadata={op_name=\"jit(f)/layers/",
                    i / 50, "/neg\"}\n");
  }
  const Picture picture(EntryOf(text + "}"));
  EXPECT_EQ(picture.Title(1, 1), "layers 4 to 7");
  EXPECT_EQ(picture.Title(0, 1), "layers 0 to 7");
}

TEST(FoldTest, UntanglesAScheduleThatInterleavesItsChains) {
  std::string text = "HloModule m, is_scheduled=true\nENTRY main {\n";
  for (int step = 0; step < 3; ++step) {
    for (int chain = 0; chain < 200; ++chain) {
      absl::StrAppend(&text, "v", step, ".", chain, " = f32[4] ",
                      step == 0 ? "iota(), iota_dimension=0\n"
                                : absl::StrCat("negate(v", step - 1, ".", chain, ")\n"));
    }
  }
  const Picture picture(EntryOf(text + "}"));
  ASSERT_EQ(picture.sections().size(), 3);
  EXPECT_EQ(picture.SectionOf(RefOf(picture.subject(), "v0.7")),
            picture.SectionOf(RefOf(picture.subject(), "v2.7")));
}

constexpr char kDiamond[] = R"(ENTRY main {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  left = f32[] negate(a)
  right = f32[] add(a, b)
  aside = f32[] sine(right)
  join = f32[] add(left, right)
  far1 = f32[] negate(join)
  far2 = f32[] negate(far1)
  far3 = f32[] negate(far2)
  ROOT far4 = f32[] negate(far3)
})";

SectionStack Focused(Focus::Kind kind, const std::vector<std::string>& anchors) {
  Subject subject = EntryOf(kDiamond);
  subject.focus = Focus{kind};
  for (const std::string& name : anchors) subject.focus->anchors.push_back(RefOf(subject, name));
  return LaidOut(subject);
}

TEST(FocusTest, KeepsWhatItIsAskedFor) {
  EXPECT_THAT(BoxNames(Focused(Focus::Kind::kDependencies, {"aside"})),
              ElementsAre("a", "b", "right", "aside"));
  EXPECT_THAT(BoxNames(Focused(Focus::Kind::kDependents, {"far2"})),
              ElementsAre("far2", "far3", "far4"));
  EXPECT_THAT(BoxNames(Focused(Focus::Kind::kPaths, {"join", "a"})),
              ElementsAre("a", "left", "right", "join"));
}

TEST(FocusTest, ANeighbourhoodEndsInStubsAndGrowsByAnchors) {
  const SectionStack stack = Focused(Focus::Kind::kNeighbourhood, {"far4"});
  EXPECT_THAT(BoxNames(stack), ElementsAre("far1", "far2", "far3", "far4"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "far1")), ElementsAre("↑ join"));
  const SectionStack grown = Focused(Focus::Kind::kNeighbourhood, {"far4", "join"});
  EXPECT_THAT(BoxNames(grown), IsSupersetOf({"left", "right", "join", "far4"}));
  EXPECT_THAT(BoxNames(grown), Not(Contains("a")));
}

TEST(LabelTest, ElidesTheMiddleByCharacters) {
  EXPECT_EQ(Elide("short", 5), "short");
  EXPECT_EQ(Elide("convolution.1234", 9), "conv…1234");
  EXPECT_EQ(Elide("ääääöööö", 5), "ää…öö");
  EXPECT_EQ(Elide("a\nb\xFF\xE2\x80", 20), "a\uFFFDb\uFFFD\uFFFD\uFFFD");
}

TEST(LabelTest, KeepsShapesShort) {
  EXPECT_EQ(BriefShape(ShapeOf("f32[2,3]{1,0}")), "f32[2,3]");
  EXPECT_EQ(BriefShape(ShapeOf("f32[2,3]{0,1}")), "f32[2,3]{0,1}");
  EXPECT_EQ(BriefShape(Shape::Tuple(std::vector(700, ShapeOf("f32[128]")))),
            "(f32[128], f32[128], +698 more)");
}

TEST(LabelTest, ShowsOnlyTheElementThatChanges) {
  const Shape wide = ShapeOf("(s32[], (f32[4], f32[4]), f32[4,4], f32[])");
  const ShapeChangeText change =
      DescribeShapeChange(wide, wide.WithSubshape({1, 1}, ShapeOf("bf16[8]")));
  EXPECT_EQ(change.before, "(…, 1: (…, 1: f32[4]), …)");
  EXPECT_EQ(change.after, "(…, 1: (…, 1: bf16[8]), …)");
  EXPECT_EQ(DescribeShapeChange(ShapeOf("f32[2,3]{0,1}"), ShapeOf("f32[2,3]{1,0}")).after,
            "f32[2,3]{1,0}");
}

TEST(LabelTest, ShowsTheElementsThatATupleGainsOrLoses) {
  const Shape wide = ShapeOf("(s32[], f32[4], f32[5], f32[6], f32[7], pred[])");
  const ShapeChangeText change =
      DescribeShapeChange(wide, ShapeOf("(s32[], f32[4], f32[7], pred[])"));
  EXPECT_EQ(change.before, "(…, 2: f32[5], +1 more, …)");
  EXPECT_EQ(change.after, "(4 elements)");
  EXPECT_EQ(DescribeShapeChange(ShapeOf("(s32[], f32[4], f32[4])"),
                                ShapeOf("(s32[], f32[4], f32[4], f32[4])"))
                .after,
            "(s32[], f32[4], f32[4], f32[4])");
}

TEST(LabelTest, AReducerIsAWord) {
  const auto module = Parse(R"(
    larger {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      ROOT m = f32[] maximum(a, b)
    }
    ENTRY main {
      x = f32[4] parameter(0)
      least = f32[] constant(-inf)
      ROOT peak = f32[] reduce(x, least), dimensions={0}, to_apply=larger
    })");
  const Label label = LabelOf(*module->entry()->root());
  EXPECT_EQ(label.detail, "max");
  EXPECT_EQ(label.name, "ROOT peak");
  EXPECT_TRUE(label.enterable);
}

}  // namespace
}  // namespace hloscope
