#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <QAbstractItemView>
#include <QTextEdit>

#include "ui/document/workspace.h"

namespace hloscope {

// Lies over a list, table or page that shows shapes. Their dimensions can then be pointed at and
// chosen, and get a ring while they are lit.
class DimensionOverlay final : public QWidget {
 public:
  struct Spot {
    DimensionId id;
    QRectF rect;  // In the viewport.
  };
  using Spots = std::vector<Spot>;

  // `find_spots` gives those that are in sight, which are all of one instruction.
  DimensionOverlay(Workspace& workspace, QAbstractScrollArea* area,
                   std::function<Spots()> find_spots);

  Spots spots() const;

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  std::optional<DimensionId> DimensionAt(QPointF position) const;

  DimensionChoice& choice_;
  QWidget* viewport_;
  std::function<Spots()> find_spots_;
};

// For a view of the chosen loop's slots. `text_rect` says where the shape in a row of `column` is
// drawn, in CodeFont.
void PointAtSlotShapes(Workspace& workspace, QAbstractItemView* view, int column,
                       std::function<QRect(const QModelIndex&)> text_rect);
// For a page that has the shape of the selected instruction as a paragraph.
void PointAtSelectedShape(Workspace& workspace, QTextEdit* page);

}  // namespace hloscope
