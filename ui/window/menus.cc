#include "ui/window/menus.h"

#include <functional>
#include <utility>
#include <vector>

#include <QActionGroup>
#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QMenuBar>
#include <QTextDocumentFragment>
#include <QTextEdit>

#include "core/picture/graph.h"
#include "ui/document/settings.h"
#include "ui/text.h"
#include "ui/window/dialogs.h"
#include "ui/window/xla/xla_dialogs.h"

namespace hloscope {
namespace {

// Text that is only shown does not claim Ctrl+C for itself, as a field does.
QString SelectedTextIn(const QWidget* widget) {
  if (const auto* label = qobject_cast<const QLabel*>(widget)) return label->selectedText();
  const auto* text = qobject_cast<const QTextEdit*>(widget);
  return text != nullptr ? text->textCursor().selection().toPlainText() : QString();
}

// Builds the menus, and then keeps their actions enabled only while they would do something.
class Menus final : public QObject {
 public:
  Menus(MainWindow& window, const WindowParts& parts)
      : QObject(window.menuBar()), window_(window), w_(window.workspace()), parts_(parts) {
    AddFile(NewMenu(tr("&File")));
    AddEdit(NewMenu(tr("&Edit")));
    AddView(NewMenu(tr("&View")));
    AddPasses(NewMenu(tr("&Passes")));
    AddRun(NewMenu(tr("&Run")));
    AddXla(NewMenu(tr("&XLA")));
    AddGo(NewMenu(tr("&Go")));
    AddHelp(NewMenu(tr("&Help")));
    AddContextMenu();
    w_.notifier.Listen(this,
                       Change::kMap | Change::kTimeline | Change::kProposal | Change::kPlace |
                           Change::kReview | Change::kRun,
                       [this] { Refresh(); });
    connect(parts.graph, &GraphPane::focusChanged, this, &Menus::Refresh);
    Refresh();
  }

 private:
  using Condition = std::function<bool()>;

  QMenu* NewMenu(const QString& title) { return window_.menuBar()->addMenu(title); }

  // `keys` may be several, as "Ctrl+F; /".
  QAction* Add(QMenu* menu, const char* name, const QString& text, const char* keys,
               std::function<void()> act, Condition condition = {}) {
    QAction* action = menu->addAction(text, this, std::move(act));
    action->setObjectName(Q(name));
    if (*keys != '\0') action->setShortcuts(QKeySequence::listFromString(Q(keys)));
    if (condition) conditions_.emplace_back(action, std::move(condition));
    return action;
  }

  std::function<void()> Dialog(void (*open)(MainWindow&)) {
    return [this, open] { open(window_); };
  }

  // Lists and fields need these keys for themselves.
  void OnlyOnCanvas(QAction* action) {
    action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    parts_.graph->addAction(action);
  }

  void AddToggle(QMenu* menu, const QString& text, const char* keys, bool on,
                 const std::function<void(bool)>& set) {
    QAction* action = Add(menu, "", text, keys, [] {});
    action->setCheckable(true);
    action->setChecked(on);
    connect(action, &QAction::toggled, this, set);
  }

  void AddPanelToggle(QMenu* menu, const QString& text, const char* keys, QWidget* panel,
                      const char* setting) {
    const bool shown = SavedArrangement(setting) != "yes";
    if (!shown) panel->hide();
    AddToggle(menu, text, keys, shown, [panel, setting](bool on) {
      panel->setVisible(on);
      SaveArrangement(setting, on ? "no" : "yes");
    });
  }

  void AddChoice(QMenu* menu, const QString& title, const QStringList& texts, int chosen,
                 const std::function<void(int)>& choose) {
    QMenu* submenu = menu->addMenu(title);
    auto* group = new QActionGroup(submenu);
    for (int index = 0; index < texts.size(); ++index) {
      QAction* action =
          group->addAction(Add(submenu, "", texts[index], "", [=] { choose(index); }));
      action->setCheckable(true);
      action->setChecked(index == chosen);
    }
  }

  void Refresh() {
    for (const auto& [action, condition] : conditions_) action->setEnabled(condition());
  }

  const HloInstruction* selection() const { return w_.navigator.selection(); }

  void AddFile(QMenu* menu) {
    Add(menu, "new-window", tr("&New Window"), "Ctrl+N", [] { MainWindow::Spawn()->Welcome(); });
    Add(menu, "open", tr("&Open…"), "Ctrl+O", Dialog(AskToOpen));
    Add(menu, "open-clipboard", tr("Open the &Clipboard"), "Ctrl+V",
        [this] { window_.OpenClipboard(); });
    Add(menu, "open-folder", tr("Open &Dump Folder…"), "Ctrl+Shift+O", Dialog(AskToOpenFolder));
    Add(menu, "open-profile", tr("Open Pro&file…"), "", Dialog(AskToOpenProfile), is_open_);
    QMenu* recent = menu->addMenu(tr("Open &Recent"));
    connect(menu, &QMenu::aboutToShow, this, [this, recent] {
      recent->clear();
      for (const QString& path : RecentFiles()) {
        recent->addAction(QString(path).replace(u'&', Q("&&")), this,
                          [this, path] { window_.Open({path}); });
      }
      recent->setEnabled(!recent->isEmpty());
    });
    Add(
        menu, "reload", tr("Re&load"), "Ctrl+R", [this] { window_.Reload(); },
        [this] { return !w_.document.paths().isEmpty(); });
    menu->addSeparator();
    Add(menu, "save", tr("&Save Stage As…"), "Ctrl+S", Dialog(AskToSave), is_open_);
    Add(menu, "save-timeline", tr("Save &Timeline…"), "Ctrl+Shift+S", Dialog(AskToSaveTimeline),
        is_open_);
    Add(menu, "export-report", tr("Export Re&port…"), "", Dialog(AskToExportReport), has_diff_);
    Add(menu, "export-steps", tr("Export Steps…"), "", Dialog(AskToExportSteps), [this] {
      const StagePtr preview = w_.document.preview();
      return w_.document.shape_change() || (preview && !preview->passes().empty());
    });
    Add(menu, "extract", tr("E&xtract Selection As…"), "", Dialog(AskToExtract), has_selection_);
    Add(
        menu, "export", tr("&Export Picture…"), "Ctrl+E",
        [this] {
          w_.map.is_shown() ? AskToExportMap(window_, parts_.map->view())
                            : AskToExportPicture(window_, parts_.graph->canvas());
        },
        is_open_);
    menu->addSeparator();
    Add(menu, "close", tr("&Close Window"), "Ctrl+W", [this] { window_.close(); });
    Add(menu, "quit", tr("&Quit"), "Ctrl+Q", &QApplication::closeAllWindows);
  }

  void AddEdit(QMenu* menu) {
    QAction* undo = w_.document.undo_stack().createUndoAction(menu, tr("&Undo"));
    QAction* redo = w_.document.undo_stack().createRedoAction(menu, tr("&Redo"));
    undo->setShortcut(Q("Ctrl+Z"));
    redo->setShortcuts(QKeySequence::listFromString(Q("Ctrl+Shift+Z; Ctrl+Y")));
    menu->addActions({undo, redo});
    menu->addSeparator();
    Add(menu, "copy", tr("&Copy Text"), "Ctrl+C", [this] {
      const QString focused = SelectedTextIn(QApplication::focusWidget());
      const QString text = focused.isEmpty() ? parts_.bottom->text().SelectedText() : focused;
      if (!text.isEmpty()) QApplication::clipboard()->setText(text);
    });
    Add(
        menu, "copy-name", tr("Copy &Name"), "Ctrl+Shift+C",
        [this] { QApplication::clipboard()->setText(Q(selection()->Ref())); }, has_selection_);
    menu->addSeparator();
    Add(menu, "find", tr("&Search"), "Ctrl+F; /", [this] {
      parts_.search->setFocus();
      parts_.search->selectAll();
    });
    Add(menu, "next-hit", tr("Next Result"), "F3", [this] { w_.finder.GoToHit(+1); });
    Add(menu, "previous-hit", tr("Previous Result"), "Shift+F3", [this] { w_.finder.GoToHit(-1); });
  }

  void AddView(QMenu* menu) {
    GraphPane* graph = parts_.graph;
    GraphView* canvas = &graph->canvas();
    Add(
        menu, "toggle-map", tr("&Map or Graph"), "M", [this] { w_.map.Show(!w_.map.is_shown()); },
        is_open_);
    const auto on_picture = [this, canvas](auto act) {
      return [this, canvas, act] { w_.map.is_shown() ? act(parts_.map->view()) : act(*canvas); };
    };
    Add(menu, "fit", tr("&Fit"), "F", on_picture([](auto& view) { view.Fit(); }));
    Add(menu, "zoom-in", tr("Zoom &In"),
        "Ctrl++; Ctrl+=", on_picture([](auto& view) { view.ZoomIn(); }));
    Add(menu, "zoom-out", tr("Zoom &Out"), "Ctrl+-",
        on_picture([](auto& view) { view.ZoomOut(); }));
    Add(menu, "zoom-reset", tr("&Actual Size"), "Ctrl+0",
        on_picture([](auto& view) { view.ResetZoom(); }));
    menu->addSeparator();
    focus_menu_ = menu->addMenu(tr("Fo&cus"));
    const auto add_focus = [&](const char* name, const QString& text, const char* keys,
                               Focus::Kind kind) {
      Add(focus_menu_, name, text, keys, [graph, kind] { graph->SetFocus(kind); }, has_selection_);
    };
    add_focus("focus-near", tr("&Neighbourhood"), "O", Focus::Kind::kNeighbourhood);
    add_focus("focus-up", tr("What It &Depends On"), "U", Focus::Kind::kDependencies);
    add_focus("focus-down", tr("What Depends on &It"), "D", Focus::Kind::kDependents);
    add_focus("focus-paths", tr("&Paths from the Previous Selection"), "P", Focus::Kind::kPaths);
    Add(
        focus_menu_, "unfocus", tr("&Everything"), "A", [graph] { graph->SetFocus({}); },
        [graph] { return graph->is_focused(); });
    QStringList colours = {tr("&Category")};
    for (const MetricInfo& info : AllMetrics()) colours << Capitalized(info.title);
    AddChoice(menu, tr("Colour &By"), colours, 0, [graph](int index) {
      graph->SetHeat(index > 0 ? std::optional(AllMetrics()[index - 1].kind) : std::nullopt);
    });
    AddToggle(menu, tr("O&verlay Before and After"), "V", false, [canvas](bool on) {
      canvas->SetDiffStyle(on ? GraphView::DiffStyle::kOverlaid
                              : GraphView::DiffStyle::kSideBySide);
    });
    QMenu* comparing = menu->addMenu(tr("When Comparing &Stages"));
    for (const auto& [text, option] :
         {std::pair(tr("Ignore &Layouts"), &DiffOptions::ignore_layouts),
          {tr("Ignore &Shapes"), &DiffOptions::ignore_shapes},
          {tr("Compare &Metadata"), &DiffOptions::compare_metadata}}) {
      AddToggle(comparing, text, "", false, [this, member = option](bool on) {
        DiffOptions options = w_.document.diff_options();
        options.*member = on;
        w_.document.SetDiffOptions(options);
      });
    }
    AddToggle(menu, tr("&Legend"), "L", false, [canvas](bool on) { canvas->SetLegendVisible(on); });
    menu->addSeparator();
    AddPanelToggle(menu, tr("Left Panel"), "Ctrl+1", parts_.left, "left_hidden");
    AddPanelToggle(menu, tr("Bottom Panel"), "Ctrl+2", parts_.bottom, "bottom_hidden");
    AddPanelToggle(menu, tr("Inspector"), "Ctrl+3", parts_.right, "right_hidden");
    AddChoice(menu, tr("&Theme"), {tr("Follow the &System"), tr("&Light"), tr("&Dark")},
              static_cast<int>(SavedTheme()), [](int index) {
                SaveTheme(static_cast<ThemeChoice>(index));
                ApplyTheme(SavedTheme());
              });
  }

  void AddPasses(QMenu* menu) {
    Add(
        menu, "apply", tr("&Apply"), "Ctrl+Return; Ctrl+Enter", [this] { w_.document.Apply(); },
        [this] { return w_.document.CanApply(); });
    Add(menu, "discard", tr("&Discard"), "Esc", [this] { Escape(); });
    Add(
        menu, "find-fault", tr("&Find the Rewrite at Fault"), "", [this] { w_.review.FindFault(); },
        [this] { return w_.review.can_find_fault(); });
    Add(
        menu, "copy-command", tr("&Copy as a Command"), "",
        [this] {
          const QString command = Q(OptCommand(*w_.document.view().stage));
          QApplication::clipboard()->setText(command);
          emit w_.activity.succeeded(tr("Copied: %1").arg(command));
        },
        [this] { return is_open_() && !OptCommand(*w_.document.view().stage).empty(); });
    menu->addSeparator();
    Add(
        menu, "edit", tr("&Edit or Paste Text…"), "Ctrl+T", [this] { window_.ShowTextEditor(); },
        is_open_);
    Add(menu, "command", tr("Preview a Co&mmand…"), "Ctrl+Shift+B", Dialog(AskForCommand),
        is_open_);
    Add(
        menu, "command-again", tr("Run the Command A&gain"), "Ctrl+B",
        [this] {
          SavedCommand().isEmpty() ? AskForCommand(window_)
                                   : w_.document.PreviewCommand(SavedCommand());
        },
        is_open_);
    menu->addSeparator();
    QMenu* group = nullptr;
    for (const Pass& pass : PassRegistry::Builtin().passes()) {
      if (group == nullptr || group->title() != Q(pass.group)) group = menu->addMenu(Q(pass.group));
      Add(group, "", Q(pass.name), "", [this, &pass] { w_.document.PreviewPasses({pass.name}); });
    }
  }

  // Backs out of one thing at a time.
  void Escape() {
    if (parts_.search->hasFocus()) {
      parts_.search->clear();
    } else if (parts_.graph->is_focused()) {
      parts_.graph->SetFocus({});
    } else if (is_open_()) {
      w_.Discard();
    }
    w_.map.is_shown() ? parts_.map->setFocus() : parts_.graph->setFocus();
  }

  void AddRun(QMenu* menu) {
    Add(menu, "run", tr("&Run"), "F5", [this] { w_.runner.Run(); }, is_open_);
    Add(
        menu, "run-again", tr("Run with the &Next Seed"), "Shift+F5",
        [this] { w_.runner.Run({.seed = w_.runner.inputs().seed.value_or(0) + 1}); }, is_open_);
    Add(menu, "run-files", tr("Run on .npy &Files…"), "", Dialog(AskForInputs), is_open_);
    Add(
        menu, "find-nan", tr("Find First NaN or &Infinity"), "F6", [this] { w_.runner.FindNan(); },
        is_open_);
    Add(
        menu, "bisect", tr("&Bisect the Timeline"), "F7",
        [this] { w_.bisector.Bisect(w_.runner.inputs()); },
        [this] { return w_.document.timeline().size() > 1 || w_.document.timeline().folder(); });
    Add(menu, "save-reproducer", tr("Save a Re&producer…"), "", Dialog(AskToSaveReproducer),
        [this] { return w_.review.verdict() && w_.review.verdict()->witness; });
    Add(
        menu, "clear-run", tr("&Hide Values"), "", [this] { w_.runner.Clear(); },
        [this] { return w_.runner.summary() != nullptr; });
    menu->addSeparator();
    Add(menu, "cancel-work", tr("&Cancel What Is Running"), "Ctrl+.",
        [this] { w_.activity.CancelShown(); });
    Add(menu, "limits", tr("&Limits…"), "", Dialog(AskForLimits));
  }

  void AddXla(QMenu* menu) {
    Add(menu, "compile", tr("&Compile with XLA…"), "F8", Dialog(AskToCompile), is_open_);
    Add(menu, "list-xla-passes", tr("&List XLA's Passes"), "", [this] { w_.xla.ListPasses(); });
    Add(
        menu, "xla-counterpart", tr("Compare the Preview with &XLA's"), "",
        [this] { w_.xla.CompareWithOurs(); }, [this] { return w_.xla.can_compare(); });
    Add(menu, "confirm", tr("Con&firm with XLA"), "", [this] { w_.ConfirmWithXla(); }, is_open_);
    Add(menu, "compare-dumps", tr("Compare with Another &Dump…"), "", Dialog(AskToCompareFolder),
        [this] { return w_.document.timeline().folder() != nullptr; });
    menu->addSeparator();
    Add(menu, "python", tr("Choose the &Python…"), "", Dialog(AskForPython));
  }

  void AddGo(QMenu* menu) {
    Navigator* go = &w_.navigator;
    Add(
        menu, "back", tr("&Back"), "Alt+Left", [go] { go->Back(); },
        [go] { return go->can_go_back(); });
    Add(
        menu, "forward", tr("&Forward"), "Alt+Right", [go] { go->Forward(); },
        [go] { return go->can_go_forward(); });
    menu->addSeparator();
    OnlyOnCanvas(Add(
        menu, "enter", tr("&Enter Called Computation"), "Return",
        [go] { go->Enter(go->selection()); },
        [this] { return has_selection_() && !selection()->callees().empty(); }));
    Add(
        menu, "open-in-place", tr("Open or Close in &Place"), "X",
        [this] { parts_.graph->canvas().ToggleOpened(w_.document.view().RefTo(selection())); },
        [this] { return has_selection_() && !w_.map.is_shown() && CanOpenInPlace(*selection()); });
    Add(
        menu, "leave", tr("&Leave Computation"), "Backspace", [go] { go->Leave(); },
        [go] { return !go->path().empty(); });
    OnlyOnCanvas(Add(menu, "operand", tr("&Operand"), "Up", [go] { go->GoToOperand(); }));
    OnlyOnCanvas(Add(menu, "user", tr("&User"), "Down", [go] { go->GoToUser(); }));
    OnlyOnCanvas(Add(menu, "next-sibling", tr("Next Operand or User"), "Right",
                     [go] { go->GoSideways(+1); }));
    OnlyOnCanvas(Add(menu, "previous-sibling", tr("Previous Operand or User"), "Left",
                     [go] { go->GoSideways(-1); }));
    Add(menu, "root", tr("&Root"), "R", [go] { go->GoTo(go->computation()->root()); }, is_open_);
    menu->addSeparator();
    Add(menu, "next", tr("&Next Step, Rewrite or Stage"), "N", [this] { w_.Step(+1); }, is_open_);
    Add(
        menu, "previous", tr("&Previous Step, Rewrite or Stage"), "B", [this] { w_.Step(-1); },
        is_open_);
    const Condition has_plan = [this] { return w_.document.view().steps != nullptr; };
    Add(
        menu, "first-step", tr("First Step"), "Shift+B", [this] { w_.stepper.GoToStep(0); },
        has_plan);
    Add(
        menu, "last-step", tr("Last Step"), "Shift+N",
        [this] { w_.stepper.GoToStep(w_.stepper.step_count() - 1); }, has_plan);
    Add(
        menu, "play-steps", tr("Pla&y or Pause Steps"), "K",
        [this] { w_.stepper.SetPlaying(!w_.stepper.playing()); }, has_plan);
    Add(
        menu, "history", tr("&History of the Instruction"), "H",
        [this] { w_.history.TraceSelection(); }, [this] { return w_.history.can_trace(); });
    Add(
        menu, "next-change", tr("Next Place or Change"), "]", [this] { w_.GoToChange(+1); },
        has_diff_);
    Add(
        menu, "previous-change", tr("Previous Place or Change"), "[", [this] { w_.GoToChange(-1); },
        has_diff_);
  }

  void AddHelp(QMenu* menu) {
    Add(menu, "examples", tr("&Examples…"), "F1", [this] { window_.ShowGallery(); });
    Add(menu, "about", tr("&About hloscope"), "", Dialog(ShowAbout));
  }

  void AddContextMenu() {
    auto* menu = new QMenu(parts_.graph);
    for (const char* name :
         {"enter", "open-in-place", "leave", "copy", "history", "copy-name", "extract", "fit"}) {
      menu->addAction(window_.findChild<QAction*>(Q(name)));
    }
    menu->addMenu(focus_menu_);
    connect(&parts_.graph->canvas(), &GraphView::contextMenuRequested, this,
            [this, menu](std::optional<InstructionRef> ref, QPoint position) {
              if (ref) w_.navigator.Select(w_.document.view().Find(*ref));
              menu->popup(position);
            });
  }

  MainWindow& window_;
  Workspace& w_;
  WindowParts parts_;
  QMenu* focus_menu_ = nullptr;
  std::vector<std::pair<QAction*, Condition>> conditions_;
  const Condition is_open_ = [this] { return !w_.document.view().empty(); };
  const Condition has_diff_ = [this] { return w_.document.view().diff != nullptr; };
  const Condition has_selection_ = [this] { return selection() != nullptr; };
};

}  // namespace

void AddMenus(MainWindow& window, const WindowParts& parts) { new Menus(window, parts); }

}  // namespace hloscope
