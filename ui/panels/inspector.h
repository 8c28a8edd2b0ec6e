#pragma once

#include <functional>

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// The right-hand side: the current step of a plan, the facts about the selection, the entry layout
// where it is the selection's, and an example's lesson.
class Inspector final : public QWidget {
 public:
  Inspector(Workspace& workspace, std::function<void()> show_gallery);

 private:
  QWidget* NewLesson(std::function<void()> show_gallery);
  void Refresh();

  Workspace& workspace_;
  InfoView* facts_ = new InfoView;
};

}  // namespace hloscope
