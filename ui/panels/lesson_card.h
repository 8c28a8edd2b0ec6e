#pragma once

#include <functional>

#include <QPushButton>
#include <QWidget>

#include "ui/document/workspace.h"
#include "ui/widgets/info_page.h"

namespace hloscope {

// The lesson of an example, or of a file that begins with one. Its %names are links.
class LessonCard final : public QWidget {
 public:
  struct Actions {
    std::function<void()> show_gallery;
    std::function<void(const Example&)> open_example;
  };

  LessonCard(Workspace& workspace, const Actions& actions);

 private:
  InfoPage Page();
  void GoTo(const QString& name);
  const Example* Neighbour(int delta) const;

  Workspace& workspace_;
};

}  // namespace hloscope
