#pragma once

#include <memory>
#include <vector>

#include <QWidget>

#include "core/diff/change_list.h"
#include "ui/document/workspace.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// The changes of the diff that is shown, by computation, with repeats as one row. Each click on
// such a row goes to the next of its instructions.
class ChangeList final : public QWidget {
 public:
  explicit ChangeList(Workspace& workspace);

 protected:
  void showEvent(QShowEvent*) override { Refresh(); }

 private:
  struct Line {
    const ComputationDiff* computation;
    std::optional<ChangeGroup> group;  // None for the computation's heading.
    size_t next = 0;
  };

  void Refresh();
  static Row RowOf(const ModuleDiff& diff, const Line& line);

  Workspace& workspace_;
  RowList* list_ = new RowList(tr("Changes"), "changes");
  std::shared_ptr<const ModuleDiff> diff_;
  std::shared_ptr<std::vector<Line>> lines_;
  JobSlot grouping_;
};

}  // namespace hloscope
