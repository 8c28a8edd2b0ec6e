#pragma once

#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/panels/lesson_card.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// The right-hand side: the current step of a plan, the facts about the selection, the entry layout
// where it is the selection's, and an example's lesson.
class Inspector final : public QWidget {
 public:
  Inspector(Workspace& workspace, const LessonCard::Actions& lesson_actions);

 private:
  void Refresh();

  Workspace& workspace_;
  InfoView* facts_ = new InfoView(tr("Inspector"), "inspector");
};

}  // namespace hloscope
