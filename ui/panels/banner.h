#pragma once

#include <QFrame>

#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"

namespace hloscope {

// The strip over the canvas while a preview, a diff or a plan is shown: what it is, the verdict on
// it, and the buttons that step through it, apply it or discard it.
class Banner final : public QFrame {
 public:
  explicit Banner(Workspace& workspace);

 private:
  void Refresh();
  void Step(int delta);
  void ShowPlan();
  void ShowDiff();
  void ShowTitle();
  void ShowVerdict();
  void ShowPosition(const QString& text, bool has_previous, bool has_next);

  Workspace& workspace_;
  ElidedLabel* title_ = new ElidedLabel("banner-title", UiFont(13, QFont::DemiBold));
  ElidedLabel* badge_ = new ElidedLabel("badge", UiFont(12));
  QLabel* position_ = NewLabel({}, "muted");
  QPushButton* find_fault_;
  QPushButton* previous_;
  QPushButton* next_;
  QPushButton* play_;
  QPushButton* toggle_diff_;
  QPushButton* whole_graph_;
  QPushButton* discard_;
  QPushButton* apply_;
};

Tone ToneOf(const Verdict& verdict);

}  // namespace hloscope
