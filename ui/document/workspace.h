#pragma once

#include "ui/document/activity.h"
#include "ui/document/bisector.h"
#include "ui/document/dimension_choice.h"
#include "ui/document/document.h"
#include "ui/document/facts.h"
#include "ui/document/finder.h"
#include "ui/document/history_tracer.h"
#include "ui/document/loop_choice.h"
#include "ui/document/map_browser.h"
#include "ui/document/measurer.h"
#include "ui/document/navigator.h"
#include "ui/document/notifier.h"
#include "ui/document/pass_counts.h"
#include "ui/document/pattern_browser.h"
#include "ui/document/review.h"
#include "ui/document/runner.h"
#include "ui/document/saver.h"
#include "ui/document/step_summaries.h"
#include "ui/document/stepper.h"
#include "ui/document/xla/xla_jobs.h"

namespace hloscope {

// All the state of one window. Panels listen to its notifier, never to each other.
struct Workspace {
  // Profiles among the paths go with the modules among them, or else with what is open. An
  // *.xplane.pb alone is opened for the module that it holds.
  void Open(const QStringList& paths, Document::Then then = {});
  // Opens it on its preview or its plan.
  void OpenExample(const Example& example);
  void StartLesson();  // That of what is open.

  // Of the chosen loop. The proposal is discarded.
  void ChooseSlot(int index);

  // The answer of the last bisection; without one, that XLA's code gives our result.
  void ConfirmWithXla() { xla.Confirm(bisector.culprit(), runner.inputs()); }

  // Of the proposal or the diff; failing both, of the choice of slot or dimension.
  void Discard();
  // To the next step of the plan, or the next rewrite, or failing both the next stage.
  void Step(int delta);
  // To the next place while one is shown, and else to the next changed instruction.
  void GoToChange(int delta);

  Notifier notifier{[this](Changes changes) { UpdateParts(changes); }};
  Activity activity;
  Document document{notifier, activity};
  Navigator navigator{notifier};
  Facts facts{notifier, activity};
  Measurer measurer{document, notifier, activity};
  PassCounts counts{notifier, activity};
  Runner runner{document, navigator, notifier, activity};
  Review review{document, navigator, runner, notifier, activity};
  PatternBrowser patterns{navigator, notifier, activity};
  LoopChoice loops{navigator, notifier, activity};
  DimensionChoice dimensions{document, navigator, notifier, activity};
  Stepper stepper{document, navigator, notifier};
  MapBrowser map{navigator, notifier, activity};
  Finder finder{navigator, map, notifier, activity};
  StepSummaries summaries{document, notifier};
  HistoryTracer history{document, navigator, notifier, activity};
  Bisector bisector{document, navigator, notifier, activity};
  XlaJobs xla{document, notifier, activity};
  Saver saver{document, activity};

 private:
  // All that one part does because another has changed. No part listens for itself.
  void UpdateParts(Changes changes);
};

}  // namespace hloscope
