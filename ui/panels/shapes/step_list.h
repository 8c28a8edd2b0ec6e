#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ui/document/workspace.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// The steps of the proposed plan. Those of a long one are in groups, each of which shows its
// decisions and the current step until a click on it unfolds the rest.
class StepList final : public QWidget {
 public:
  // A group's title, or else a step.
  struct Entry {
    std::optional<int> group;
    std::optional<int> step;
    bool is_unfolded = false;
  };

  explicit StepList(Workspace& workspace);

 private:
  void Refresh(bool scroll);
  void Choose(int row);

  Workspace& workspace_;
  RowList* list_ = new RowList(tr("Steps"), "steps");
  ShapeChangePtr change_;
  std::set<int> unfolded_;
  std::vector<Entry> entries_;
};

}  // namespace hloscope
