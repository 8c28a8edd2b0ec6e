#pragma once

#include <optional>
#include <utility>

#include <QObject>
#include <QTimer>

#include "core/ir/while_shape/while_shape.h"
#include "ui/document/navigator.h"

namespace hloscope {

// Two shapes as text, with their layouts only if nothing else tells them apart.
std::pair<QString, QString> Contrast(const Shape& a, const Shape& b);

// A plan to change the shape of a loop's slot in the current stage, and the step that is looked at.
// It ends when the document turns to anything but that stage or the plan's own result.
class Stepper final : public QObject {
  Q_OBJECT

 public:
  Stepper(Document& document, Navigator& navigator, Activity& activity);

  // Plans in the background, and then shows the first step.
  void Plan(const WhileShapeRequest& request, const ShapeTransformer& transformer);
  void Stop();

  bool active() const { return plan_.has_value(); }
  bool IsShownIn(const View& view) const { return active() && view.stage == stage_ && !view.diff; }
  // These need a plan.
  const WhileShapePlan& plan() const { return *plan_; }
  const ShapeTransformer& transformer() const { return *transformer_; }
  const HloModule& module() const { return *stage_->module; }
  QString title() const;
  // The first blocker at or after a step, going round to the start.
  std::optional<int> BlockerFrom(int step) const;
  // What applying it would give. Null if it is blocked, or changes nothing.
  const StagePtr& result() const { return result_; }

  int step_count() const { return active() ? static_cast<int>(plan_->steps.size()) : 0; }
  int index() const { return index_; }
  StepState StateOf(int step) const;
  void GoToStep(int step);
  bool playing() const { return player_.isActive(); }
  void SetPlaying(bool playing);

  // Shows the whole change as an ordinary diff, or the steps again.
  void ShowDiff(bool diff);
  bool showing_diff() const { return result_ != nullptr && document_.preview() == result_; }

  // For the canvas.
  decltype(Subject::pinned) Pins() const;
  decltype(Marks::steps) StepMarks() const;

 signals:
  void planChanged();
  void changed();  // Then too, and with every step.

 private:
  void Show(int step);

  Document& document_;
  Navigator& navigator_;
  Activity& activity_;
  StagePtr stage_;
  std::optional<WhileShapePlan> plan_;
  const ShapeTransformer* transformer_ = nullptr;
  StagePtr result_;
  int index_ = 0;
  QTimer player_;
  JobSlot planning_;
};

}  // namespace hloscope
