// Clicks and types at random. HLOSCOPE_UI_SEEDS=FIRST,COUNT tries other seeds than the usual.

#include <numeric>
#include <random>
#include <vector>

#include <QAbstractScrollArea>
#include <QPointer>
#include <QSettings>
#include <QTabBar>
#include <QTest>
#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "tests/support/hlo.h"
#include "tests/support/toy_model.h"
#include "tests/ui/window_test.h"
#include "ui/panels/gallery.h"
#include "ui/text.h"
#include "ui/widgets/table.h"

namespace hloscope {
namespace {

constexpr int kMovesPerSeed = 150;

std::vector<int> Seeds() {
  const QStringList range = qEnvironmentVariable("HLOSCOPE_UI_SEEDS", Q("0,8")).split(u',');
  std::vector<int> seeds(range.back().toInt());
  std::iota(seeds.begin(), seeds.end(), range.front().toInt());
  return seeds;
}

class RandomUseTest : public WindowTest, public testing::WithParamInterface<int> {
 protected:
  RandomUseTest() {
    // What asks for a file, runs a program, or opens or closes a window does nothing here.
    const QStringList unsafe = {Q("command-again"), Q("new-window"), Q("close"), Q("quit"),
                                Q("about")};
    for (QAction* action : window_.findChildren<QAction*>()) {
      const bool asks = action->text().endsWith(Q("…")) && action->objectName() != Q("edit");
      const auto* menu = qobject_cast<QMenu*>(action->parent());
      const bool is_theme = menu != nullptr && menu->title() == Q("&Theme");
      if (asks || is_theme || unsafe.contains(action->objectName())) {
        QObject::disconnect(action, &QAction::triggered, nullptr, nullptr);
      } else if (action->menu() == nullptr && !action->isSeparator()) {
        actions_.push_back(action);
      }
    }
    Notifier& notifier = window_.workspace().notifier;
    notifier.Listen(&window_, ~Changes(), [this] { CheckTheParts(); });
    notifier.ShuffleListeners(GetParam());
  }
  ~RandomUseTest() override { QSettings().clear(); }

  int Below(size_t count) { return static_cast<int>(random_() % count); }
  template <typename List>
  auto OneOf(const List& list) {
    return list[Below(std::size(list))];
  }

  void OpenSomething() {
    const std::vector<Example>& examples = Examples();
    const auto text = [&] { return std::string(examples[Below(examples.size())].text); };
    const std::string loops = Must(ReadFile("resources/examples/nested_loops.hlo"));
    if (GetParam() % 4 == 3) {
      window_.Open({Write("toy.hlo", ToyModelText({.layers = 34, .has_scopes = Below(2) == 0}))});
    } else if (GetParam() % 3 == 0) {
      window_.OpenExample(examples[Below(examples.size())]);
    } else if (GetParam() % 3 == 1) {
      window_.Open({Write("a.hlo", Below(2) ? text() : loops), Write("b.hlo", loops)});
    } else {
      Write("dump/module_0001.f.before_optimizations.txt", text());
      Write("dump/module_0001.f.0000.p.after_a.before_b.txt", loops);
      Write("dump/module_0001.f.0001.p.after_b.before_c.txt", "HloModule f\nENTRY ma");
      Write("dump/module_0001.f.0002.p.after_c.before_d.txt",
            "ENTRY main { x = f32[2] parameter(0)\n y = f32[3] negate(x) }");
      Write("dump/module_0001.f.cpu_after_optimizations.txt", loops);
      Write("dump/module_0002.g.before_optimizations.txt", text());
      window_.Open({folder_.filePath(Q("dump"))});
    }
    Settle();
  }

  // Null if none can be used.
  template <typename Widget>
  Widget* Any() {
    QList<Widget*> widgets = window_.findChildren<Widget*>();
    widgets.removeIf([](const QWidget* each) { return !each->isVisible() || !each->isEnabled(); });
    return widgets.isEmpty() ? nullptr : OneOf(widgets);
  }

  void ClickOn(QWidget* widget, std::optional<QPoint> position = {}) {
    if (widget == nullptr || widget->rect().isEmpty()) return;
    // Short lists have their rows at the top.
    const int height = Below(2) ? std::min(widget->height(), 130) : widget->height();
    if (!position) position = QPoint(Below(widget->width()), Below(height));
    const QPointer<QWidget> alive = widget;
    QTest::mouseClick(widget, Qt::LeftButton, Below(8) == 0 ? Qt::ControlModifier : Qt::NoModifier,
                      *position);
    if (alive != nullptr && alive->isVisible() && Below(6) == 0)
      QTest::mouseDClick(widget, Qt::LeftButton, {}, *position);
  }

  void ClickOnANode() {
    if (auto& map = Find<MapView>("map"); map.isVisible()) {
      if (map.layout().cards.empty()) return;
      const MapCard card = OneOf(map.layout().cards);
      return ClickOn(&map,
                     ToQt(map.ToPane((Below(2) ? card.toggle() : card.next()).middle())).toPoint());
    }
    const HloComputation* computation = window_.workspace().navigator.computation();
    auto& canvas = Find<GraphView>("canvas");
    const Op node =
        OneOf(Instructions(computation->instructions().begin(), computation->instructions().end()));
    ClickOn(&canvas, canvas.PositionOf(window_.workspace().document.view().RefTo(node)));
  }

  void TypeInto(QLineEdit* field) {
    constexpr const char* kTexts[] = {"bf16[8]", "f32[4]", "s64[]", "bf16[4,4]", "(s32[])", "{0,1}",
                                      "op:",     "x",      "/(",    "1",         "2",       ""};
    if (field == nullptr) return;
    const QPointer<QWidget> alive = field;
    field->setFocus();
    field->selectAll();
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, Q(OneOf(kTexts)));
    if (alive != nullptr && Below(3) > 0) QTest::keyClick(field, Qt::Key_Return);
  }

  void PressAKey(QWidget* widget) {
    constexpr Qt::Key kKeys[] = {Qt::Key_N,      Qt::Key_N,    Qt::Key_B,         Qt::Key_Up,
                                 Qt::Key_Down,   Qt::Key_Down, Qt::Key_Return,    Qt::Key_Tab,
                                 Qt::Key_Escape, Qt::Key_End,  Qt::Key_Backspace, Qt::Key_Left,
                                 Qt::Key_F5};
    if (widget != nullptr) QTest::keyClick(widget, OneOf(kKeys));
  }

  void Move() {
    delete window_.findChild<Gallery*>();
    if (QWidget* popup = QApplication::activePopupWidget()) {
      if (Below(3) == 0) return static_cast<void>(popup->close());
      if (Below(4) > 0) return PressAKey(popup->focusWidget() ? popup->focusWidget() : popup);
    }
    switch (Below(12)) {
      case 0:
        return ClickOn(Any<QAbstractButton>());
      case 1:
        if (QTabBar* bar = Any<QTabBar>()) ClickOn(bar, bar->tabRect(Below(bar->count())).center());
        return;
      case 2:
      case 3:
      case 4:
        if (auto* area = Any<QAbstractScrollArea>()) ClickOn(area->viewport());
        return;
      case 5:
        return ClickOnANode();
      case 6:
        return TypeInto(Any<QLineEdit>());
      case 7:
        return Below(2) ? ClickOn(Any<QComboBox>()) : PressAKey(Any<QComboBox>());
      case 8:
        return PressAKey(window_.focusWidget());
      case 9:
        return Below(2) ? Find<QAction>("apply").trigger() : PressAKey(window_.focusWidget());
      default:
        return OneOf(actions_)->trigger();
    }
  }

  // Runs among the listeners, wherever it was shuffled to.
  void CheckTheParts() {
    const Workspace& w = window_.workspace();
    const View& view = w.document.view();
    if (view.empty()) return;
    EXPECT_EQ(w.navigator.view().stage, view.stage);
    EXPECT_EQ(w.navigator.view().diff, view.diff);
    EXPECT_EQ(w.finder.stage(), view.stage);
    EXPECT_EQ(w.loops.stage(), w.document.current());
    EXPECT_TRUE(w.facts.get() == nullptr || w.facts.get()->stage == view.stage);
    const ShapeChangePtr change = w.document.shape_change();
    EXPECT_EQ(w.stepper.step_count(), change ? change->plan.steps.size() : 0);
    const Op selection = w.navigator.selection();
    EXPECT_TRUE(selection == nullptr || view.Find(view.RefTo(selection)) == selection);
    // Whether or not their panels have heard yet.
    for (const RowList* list : window_.findChildren<RowList*>()) {
      if (list->count() > 0) list->RowAt(list->count() - 1);
    }
    for (const RecordTable* table : window_.findChildren<RecordTable*>()) {
      table->model()->index(table->model()->rowCount() - 1, 0).data();
    }
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
  std::vector<QAction*> actions_;
};

TEST_P(RandomUseTest, LeavesTheWindowWhole) {
  OpenSomething();
  Workspace& workspace = window_.workspace();
  for (int move = 0; move < kMovesPerSeed && !HasFailure(); ++move) {
    SCOPED_TRACE(absl::StrCat("move ", move));
    Move();
    // The next move comes at once, or while jobs run, or after them.
    if (Below(5) > 0) QCoreApplication::processEvents();
    if (Below(2) == 0) {
      QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
      ASSERT_TRUE(QTest::qWaitFor([&] { return workspace.activity.label().isEmpty(); }, 120'000));
    }
    const View& view = workspace.document.view();
    EXPECT_EQ(Find<QWidget>("banner").isVisible(), view.diff != nullptr || view.steps != nullptr);
    EXPECT_EQ(Find<QAction>("apply").isEnabled(), workspace.document.CanApply());
    EXPECT_EQ(Find<RowList>("slots").count(), workspace.loops.loop_slots().size());
    EXPECT_EQ(Find<RowList>("steps").count(), workspace.stepper.step_count());
    EXPECT_EQ(Find<RowList>("rewrites").count(), workspace.review.rewrite_count());
    EXPECT_EQ(window_.isWindowModified(), workspace.document.HasUnsavedStages());
  }
  if (QWidget* popup = QApplication::activePopupWidget()) popup->close();
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomUseTest, testing::ValuesIn(Seeds()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace hloscope
