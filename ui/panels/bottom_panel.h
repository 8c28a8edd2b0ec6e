#pragma once

#include <memory>
#include <optional>

#include <QTabWidget>

#include "ui/document/workspace.h"
#include "ui/panels/text_pane.h"

namespace hloscope {

// The tabs under the canvas. Each is there while it has something to say.
class BottomPanel final : public QTabWidget {
 public:
  explicit BottomPanel(Workspace& workspace);

  TextPane& text() { return *text_; }
  // That the current tab needs to be of use.
  int WantedHeight() const { return currentIndex() == kMemory ? 360 : 0; }

 private:
  enum Tab {
    kText,
    kChanges,
    kRewrites,
    kDeclined,
    kSlots,
    kValues,
    kCost,
    kMemory,
    kDevices,
    kProblems,
    kSearch,
    kHistory
  };

  void Refresh();
  std::optional<Tab> TabToShow(Changes changes);
  void Set(Tab tab, const QString& title, bool visible = true, std::optional<size_t> count = {});

  Workspace& workspace_;
  TextPane* text_;
  std::weak_ptr<const Stage> counted_;  // Whose devices were counted, which walks its module.
  bool has_shown_place_ = false;
  QString query_;  // That the Search tab last came up for.
};

}  // namespace hloscope
