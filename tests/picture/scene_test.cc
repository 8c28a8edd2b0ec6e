#include "core/picture/scene.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "core/picture/dot.h"
#include "core/picture/svg.h"
#include "tests/picture/pictures.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Notes what is written on each instruction's card, and where its first word is.
class Recorder final : public Surface {
 public:
  struct Card {
    Point place;
    std::vector<std::string> words;
  };

  Recorder(const SectionStack& stack, Sides sides, const Marks& marks = {},
           std::optional<Rect> visible = {}, double zoom = 1) {
    const TextMeasurer measure = EstimateTextWidth;
    DrawSections(stack,
                 {.palette = Palette::Light(),
                  .marks = marks,
                  .measure = measure,
                  .sides = sides,
                  .zoom = zoom},
                 visible.value_or(stack.bounds()), {}, *this);
  }

  void SetOrigin(Point origin) override { origin_ = origin; }
  void DrawRect(const Rect&, double, Color, const Stroke&) override {}
  void DrawLine(absl::Span<const Point>, const Stroke&) override {}
  void DrawCurve(absl::Span<const Point>, const Stroke& stroke) override {
    curves.push_back(stroke);
  }
  void FillPolygon(absl::Span<const Point>, Color) override {}
  void DrawText(Point baseline, absl::string_view text, const TextStyle&) override {
    if (current_ == nullptr) return;
    if (current_->words.empty()) current_->place = origin_ + baseline;
    current_->words.emplace_back(text);
  }
  void BeginInstruction(const HloInstruction& instruction) override {
    current_ = &cards[instruction.name()];
  }
  void EndInstruction() override { current_ = nullptr; }

  std::map<std::string, Card> cards;
  std::vector<Stroke> curves;

 private:
  Point origin_;
  Card* current_ = nullptr;
};

TEST(SceneTest, NodesKeepTheirPlacesAcrossADiff) {
  const Subject subject = DiffOf(RandomModule(1, 500), "dce");
  const SectionStack stack = LaidOut(subject);
  const Recorder before(stack, kBeforeSide);
  const Recorder after(stack, kAfterSide);
  ASSERT_GT(after.cards.size(), 100);
  EXPECT_EQ(before.cards.size() - after.cards.size(), subject.diff->counts.removed);
  for (const auto& [name, card] : after.cards)
    EXPECT_EQ(before.cards.at(name).place, card.place) << name;
}

TEST(SceneTest, AStepOnlyRestyles) {
  Subject subject = EntryOf(R"(ENTRY main {
    x = f32[4] parameter(0)
    ROOT y = f32[4] negate(x)
  })");
  const Shape wanted = ShapeOf("bf16[8]");
  subject.pinned = {{RefOf(subject, "x"), wanted}, {RefOf(subject, "y"), wanted}};
  const SectionStack stack = LaidOut(subject);
  const Recorder plain(stack, kAfterSide);
  const Recorder stepped(
      stack, kAfterSide,
      {.steps = {{RefOf(subject, "x"), {StepState::kDone, wanted}},
                 {RefOf(subject, "y"), {StepState::kBlocked, {}, RefOf(subject, "x").id}}}});
  EXPECT_THAT(plain.cards.at("x").words, ElementsAre("parameter", "0", "x", "f32[4]"));
  EXPECT_THAT(stepped.cards.at("x").words, ElementsAre("parameter", "0", "x", "f32[4]", "bf16[8]"));
  EXPECT_EQ(plain.cards.at("y").place, stepped.cards.at("y").place);
  EXPECT_EQ(plain.curves.at(0).color, Palette::Light().edge);
  EXPECT_EQ(stepped.curves.at(0).color, Palette::Light().red.ink);
}

TEST(SceneTest, DrawsOnlyWhatIsVisibleAndLessOfItFromAfar) {
  const SectionStack stack = LaidOut(EntryOf(RandomModule(2, 600)));
  const Rect window =
      BoxOf(stack, "result").rect.Moved(stack.frame(stack.section_count() - 1).corner());
  const auto words = [&](double zoom) {
    const Recorder recorder(stack, kAfterSide, {}, window, zoom);
    EXPECT_EQ(recorder.cards.size(), 1);
    return recorder.cards.at("result").words.size();
  };
  EXPECT_GT(words(1), 3);
  EXPECT_EQ(words(kOpcodeZoom), 1);
  EXPECT_EQ(words(kOpcodeZoom / 2), 0);
}

Subject Hostile() {
  const std::shared_ptr<HloModule> module = Parse(R"(ENTRY main {
    x = f32[4] parameter(0), metadata={op_name="</title><script>alert(1)</script>\001\377"}
    ROOT y = f32[4] custom-call(x), custom_call_target="<b>&lt;"
  })");
  module->Mutable(module->FindInstruction("x")).set_name("\"];\\N<a>\\");
  return Subject::Of(module, module->entry()->id());
}

TEST(SvgTest, HostileTextStaysText) {
  LayoutWorker worker;
  const std::string svg = Must(RenderSvg(Hostile(), worker));
  EXPECT_THAT(svg, HasSubstr("&lt;/title&gt;&lt;script&gt;alert(1)&lt;/script&gt;\uFFFD\uFFFD"));
  EXPECT_THAT(svg, HasSubstr(">&lt;b&gt;&amp;lt;</text>"));
  for (const char* markup : {"<script", "<a>", "<b>", "\001", "\377"})
    EXPECT_THAT(svg, Not(HasSubstr(markup)));
}

TEST(SvgTest, ADiffIsSideBySide) {
  LayoutWorker worker;
  const std::string svg = Must(RenderSvg(DiffOf(RandomModule(3, 20), "dce"), worker));
  EXPECT_THAT(svg, HasSubstr(">BEFORE<"));
  EXPECT_THAT(svg, HasSubstr(">AFTER<"));
}

TEST(DotTest, HostileTextStaysText) {
  const std::string dot = WriteDot(Picture(Hostile()));
  EXPECT_THAT(dot, HasSubstr(R"("%\"];\\N<a>\\\l")"));
  EXPECT_THAT(dot, HasSubstr("custom-call <b>&amp;lt;"));
  EXPECT_THAT(dot, HasSubstr("n0 -> n1;"));
}

}  // namespace
}  // namespace hloscope
