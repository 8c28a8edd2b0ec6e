#include "ui/canvas/graph_view.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <QApplication>
#include <QHelpEvent>
#include <QImage>
#include <QTest>
#include <QToolTip>
#include <QWheelEvent>
#include <QXmlStreamReader>
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "core/passes/pipeline.h"
#include "tests/support/hlo.h"
#include "ui/canvas/painter_surface.h"
#include "ui/canvas/panes.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kSmall[] = R"(
  helper {
    p = f32[4] parameter(0)
    ROOT inside = f32[4] sine(p)
  }
  ENTRY main {
    x = f32[4] parameter(0), metadata={op_name="<img src=x>&"}
    ones = f32[4] constant({1, 1, 1, 1})
    sum = f32[4] add(x, ones)
    dead = f32[4] negate(x)
    ROOT called = f32[4] call(sum), to_apply=helper
  })";

// Ten sections, and an edge from the first node to the last.
std::string LongChain() {
  std::string text = "ENTRY main {\n  v0 = f32[4] iota(), iota_dimension=0\n";
  for (int i = 1; i < 1999; ++i)
    absl::StrAppend(&text, "  v", i, " = f32[4] negate(v", i - 1, ")\n");
  return text + "  ROOT last = f32[4] add(v1998, v0)\n}";
}

// The layout workers that this process has started.
std::vector<pid_t> OwnWorkers() {
  std::vector<pid_t> workers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    pid_t process = 0;
    pid_t parent = 0;
    std::string name;
    char state = 0;
    std::ifstream(entry.path() / "stat") >> process >> name >> state >> parent;
    if (parent == getpid() && name == "(hloscope-layout)") workers.push_back(process);
  }
  return workers;
}

class GraphViewTest : public testing::Test {
 protected:
  GraphViewTest() {
    view_.resize(900, 640);
    view_.show();
    QObject::connect(
        &view_, &GraphView::selected, [this](std::optional<InstructionRef> instruction) {
          events_.push_back(instruction ? "selected " + module_->Find(instruction->id)->name()
                                        : "cleared");
        });
    QObject::connect(&view_, &GraphView::activated, [this](InstructionRef instruction) {
      events_.push_back("activated " + module_->Find(instruction.id)->name());
    });
  }

  void Open(absl::string_view text) {
    module_ = Parse(text);
    view_.Show(Subject::Of(module_, module_->entry()->id()));
    Wait();
  }
  void Wait() {
    ASSERT_TRUE(QTest::qWaitFor([&] { return view_.IsDrawn(); }, 30'000));
  }
  InstructionRef Ref(absl::string_view name, Side side = Side::kAfter) const {
    return {module_->FindInstruction(name)->id(), side};
  }
  QPoint At(absl::string_view name, Side side = Side::kAfter) const {
    return view_.PositionOf(Ref(name, side)).value();
  }
  bool Sees(absl::string_view name) const {
    const std::optional<QPoint> position = view_.PositionOf(Ref(name));
    return position && view_.rect().contains(*position);
  }
  void Click(QPoint position) {
    QTest::mouseClick(&view_, Qt::LeftButton, {}, position);
    Wait();
  }
  void Wheel(QPoint position, int notches, Qt::KeyboardModifiers modifiers = {}) {
    QWheelEvent event(position, view_.mapToGlobal(position), {}, {0, 120 * notches}, Qt::NoButton,
                      modifiers, Qt::NoScrollPhase, /*inverted=*/false);
    QApplication::sendEvent(&view_, &event);
  }
  absl::StatusOr<std::string> Export(const char* name) {
    return ExportPicture(view_.ToExport(Q(name)), {});
  }

  GraphView view_;
  std::shared_ptr<const HloModule> module_;
  std::vector<std::string> events_;
};

TEST_F(GraphViewTest, OpensASmallGraphWhole) {
  Open(kSmall);

  EXPECT_EQ(view_.camera().zoom, 1);
  EXPECT_NEAR(At("x").y() + At("called").y(), view_.height(), 30);
  EXPECT_TRUE(Sees("x") && Sees("called"));
}

TEST_F(GraphViewTest, ClicksSelectNodesAndChips) {
  Open(kSmall);
  Click(At("sum"));
  Click(At("ones"));
  Click({5, 5});
  EXPECT_THAT(events_, ElementsAre("selected sum", "selected ones", "cleared"));
}

TEST_F(GraphViewTest, OnlyACallerIsActivated) {
  Open(kSmall);
  QTest::mouseDClick(&view_, Qt::LeftButton, {}, At("sum"));
  QTest::mouseDClick(&view_, Qt::LeftButton, {}, At("called"));
  view_.SetSelection(Ref("called"));
  QTest::keyClick(&view_, Qt::Key_Return);
  std::erase_if(events_, [](const std::string& event) { return event.starts_with("selected"); });
  EXPECT_THAT(events_, ElementsAre("activated called", "activated called"));
}

TEST_F(GraphViewTest, DraggingPansAndSelectsNothing) {
  Open(kSmall);
  const QPoint start = At("sum");
  const QPoint end = start + QPoint(40, 25);
  QTest::mousePress(&view_, Qt::LeftButton, {}, start);
  QMouseEvent move(QEvent::MouseMove, end, view_.mapToGlobal(end), Qt::NoButton, Qt::LeftButton,
                   {});
  QApplication::sendEvent(&view_, &move);
  QTest::mouseRelease(&view_, Qt::LeftButton, {}, end);
  EXPECT_EQ(At("sum"), end);
  EXPECT_THAT(events_, ElementsAre());
}

TEST_F(GraphViewTest, ZoomsAtThePointer) {
  Open(kSmall);
  const QPoint pointer = At("x");
  Wheel(pointer, 2, Qt::ControlModifier);
  EXPECT_GT(view_.camera().zoom, 1.5);
  EXPECT_LE((At("x") - pointer).manhattanLength(), 2);
}

TEST_F(GraphViewTest, LaysOutOnDemandAndRevealsOnlyAsFarAsNeeded) {
  Open(LongChain());
  EXPECT_FALSE(view_.PositionOf(Ref("v1500")));
  view_.Reveal(Ref("v1500"));
  Wait();
  ASSERT_TRUE(Sees("v1500"));
  const QPoint before = At("v1500");
  view_.Reveal(Ref("v1501"));
  Wait();
  EXPECT_EQ(At("v1500"), before);
  view_.Reveal(Ref("v0"));
  Wait();
  EXPECT_LT(At("v0").y(), view_.height() * 2 / 5);
}

TEST_F(GraphViewTest, TheViewHoldsStillWhileASectionAboveArrives) {
  Open(LongChain());
  view_.Reveal(Ref("v1030"));
  Wait();
  ASSERT_FALSE(view_.PositionOf(Ref("v999")));
  Wheel({10, 10}, 26);
  const QPoint before = At("v1000");
  ASSERT_TRUE(QTest::qWaitFor([&] { return view_.PositionOf(Ref("v999")).has_value(); }, 30'000));
  EXPECT_EQ(At("v1000"), before);
}

TEST_F(GraphViewTest, AStubLeadsToItsOtherEndAndTheCameraLeadsBack) {
  Open(LongChain());
  const GraphView::Camera camera = view_.camera();
  const QPoint start = At("v0");
  Click(start + QPoint(-55, 37));
  EXPECT_THAT(events_, ElementsAre("selected last"));
  EXPECT_TRUE(Sees("last"));
  view_.RestoreCamera(camera);
  Wait();
  EXPECT_EQ(At("v0"), start);
}

TEST_F(GraphViewTest, ACardLeadsIntoItsSectionAndTheStripAnywhere) {
  Open(LongChain());
  view_.Fit();
  Wait();
  Click({450, 560});
  EXPECT_GT(view_.camera().zoom, 0.7);
  EXPECT_GE(view_.camera().section, 7);
  Click({view_.width() - 11, view_.height() * 35 / 100});
  EXPECT_EQ(view_.camera().section, 3);
  EXPECT_THAT(events_, ElementsAre());
}

TEST_F(GraphViewTest, ANewLayoutKeepsTheSelectionWhereItWas) {
  Open(LongChain());
  view_.SetSelection(Ref("v3"));
  const QPoint before = At("v3");
  Subject subject = view_.subject();
  for (const char* name : {"v1", "v2"}) subject.values[Ref(name)] = "1, 2, 3, 4";
  view_.Show(subject);
  Wait();
  EXPECT_EQ(At("v3"), before);
}

TEST_F(GraphViewTest, ANeighbourhoodGrowsToWhatIsRevealed) {
  Open(LongChain());
  Subject subject = view_.subject();
  subject.focus = Focus{.anchors = {Ref("v900")}};
  view_.Show(subject);
  Wait();
  EXPECT_TRUE(Sees("v897") && Sees("v903"));
  EXPECT_FALSE(view_.PositionOf(Ref("v904")));
  view_.Reveal(Ref("v904"));
  Wait();
  EXPECT_TRUE(Sees("v904"));
  EXPECT_TRUE(view_.PositionOf(Ref("v905")));
}

TEST_F(GraphViewTest, ACallOpensAndClosesInPlace) {
  Open(kSmall);
  view_.ToggleOpened(Ref("called"));
  Wait();
  Click(At("inside"));
  EXPECT_THAT(events_, ElementsAre("selected inside"));
  view_.ToggleOpened(Ref("called"));
  Wait();
  EXPECT_FALSE(view_.PositionOf(Ref("inside")));
}

TEST_F(GraphViewTest, ADiffHasEachNodeInTheSamePlaceOnBothSides) {
  module_ = Parse(kSmall);
  PipelineResult result = Must(RunPipeline(*module_, {"dce"}, {}));
  const auto diff = std::make_shared<const ModuleDiff>(DiffById(module_, std::move(result.module)));
  view_.Show(Subject::Of(diff, diff->Of(module_->entry())));
  Wait();
  const QPoint pane(view_.width() / 2, 0);
  EXPECT_EQ(At("sum", Side::kBefore) + pane, At("sum"));
  const QPoint removed = At("dead", Side::kBefore);
  EXPECT_EQ(view_.grab().toImage().pixelColor(removed + QPoint(20, 22)),
            ToQt(Palette::Light().red.fill));
  Click(removed);
  Click(removed + pane);
  EXPECT_THAT(events_, ElementsAre("selected dead", "cleared"));
  view_.SetDiffStyle(GraphView::DiffStyle::kOverlaid);
  Wait();
  EXPECT_EQ(At("sum", Side::kBefore), At("sum"));
}

TEST_F(GraphViewTest, TheSidesOfAWideDiffAreOneAboveTheOther) {
  module_ = Parse(R"(ENTRY main {
    x = f32[] parameter(0)
    a = abs(x)  b = sine(x)  c = cosine(x)  d = tanh(x)  dead = negate(x)
    ROOT all = tuple(a, b, c, d)
  })");
  PipelineResult result = Must(RunPipeline(*module_, {"dce"}, {}));
  const auto diff = std::make_shared<const ModuleDiff>(DiffById(module_, std::move(result.module)));
  view_.Show(Subject::Of(diff, diff->Of(module_->entry())));
  Wait();
  for (const char* name : {"a", "b", "c", "d"}) {
    EXPECT_TRUE(Sees(name)) << name;
    EXPECT_LT(At(name, Side::kBefore).y(), view_.height() / 2);
    EXPECT_GT(At(name).y(), view_.height() / 2);
  }
  Click(At("dead", Side::kBefore));
  EXPECT_THAT(events_, ElementsAre("selected dead"));
}

TEST(PanesTest, HeadersAndTheRailCoverNoPane) {
  for (const bool is_stacked : {false, true}) {
    const Panes panes = {{901, 641}, 2, is_stacked, /*has_headers=*/true, /*rail_width=*/80};
    for (const int pane : {0, 1}) {
      const Rect inside = panes.Area(pane).Grown(-1);
      EXPECT_TRUE(Rect::At({}, panes.widget).Contains(inside));
      for (const Rect& other :
           {panes.Header(0), panes.Header(1), panes.Rail(), panes.Area(1 - pane)})
        EXPECT_FALSE(inside.Intersects(other));
    }
  }
}

TEST_F(GraphViewTest, TheThumbnailLeadsThroughItsSection) {
  Open(LongChain());
  view_.grab();  // It is placed as it is drawn.
  Click({view_.width() - 50, 255});
  EXPECT_TRUE(Sees("v191"));
  EXPECT_THAT(events_, ElementsAre());
}

TEST_F(GraphViewTest, OutlivesItsLayoutWorker) {
  Open(LongChain());
  const std::vector<pid_t> workers = OwnWorkers();
  ASSERT_FALSE(workers.empty());
  for (const pid_t worker : workers) kill(worker, SIGKILL);
  Open(kSmall);
  EXPECT_TRUE(Sees("called"));
}

TEST_F(GraphViewTest, FollowsTheDarkTheme) {
  Open(kSmall);
  ApplyTheme(ThemeChoice::kDark);
  EXPECT_EQ(view_.grab().toImage().pixelColor(3, 3), ToQt(Palette::Dark().background));
  ApplyTheme(ThemeChoice::kLight);
}

TEST_F(GraphViewTest, ATooltipShowsMarkupAsText) {
  Open(kSmall);
  QHelpEvent event(QEvent::ToolTip, At("x"), view_.mapToGlobal(At("x")));
  QApplication::sendEvent(&view_, &event);
  EXPECT_THAT(QToolTip::text().toStdString(), HasSubstr("&lt;img src=x&gt;&amp;"));
  QToolTip::hideText();
}

TEST_F(GraphViewTest, ExportsEachFormat) {
  Open(kSmall);
  const auto exported = [&](const char* name) {
    return QByteArray::fromStdString(Must(Export(name)));
  };
  EXPECT_GT(QImage::fromData(exported("a.png")).width(), 600);
  EXPECT_TRUE(exported("a.pdf").startsWith("%PDF"));
  EXPECT_TRUE(exported("a.dot").startsWith("digraph"));
  QXmlStreamReader svg(exported("a.svg"));
  svg.readNextStartElement();
  EXPECT_THAT(svg.readElementText(QXmlStreamReader::IncludeChildElements).toStdString(),
              HasSubstr("<img src=x>&"));
  EXPECT_FALSE(svg.hasError());
  EXPECT_THAT(Export("a.gif"), FailsWith("does not end in"));
}

TEST_F(GraphViewTest, RefusesAPngThatCouldNotBeRead) {
  Open(LongChain());
  EXPECT_THAT(Export("a.png"), FailsWith("too large for a PNG"));
}

}  // namespace
}  // namespace hloscope
