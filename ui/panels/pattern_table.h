#pragma once

#include <memory>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

namespace hloscope {

// The totals and the patterns of the diff that is shown. Choosing a pattern shows its first place.
class PatternTable final : public QWidget {
 public:
  explicit PatternTable(Workspace& workspace);

 private:
  void ShowPatterns();

  Workspace& workspace_;
  ElidedLabel* totals_ = new ElidedLabel("totals", UiFont(12));
  RecordTable* table_;
  std::shared_ptr<const DiffPatterns> shown_;
};

}  // namespace hloscope
