#pragma once

#include <memory>

#include <QFileSystemWatcher>
#include <QMainWindow>
#include <QSplitter>

#include "ui/document/workspace.h"
#include "ui/map/map_pane.h"
#include "ui/panels/bottom_panel.h"
#include "ui/panels/graph_pane.h"
#include "ui/panels/text_editor.h"
#include "ui/widgets/notice_bar.h"

namespace hloscope {

// The widgets that the menus act on.
struct WindowParts {
  QLineEdit* search;
  QWidget* left;
  GraphPane* graph;
  MapPane* map;
  BottomPanel* bottom;
  QWidget* right;
};

// Arranges the panels around one Workspace, and deals with files coming and going.
class MainWindow final : public QMainWindow {
  Q_OBJECT

 public:
  // The workspace may be reading a file already, since making the widgets takes as long.
  explicit MainWindow(std::unique_ptr<Workspace> workspace = std::make_unique<Workspace>());
  ~MainWindow() override;

  // Opens one more window, which deletes itself when it is closed.
  static MainWindow* Spawn();

  Workspace& workspace() { return workspace_; }

  // Both use a new window if this one has stages that are not saved.
  void Open(const QStringList& paths);
  void OpenClipboard();
  void OpenExample(const Example& example);
  void Reload();
  // What a start with no file shows.
  void Welcome();
  void ShowGallery();
  void ShowTextEditor();

  // Whether everything visible is drawn. Of a large module, the verdict and the counts may be to
  // come.
  bool IsSettled() const;

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  QWidget* NewTopBar();
  QWidget* NewLeftSide();
  QWidget* NewMiddle();
  QSplitter* NewSplitter(Qt::Orientation orientation, const char* name,
                         const QList<QWidget*>& widgets, const QList<int>& sizes, int stretching);
  Workspace& WorkspaceToOpenIn();  // A new window's, if this one has unsaved stages.
  void NoteOpened();
  void ShowTitle();

  const std::unique_ptr<Workspace> owned_;
  Workspace& workspace_ = *owned_;
  WindowParts parts_;
  NoticeBar* notice_ = new NoticeBar;
  TextEditor* editor_ = nullptr;
  QFileSystemWatcher watcher_;
};

}  // namespace hloscope
