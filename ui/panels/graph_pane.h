#pragma once

#include <map>
#include <optional>

#include <QWidget>

#include "ui/canvas/graph_view.h"
#include "ui/document/workspace.h"

namespace hloscope {

// Puts the workspace on the canvas, and the user's clicks back into the workspace.
class GraphPane final : public QWidget {
  Q_OBJECT

 public:
  explicit GraphPane(Workspace& workspace);

  GraphView& canvas() { return *canvas_; }

  void SetHeat(std::optional<MetricKind> heat);
  // Around the selection. Paths lead to it from the instruction that was selected before.
  void SetFocus(std::optional<Focus::Kind> kind);
  bool is_focused() const { return focus_ || workspace_.patterns.place() != nullptr; }

 signals:
  void focusChanged();

 private:
  void Refresh(Changes changes);
  void ShowPicture();
  void ShowSubject();
  void ShowMarks();
  void AddHeat(Marks& marks) const;
  void FollowSelection();

  Workspace& workspace_;
  GraphView* canvas_ = new GraphView;
  std::optional<MetricKind> heat_;
  Changes missed_;
  std::optional<Focus> focus_;
  View view_;  // That the following are of.
  const HloComputation* computation_ = nullptr;
  std::map<const HloComputation*, GraphView::Camera> cameras_;  // Where each was left.
  const HloInstruction* selection_ = nullptr;
  const HloInstruction* previous_selection_ = nullptr;
};

}  // namespace hloscope
