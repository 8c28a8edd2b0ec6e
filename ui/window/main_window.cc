#include "ui/window/main_window.h"

#include <utility>

#include <QClipboard>
#include <QCloseEvent>
#include <QFileInfo>
#include <QGuiApplication>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QStackedWidget>
#include <QTabBar>

#include "ui/document/settings.h"
#include "ui/panels/banner.h"
#include "ui/panels/breadcrumb.h"
#include "ui/panels/gallery.h"
#include "ui/panels/inspector.h"
#include "ui/panels/loop_panel.h"
#include "ui/panels/outline_panel.h"
#include "ui/panels/pass_panel.h"
#include "ui/panels/timeline_panel.h"
#include "ui/text.h"
#include "ui/window/menus.h"
#include "ui/window/status_bar.h"

namespace hloscope {
namespace {

constexpr char kFirstExample[] = "attention";
constexpr char kGeometry[] = "window";
// Up to this size the verdict and the counts in the lists come at once, and are worth waiting for.
constexpr int64_t kSmallModule = 1000;

QStringList LocalFiles(const QMimeData& data) {
  QStringList paths;
  for (const QUrl& url : data.urls()) {
    if (url.isLocalFile()) paths << url.toLocalFile();
  }
  return paths;
}

}  // namespace

MainWindow::MainWindow(std::unique_ptr<Workspace> workspace)
    : owned_(std::move(workspace)),
      parts_{.search = NewField(tr("Search: name, op:dot, shape:f32[8, src:model.py"), "search"),
             .left = NewLeftSide(),
             .graph = new GraphPane(workspace_),
             .map = new MapPane(workspace_),
             .bottom = new BottomPanel(workspace_),
             .right = new Inspector(workspace_,
                                    {[this] { ShowGallery(); },
                                     [this](const Example& example) { OpenExample(example); }})} {
  AddMenus(*this, parts_);
  setStatusBar(NewStatusBar(workspace_));
  setCentralWidget(new QWidget);
  QVBoxLayout* column = NewColumn(centralWidget());
  column->addWidget(NewTopBar());
  column->addWidget(notice_);
  column->addWidget(NewSplitter(Qt::Horizontal, "columns", {parts_.left, NewMiddle(), parts_.right},
                                {270, 868, 300}, 1),
                    1);
  setAcceptDrops(true);
  resize(1440, 900);
  restoreGeometry(SavedArrangement(kGeometry));
  parts_.graph->setFocus();

  workspace_.notifier.Listen(this, Change::kTimeline | Change::kSaved, [this](Changes changes) {
    if (changes & Change::kOpened) NoteOpened();
    ShowTitle();
  });
  connect(&workspace_.activity, &Activity::failed, notice_, &NoticeBar::ShowError);
  connect(&workspace_.activity, &Activity::noticed, this,
          [this](const QString& message) { notice_->Show(message); });
  connect(&workspace_.activity, &Activity::succeeded, notice_, &NoticeBar::HideError);
  workspace_.notifier.Listen(this, Change::kView | Change::kRunFinished,
                             [this] { notice_->HideError(); });
  connect(parts_.graph, &GraphPane::focusChanged, notice_, &NoticeBar::HideError);
  connect(&workspace_.activity, &Activity::bisected, this, [this](const QString& message) {
    notice_->Show(message, tr("Confirm with XLA"), [this] { workspace_.ConfirmWithXla(); });
  });
  const auto offer_reload = [this](const QString& path) {
    watcher_.addPath(path);  // A file that was replaced, not rewritten, is no longer watched.
    notice_->Show(tr("%1 has changed on disk.").arg(QFileInfo(path).fileName()), tr("Reload"),
                  [this] { Reload(); });
  };
  connect(&watcher_, &QFileSystemWatcher::fileChanged, this, offer_reload);
  connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, offer_reload);
  ShowTitle();
}

// The widgets refer to the workspace, so they go first.
MainWindow::~MainWindow() {
  delete editor_;
  delete centralWidget();
  delete statusBar();
  delete menuBar();
}

MainWindow* MainWindow::Spawn() {
  auto* window = new MainWindow;
  window->setAttribute(Qt::WA_DeleteOnClose);
  window->show();
  return window;
}

QWidget* MainWindow::NewTopBar() {
  const auto button = [this](const QString& text, const char* action, const char* role = "") {
    return NewButton(text, findChild<QAction*>(Q(action)), role);
  };
  QLineEdit* search = parts_.search;
  search->setClearButtonEnabled(true);
  search->setMaximumWidth(408);
  search->setToolTip(
      PlainTooltip(tr("name   /expression/   op:   shape:   scope:   src:   attr:")));
  connect(search, &QLineEdit::textChanged, &workspace_.finder, &Finder::SetQuery);
  workspace_.notifier.Listen(search, Change::kSearch, [this, search] {
    if (search->text().trimmed() != workspace_.finder.query())
      search->setText(workspace_.finder.query());
  });
  connect(search, &QLineEdit::returnPressed, this, [this] { workspace_.finder.GoToHit(+1); });

  QFrame* bar = NewFrame("top");
  QHBoxLayout* row = NewRow(bar, {12, 5, 12, 9}, 4);
  row->addWidget(button(tr("Open"), "open"));
  row->addSpacing(4);
  row->addWidget(button(Q("←"), "back", "arrow"));
  row->addWidget(button(Q("→"), "forward", "arrow"));
  row->addSpacing(7);
  row->addWidget(new Breadcrumb(workspace_), 2);
  row->addWidget(NewMapSwitch(workspace_));
  row->addWidget(search, 1);
  return bar;
}

QWidget* MainWindow::NewLeftSide() {
  auto* tabs = new QTabWidget;
  tabs->setObjectName(Q("left-tabs"));
  tabs->tabBar()->setFont(UiFont(12));
  tabs->addTab(new PassPanel(workspace_), tr("Passes"));
  auto* outline = new OutlinePanel(workspace_);
  tabs->addTab(outline, tr("Outline"));
  auto* loops = new LoopPanel(workspace_);
  tabs->addTab(loops, tr("Loops"));
  auto* timeline = new TimelinePanel(workspace_);
  // The steps of a plan need the room, and nothing is added to the timeline meanwhile.
  const auto make_room = [this, tabs, loops, timeline] {
    timeline->setHidden(tabs->currentWidget() == loops &&
                        workspace_.document.shape_change() != nullptr);
  };

  connect(tabs, &QTabWidget::currentChanged, timeline, make_room);
  const QList<int> sizes = {620, 185};
  QSplitter* splitter = NewSplitter(Qt::Vertical, "left", {tabs, timeline}, sizes, 0);
  workspace_.notifier.Listen(
      splitter, Change::kOpened | Change::kProposal, [=, this](Changes changes) {
        const Document& document = workspace_.document;
        if (document.shape_change() != nullptr) tabs->setCurrentWidget(loops);
        if (document.preview() != nullptr && !document.preview()->passes().empty())
          tabs->setCurrentIndex(0);
        if (changes & Change::kOpened && workspace_.map.is_shown()) tabs->setCurrentWidget(outline);
        make_room();
        if (!(changes & Change::kOpened)) return;
        // The stages of a dump get the room, which the next file gives back.
        splitter->setSizes(sizes);
        splitter->restoreState(SavedArrangement("left"));
        if (document.timeline().recorded_count() > 2) splitter->setSizes({240, 560});
      });
  return splitter;
}

QWidget* MainWindow::NewMiddle() {
  auto* top = new QWidget;
  QVBoxLayout* column = NewColumn(top);
  column->addWidget(new Banner(workspace_));
  auto* pictures = new QStackedWidget;
  pictures->addWidget(parts_.graph);
  pictures->addWidget(parts_.map);
  workspace_.notifier.Listen(pictures, Change::kMap, [this, pictures] {
    pictures->setCurrentIndex(workspace_.map.is_shown());
  });
  column->addWidget(pictures, 1);
  QSplitter* splitter = NewSplitter(Qt::Vertical, "middle", {top, parts_.bottom}, {580, 226}, 0);
  connect(parts_.bottom, &QTabWidget::currentChanged, splitter, [this, splitter] {
    const int wanted = std::min(parts_.bottom->WantedHeight(), splitter->height() / 2);
    if (parts_.bottom->height() < wanted) splitter->setSizes({splitter->height() - wanted, wanted});
  });
  return splitter;
}

QSplitter* MainWindow::NewSplitter(Qt::Orientation orientation, const char* name,
                                   const QList<QWidget*>& widgets, const QList<int>& sizes,
                                   int stretching) {
  auto* splitter = new QSplitter(orientation);
  for (QWidget* widget : widgets) splitter->addWidget(widget);
  splitter->setObjectName(Q(name));
  splitter->setSizes(sizes);
  splitter->restoreState(SavedArrangement(name));
  splitter->setHandleWidth(1);
  splitter->setChildrenCollapsible(false);
  splitter->setStretchFactor(stretching, 1);
  connect(splitter, &QSplitter::splitterMoved, this,
          [splitter, name] { SaveArrangement(name, splitter->saveState()); });
  return splitter;
}

Workspace& MainWindow::WorkspaceToOpenIn() {
  return (workspace_.document.HasUnsavedStages() ? Spawn() : this)->workspace_;
}

void MainWindow::Open(const QStringList& paths) {
  if (!paths.isEmpty()) WorkspaceToOpenIn().Open(paths);
}

void MainWindow::OpenClipboard() {
  WorkspaceToOpenIn().document.OpenText(tr("clipboard"), QGuiApplication::clipboard()->text());
}

void MainWindow::OpenExample(const Example& example) { WorkspaceToOpenIn().OpenExample(example); }

void MainWindow::Reload() { Open(workspace_.document.paths()); }

void MainWindow::Welcome() { OpenExample(*FindExample(kFirstExample)); }

void MainWindow::ShowGallery() {
  auto* gallery = new Gallery(this);
  connect(gallery, &Gallery::chosen, this, &MainWindow::OpenExample);
  gallery->show();
}

void MainWindow::ShowTextEditor() {
  if (editor_ == nullptr) editor_ = new TextEditor(workspace_, this);
  editor_->Present();
}

void MainWindow::NoteOpened() {
  notice_->hide();
  for (const QString& path : watcher_.files() + watcher_.directories()) watcher_.removePath(path);
  for (const QString& path : workspace_.document.paths()) {
    if (!QFileInfo::exists(path)) continue;  // Standard input.
    watcher_.addPath(path);
    NoteRecentFile(path);
  }
}

void MainWindow::ShowTitle() {
  const Document& document = workspace_.document;
  // Qt takes "[*]" for the place of the mark of unsaved work, unless it is doubled.
  const QString name = document.name().replace(Q("[*]"), Q("[*][*]"));
  setWindowTitle(name.isEmpty() ? Q("hloscope[*]") : name + Q("[*] – hloscope"));
  setWindowModified(document.HasUnsavedStages());
}

bool MainWindow::IsSettled() const {
  const StagePtr stage = workspace_.document.current();
  const int running = workspace_.activity.running_count();
  if (stage == nullptr) return running == 0;
  if (workspace_.map.is_shown() ? !parts_.map->view().IsDrawn() : !parts_.graph->canvas().IsDrawn())
    return false;
  if (stage->module->instruction_count() > kSmallModule)
    return running == workspace_.review.checking() +
                          (workspace_.map.is_shown() && workspace_.measurer.is_measuring_unasked());
  return running == 0 && workspace_.counts.complete() && workspace_.summaries.complete();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  QStringList losses;
  if (workspace_.document.HasUnsavedStages()) losses << tr("There are stages that are not saved.");
  if (editor_ != nullptr && editor_->HasUnappliedEdits())
    losses << tr("The edited text has not been applied.");
  if (workspace_.saver.is_saving()) losses << tr("A file is still being saved.");
  if (!losses.isEmpty() && QMessageBox::warning(this, tr("Close"), losses.join(u'\n'),
                                                QMessageBox::Discard | QMessageBox::Cancel,
                                                QMessageBox::Cancel) != QMessageBox::Discard) {
    return event->ignore();
  }
  SaveArrangement(kGeometry, saveGeometry());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (!LocalFiles(*event->mimeData()).isEmpty()) event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) { Open(LocalFiles(*event->mimeData())); }

}  // namespace hloscope
