#pragma once

#include <utility>
#include <vector>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// The reason for the current step of a plan; its blocker, with the ways to get past it; and what
// the plan as a whole costs.
class StepCard final : public QWidget {
 public:
  explicit StepCard(Workspace& workspace);

 private:
  const ShapeChangePtr& shown() const { return workspace_.document.view().steps; }
  void Refresh();
  InfoPage StepPage() const;
  InfoPage PlanPage() const;
  QWidget* NewOtherWays();
  void Retry(const ShapeTransformer& transformer, bool adapt);

  Workspace& workspace_;
  InfoView* step_ = new InfoView(tr("The current step"), "step");
  QFrame* blocker_ = NewFrame("blocker");
  QLabel* blocker_title_ = NewParagraph("error", "blocker");
  QLabel* blocker_reason_ = NewParagraph();
  QPushButton* infer_;
  QPushButton* adapt_;
  QPushButton* next_blocker_;
  InfoView* plan_ = new InfoView(tr("The plan as a whole"), "plan");
  QWidget* other_ways_;
  std::vector<std::pair<const ShapeTransformer*, QPushButton*>> way_links_;
  QPushButton* adapters_link_;
};

}  // namespace hloscope
