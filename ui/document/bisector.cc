#include "ui/document/bisector.h"

#include "core/base/status_macros.h"
#include "core/timeline/bisection.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {

Bisector::Bisector(Document& document, Navigator& navigator, Activity& activity)
    : document_(document), navigator_(navigator), activity_(activity) {
  activity.Watch(bisecting_, tr("Bisecting"));
}

void Bisector::Bisect(const Runner::Inputs& inputs) {
  bisecting_.Start(
      [timeline = document_.timeline(), stage = document_.current(), inputs,
       limits = EvaluationLimits()](const Cancellation& cancellation) -> absl::StatusOr<Bisection> {
        BisectOptions options{.eval = limits};
        options.eval.seed = inputs.seed;
        options.eval.cancellation = cancellation;
        HLOSCOPE_ASSIGN_OR_RETURN(options.arguments,
                                  GivenArguments(inputs, timeline, *stage->module));
        return hloscope::Bisect(timeline, options);
      },
      [this](const absl::StatusOr<Bisection>& bisection) {
        if (!bisection.ok()) return emit activity_.failed(Q(bisection.status().message()));
        QString text = tr("Bisect: %1. %2").arg(Q(bisection->summary), Q(bisection->detail));
        for (const auto& [stage, reason] : bisection->skipped) {
          text += tr(" Skipped %1: %2").arg(Q(document_.timeline().Label(stage)), Q(reason));
        }
        emit activity_.noticed(text);
        if (const std::optional<Bisection::Culprit>& culprit = bisection->culprit) {
          document_.Compare(culprit->last_agreeing, culprit->stage,
                            [this, id = culprit->instruction] {
                              if (id) navigator_.GoTo(navigator_.view().Find({*id}));
                            });
        }
      });
}

}  // namespace hloscope
