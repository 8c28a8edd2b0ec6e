#pragma once

#include <memory>
#include <set>
#include <vector>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/row_list.h"

namespace hloscope {

// The blocks of the map and the call tree, each with its share of the flops.
// Choosing a row goes there and unfolds it; choosing it again folds it.
class OutlinePanel final : public QWidget {
 public:
  explicit OutlinePanel(Workspace& workspace);

 private:
  struct Line {
    const OutlineNode* node;  // Null for a heading.
    int depth;
    bool unfolded;
  };

  void Reset();
  void FollowMap();
  void Refresh();
  void AddLines(const OutlineNode& node, int depth);
  static Row RowOf(const StageFacts& facts, const Line& line, bool is_first);
  void Choose(int row);

  Workspace& workspace_;
  RowList* list_ = new RowList(tr("Outline"), "outline");
  std::shared_ptr<const StageFacts> facts_;
  std::set<const OutlineNode*> unfolded_;
  const OutlineNode* chosen_ = nullptr;
  std::vector<Line> lines_;
};

}  // namespace hloscope
