#pragma once

#include <vector>

#include <QCheckBox>
#include <QTimer>
#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/panels/shapes/step_list.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// Choose a loop and a slot, type a new shape, and see the steps that follow from it.
class LoopPanel final : public QWidget {
 public:
  explicit LoopPanel(Workspace& workspace);

 private:
  QWidget* NewRequestForm();
  void Refresh(Changes changes);
  void ShowLoop();
  void ShowSlot();
  void ShowPlan();
  void KeepForAnotherSlot();
  std::vector<SlotShape> SlotsWith(SlotShape change) const;
  void ShowKept();
  void CheckShape();
  void Plan();

  Workspace& workspace_;
  QComboBox* loops_ = NewChoice(tr("Loop"), "loops");
  RowList* slot_list_ = new RowList(tr("Slots"), "slots");
  QWidget* form_ = nullptr;
  QLabel* shape_heading_ = NewHeading({});
  QLabel* slot_name_ = NewParagraph("muted");
  QLineEdit* shape_ = NewField({}, "new-shape");
  QLabel* shape_error_ = NewParagraph("error", "shape-error");
  QComboBox* transformer_ = NewChoice(tr("Propagate through"), "transformer");
  QCheckBox* adapt_ = new QCheckBox(tr("Adapt at blockers"));
  std::vector<SlotShape> kept_;  // Other slots of the loop, which change in the same plan.
  QLabel* kept_text_ = NewParagraph("muted", "kept-slots");
  QPushButton* another_ = nullptr;
  QPushButton* forget_ = nullptr;
  StepList* steps_;
  QTimer pause_in_typing_;
  bool steps_wanted_ = false;  // Enter hands the keys to the steps, once there are some.
};

}  // namespace hloscope
