#include <string>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "core/passes/examples.h"
#include "core/picture/layout/arrange.h"
#include "core/picture/styled_box.h"
#include "tests/picture/pictures.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

std::vector<SectionStack> RandomStacks() {
  std::vector<SectionStack> stacks;
  for (uint32_t seed = 0; seed < 6; ++seed)
    stacks.push_back(LaidOut(EntryOf(RandomModule(seed, 10 + 20 * seed))));
  stacks.push_back(LaidOut(EntryOf(RandomModule(6, 900))));
  stacks.push_back(LaidOut(DiffOf(RandomModule(7, 60), "dce")));
  stacks.push_back(LaidOut(DiffOf(RandomModule(8, 500), "cse")));
  stacks.push_back(LaidOut(DiffOf(RandomModule(9, 200), "tuple-simplifier")));
  Subject focused = EntryOf(RandomModule(10, 400));
  focused.focus = Focus{.anchors = {RefOf(focused, "v200")}};
  stacks.push_back(LaidOut(focused));
  return stacks;
}

void ForEachRandomSection(
    absl::FunctionRef<void(const SectionStack&, int32_t, const SectionLayout&)> check) {
  static const std::vector<SectionStack> stacks = RandomStacks();
  for (size_t i = 0; i < stacks.size(); ++i) {
    ASSERT_GT(stacks[i].section_count(), 0);
    for (int32_t section = 0; section < stacks[i].section_count(); ++section) {
      SCOPED_TRACE(absl::StrCat("stack ", i, ", section ", section));
      check(stacks[i], section, *stacks[i].layout(section));
    }
  }
}

TEST(LayoutTest, NoBoxesOverlap) {
  ForEachRandomSection([](const SectionStack& stack, int32_t section, const SectionLayout& layout) {
    if (section > 0) {
      ASSERT_GT(stack.frame(section).y, stack.frame(section - 1).bottom());
    }
    for (size_t a = 0; a < layout.boxes.size(); ++a) {
      ASSERT_TRUE(Rect::At({}, layout.size).Contains(layout.boxes[a].rect));
      for (size_t b = 0; b < a; ++b) {
        if (!(layout.boxes[a].sides & layout.boxes[b].sides)) continue;
        ASSERT_FALSE(layout.boxes[a].rect.Grown(8).Intersects(layout.boxes[b].rect));
      }
    }
  });
}

TEST(LayoutTest, EdgesRunFromTailToHeadAndThroughNoBox) {
  ForEachRandomSection([](const SectionStack&, int32_t, const SectionLayout& layout) {
    for (const Edge& edge : layout.edges) {
      const Rect& tail = layout.boxes[edge.tail].rect;
      ASSERT_EQ(edge.route.front().x, tail.middle().x);
      ASSERT_GE(edge.route.front().y, tail.bottom());
      ASSERT_TRUE(layout.boxes[edge.head].rect.Contains(edge.route.back()));
      for (size_t i = 1; i < edge.route.size(); ++i) {
        const Rect swept = Rect::At(edge.route[i - 1], {}).United(Rect::At(edge.route[i], {}));
        ASSERT_TRUE(absl::c_none_of(layout.boxes, [&](const Box& box) {
          return box.sides & edge.sides && box.rect.Intersects(swept);
        }));
      }
    }
  });
}

TEST(LayoutTest, EveryOperandIsAnEdgeAChipOrAStub) {
  ForEachRandomSection([](const SectionStack& stack, int32_t, const SectionLayout& layout) {
    const Graph& graph = stack.picture().graph();
    for (const Box& box : layout.boxes) {
      for (const Side side : kSides) {
        if (!(box.sides & SidesOf(side))) continue;
        const HloInstruction* user = graph[box.vertex].on(side);
        for (int64_t i = 0; user != nullptr && i < user->operand_count(); ++i) {
          const int32_t operand = graph.Find({user->operand(i)->id(), side});
          const auto edges = absl::c_count_if(layout.edges, [&](const Edge& edge) {
            return &layout.boxes[edge.head] == &box && layout.boxes[edge.tail].vertex == operand &&
                   (edge.data_sides & SidesOf(side));
          });
          const auto chips = absl::c_count_if(box.chips, [&](const Chip& chip) {
            return chip.sides & SidesOf(side) && chip.operand >= 0 &&
                   (chip.followers.empty() ? chip.operand == i && chip.vertex == operand
                                           : chip.StandsFor(operand));
          });
          // One that is read twice may also be among those that a chip counts.
          const auto reads = absl::c_count(user->operands(), user->operand(i));
          ASSERT_GE(edges + chips, 1) << "operand " << i << " of " << user->Ref();
          ASSERT_LE(edges + chips, reads) << "operand " << i << " of " << user->Ref();
        }
      }
    }
  });
}

TEST(LayoutTest, ARunOfATuplesElementsIsOneChipWhereEachCanBeFound) {
  std::string shape = "f32[]";
  std::string reads;
  std::string operands;
  for (int i = 0; i < 20; ++i) {
    if (i > 0) shape += ", f32[]";
    absl::StrAppend(&reads, "e", i, " = get-tuple-element(state), index=", i, "\n");
    absl::StrAppend(&operands, i > 0 ? ", " : "", i == 17 ? "flipped" : absl::StrCat("e", i));
  }
  const Subject subject =
      EntryOf(absl::StrCat("body { state = (", shape, ") parameter(0)\n", reads,
                           "flipped = negate(e17)\n ROOT next = tuple(", operands, ") }"));
  const SectionStack stack = LaidOut(subject);
  EXPECT_THAT(ChipTexts(BoxOf(stack, "next")),
              testing::ElementsAre("0–16: state[0–16]", "18: state[18]", "19: state[19]"));

  const Marks marks;
  const TextMeasurer measure = EstimateTextWidth;
  const DrawOptions options = {Palette::Light(), marks, measure};
  const Graph& graph = stack.picture().graph();
  const std::optional<Rect> rect =
      Locate(stack, options, graph.Find(RefOf(subject, "e9")), Side::kAfter);
  EXPECT_EQ(HitTest(stack, options, rect.value().middle()).value().vertex,
            graph.Find(RefOf(subject, "e0")));
}

TEST(LayoutTest, ChipsStayOnTheirCardAndClearOfEachOther) {
  const Marks marks;
  const TextMeasurer measure = EstimateTextWidth;
  ForEachRandomSection([&](const SectionStack& stack, int32_t, const SectionLayout& layout) {
    for (const Box& box : layout.boxes) {
      const StyledBox styled(box, stack.picture().graph()[box.vertex],
                             {Palette::Light(), marks, measure, kBothSides});
      ASSERT_TRUE(box.rect.Contains(styled.card));
      std::vector<Rect> placed;
      styled.ForEachChip([&](const Chip&, const Rect& rect) {
        EXPECT_TRUE(styled.card.Contains(rect));
        EXPECT_TRUE(
            absl::c_none_of(placed, [&](const Rect& other) { return other.Intersects(rect); }));
        placed.push_back(rect);
      });
    }
  });
}

TEST(LayoutTest, EveryInstructionCanBeFoundAndPointedAt) {
  const Marks marks;
  const TextMeasurer measure = EstimateTextWidth;
  ForEachRandomSection([&](const SectionStack& stack, int32_t section, const SectionLayout&) {
    const Picture& picture = stack.picture();
    if (section > 0 || picture.subject().focus) return;
    for (int32_t vertex = 0; vertex < picture.graph().size(); ++vertex) {
      for (const Side side : kSides) {
        if (picture.graph()[vertex].on(side) == nullptr) continue;
        const DrawOptions options = {Palette::Light(), marks, measure, SidesOf(side)};
        const std::optional<Rect> rect = Locate(stack, options, vertex, side);
        ASSERT_TRUE(rect) << picture.graph()[vertex].any().Ref();
        const std::optional<Hit> hit = HitTest(stack, options, rect->corner() + Point{8, 8});
        ASSERT_TRUE(hit);
        const Location& location = picture.location(vertex, side);
        if (hit->vertex == (picture.form(vertex) == Form::kBox ? vertex : location.chip)) continue;
        const Box& box = BoxOf(stack, picture.graph()[location.box].any().name());
        ASSERT_TRUE(absl::c_any_of(box.chips, [&](const Chip& chip) {
          return chip.vertex == hit->vertex && chip.StandsFor(location.chip);
        }));
      }
    }
  });
}

std::string Chain(int length, absl::string_view ending) {
  std::string text = "ENTRY main {\n  v0 = f32[4] iota(), iota_dimension=0\n";
  for (int i = 1; i <= length; ++i)
    absl::StrAppend(&text, "  v", i, " = f32[4] negate(v", i - 1, ")\n");
  return absl::StrCat(text, ending, "\n}");
}

// v0 to v99 meet in %all. With `twin`, v70 is a copy of v69.
std::string Crowd(bool twin) {
  std::string text = "ENTRY main {\n";
  std::string operands;
  for (int i = 0; i < 100; ++i) {
    absl::StrAppend(&text, "v", i, " = f32[", twin && i == 70 ? i : i + 1,
                    "] iota(), iota_dimension=0\n");
    absl::StrAppend(&operands, i > 0 ? ", v" : "v", i);
  }
  return absl::StrCat(text, "ROOT all = tuple(", operands, ") }");
}

TEST(LayoutTest, ACrowdOfOperandsIsCountedUnlessItIsInFocus) {
  Subject subject = EntryOf(Crowd(/*twin=*/false));
  const std::vector<std::string> chips = ChipTexts(BoxOf(LaidOut(subject), "all"));
  EXPECT_EQ(chips.size(), 9);
  EXPECT_EQ(chips.back(), "↑ 92 more operands");
  subject.focus = Focus{.anchors = {RefOf(subject, "all")}};
  EXPECT_EQ(ChipTexts(BoxOf(LaidOut(subject), "all")).size(), 100);
}

TEST(LayoutTest, AnOperandThatChangesStandsOutOfItsCrowd) {
  EXPECT_THAT(ChipTexts(BoxOf(LaidOut(DiffOf(Crowd(/*twin=*/true), "cse")), "all")),
              testing::IsSupersetOf({"70: ↑ v70", "70: ↑ v69", "↑ 91 more operands"}));
}

TEST(LayoutTest, SidesThatShareLittleAreLaidOutAloneUnlessOverlaid) {
  Subject subject = DiffOf(FindExample("inlining")->text, "call-inliner");
  const SectionStack apart = LaidOut(subject);
  subject.is_overlaid = true;
  const SectionStack shared = LaidOut(subject);
  EXPECT_NE(BoxOf(apart, "x").sides, kBothSides);
  EXPECT_EQ(BoxOf(shared, "x").sides, kBothSides);
  EXPECT_LT(apart.bounds().width, shared.bounds().width);
}

TEST(LayoutTest, AnEdgeBetweenSectionsIsAStubAtBothEnds) {
  const SectionStack stack = LaidOut(EntryOf(Chain(398, "ROOT sum = f32[4] add(v398, v0)")));
  ASSERT_EQ(stack.section_count(), 2);
  EXPECT_THAT(ChipTexts(BoxOf(stack, "v0")), ElementsAre("↓ sum"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "sum")), ElementsAre("1: ↑ v0"));
  EXPECT_THAT(ChipTexts(BoxOf(stack, "v200")), ElementsAre("↑ v199"));
}

TEST(LayoutTest, OnlyTheLongestEdgesGiveWayToTheBudget) {
  // Spans of 249, 240, 231 and 2 ranks: one too many of the long ones.
  const SectionStack stack =
      LaidOut(EntryOf(Chain(250, "ROOT all = tuple(v250, v1, v10, v19, v248)")));
  static_assert(240 + 231 + 2 <= kMaxWaypoints && 249 + 240 + 231 > kMaxWaypoints);
  EXPECT_THAT(ChipTexts(BoxOf(stack, "all")), ElementsAre("1: ↑ v1"));
}

TEST(LayoutTest, DisconnectedPiecesWrapIntoRows) {
  std::string text = "ENTRY main {\n";
  for (int i = 0; i < 100; ++i) {
    absl::StrAppend(&text, "a", i, " = f32[4] iota(), iota_dimension=0\nb", i, " = f32[4] negate(a",
                    i, ")\n");
  }
  const SectionStack stack = LaidOut(EntryOf(text + "}"));
  EXPECT_LT(stack.bounds().width, 1600);
  EXPECT_EQ(BoxOf(stack, "a0").rect.y, BoxOf(stack, "a1").rect.y);
  EXPECT_GT(BoxOf(stack, "a99").rect.y, BoxOf(stack, "b0").rect.y);
}

TEST(LayoutTest, RepeatedSectionsAreLaidOutOnce) {
  SectionStack stack(std::make_shared<const Picture>(EntryOf(Chain(3999, ""))));
  LayoutWorker worker;
  Must(stack.Complete([](absl::string_view, Font) { return 50.0; }, worker));
  EXPECT_EQ(stack.section_count(), 20);
  EXPECT_EQ(worker.request_count(), 2);  // Ranks, and places.
}

TEST(LayoutTest, NumbersOperandsWhereTheirOrderMatters) {
  const SectionStack stack = LaidOut(EntryOf(R"(ENTRY main {
    a = f32[4] parameter(0)
    b = f32[4] parameter(1)
    difference = f32[4] subtract(b, a)
    sum = f32[4] add(difference, a)
    ROOT square = f32[4] multiply(sum, sum), control-predecessors={b}
  })"));
  std::vector<std::string> edges;
  const std::vector<std::string> names = BoxNames(stack);
  for (const Edge& edge : stack.layout(0)->edges) {
    edges.push_back(absl::StrCat(names[edge.tail], ">", names[edge.head], ":",
                                 edge.data_sides == kNoSide ? "control" : edge.operands[1]));
  }
  EXPECT_THAT(edges, ElementsAre("b>difference:0", "a>difference:1", "difference>sum:", "a>sum:",
                                 "sum>square:0,1", "b>square:control"));
}

TEST(LayoutTest, DrawsACycleWithAStub) {
  const std::shared_ptr<HloModule> module = Parse(Chain(3, ""));
  module->Mutable(module->FindInstruction("v1")).SetOperand(0, module->FindInstruction("v3"));
  const SectionStack stack = LaidOut(Subject::Of(module, module->entry()->id()));
  EXPECT_EQ(BoxNames(stack).size(), 4);
  EXPECT_EQ(stack.layout(0)->edges.size(), 2);
  EXPECT_THAT(ChipTexts(BoxOf(stack, "v2")), ElementsAre("↑ v1"));
}

constexpr char kCalls[] = R"(
  inner {
    p = f32[4] parameter(0)
    ROOT n = f32[4] negate(p)
  }
  outer {
    q = f32[4] parameter(0)
    ROOT fused = f32[4] fusion(q), kind=kLoop, calls=inner
  }
  ENTRY main {
    x = f32[4] parameter(0)
    first = f32[4] call(x), to_apply=outer
    ROOT second = f32[4] call(first), to_apply=outer
  })";

TEST(LayoutTest, AnOpenedCallHoldsItsComputation) {
  Subject subject = EntryOf(kCalls);
  EXPECT_THAT(BoxNames(LaidOut(subject)), Not(Contains("q")));
  subject.opened = {RefOf(subject, "first"), RefOf(subject, "fused")};
  const SectionStack stack = LaidOut(subject);
  EXPECT_TRUE(BoxOf(stack, "first").rect.Contains(BoxOf(stack, "fused").rect));
  EXPECT_TRUE(BoxOf(stack, "fused").rect.Contains(BoxOf(stack, "n").rect));
  EXPECT_FALSE(BoxOf(stack, "first").rect.Intersects(BoxOf(stack, "second").rect));
  EXPECT_EQ(stack.layout(0)->edges.size(), 4);
}

TEST(LayoutTest, ASharedComputationOpensOnce) {
  Subject subject = EntryOf(kCalls);
  subject.opened = {RefOf(subject, "first"), RefOf(subject, "second")};
  EXPECT_THAT(BoxNames(LaidOut(subject)), ElementsAre("x", "first", "second", "q", "fused"));
}

}  // namespace
}  // namespace hloscope
