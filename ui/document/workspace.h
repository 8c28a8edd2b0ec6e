#pragma once

#include "ui/document/activity.h"
#include "ui/document/document.h"
#include "ui/document/facts.h"
#include "ui/document/finder.h"
#include "ui/document/inquiry.h"
#include "ui/document/loop_choice.h"
#include "ui/document/navigator.h"
#include "ui/document/pass_counts.h"
#include "ui/document/review.h"
#include "ui/document/runner.h"
#include "ui/document/saver.h"
#include "ui/document/step_summaries.h"
#include "ui/document/stepper.h"

namespace hloscope {

// All the state of one window. Panels listen to these parts, never to each other. Each part is
// built, and so hears of a change, after those that it depends on.
struct Workspace {
  // Opens it on its preview or its plan.
  void OpenExample(const Example& example);

  // Of a program of the user's; see external_command.h.
  void PreviewCommand(const QString& command);
  // Of the chosen loop. Whatever was being previewed or planned ends.
  void ChooseSlot(int index);

  // Of the plan if there is one, and otherwise of the preview.
  bool CanApply() const;
  void Apply();
  void Discard();
  // To the next step of the plan, or the next rewrite, or failing both the next stage.
  void Step(int delta);

  Activity activity;
  Document document{activity};
  Navigator navigator{document};
  Facts facts{document, activity};
  PassCounts counts{document, activity};
  Review review{document, navigator, activity};
  LoopChoice loops{document, navigator, activity};
  Stepper stepper{document, navigator, activity};
  Runner runner{document, navigator, activity};
  Finder finder{document, navigator, activity};
  StepSummaries summaries{document};
  Inquiry inquiry{document, navigator, activity};
  Saver saver{document, activity};
};

}  // namespace hloscope
