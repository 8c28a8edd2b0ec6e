#pragma once

#include <QComboBox>
#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/map/map_view.h"

namespace hloscope {

// Puts the workspace's map in a view, and the user's clicks back into the workspace.
class MapPane final : public QWidget {
 public:
  explicit MapPane(Workspace& workspace);

  MapView& view() { return *view_; }

 private:
  void Refresh();

  Workspace& workspace_;
  MapView* view_ = new MapView;
  QComboBox* metric_;
  int reveal_count_ = 0;
};

// The two buttons, Map and Graph.
QWidget* NewMapSwitch(Workspace& workspace);

}  // namespace hloscope
