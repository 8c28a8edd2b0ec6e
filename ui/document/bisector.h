#pragma once

#include <map>
#include <memory>
#include <optional>

#include <QObject>
#include <QTimer>

#include "core/timeline/bisection.h"
#include "ui/document/navigator.h"

namespace hloscope {

// Finds the first stage of the timeline that changes the results. Of a dump folder as it was
// opened, it checks the module that is shown and then the others.
class Bisector final : public QObject {
 public:
  Bisector(Document& document, Navigator& navigator, Notifier& notifier, Activity& activity);

  // Opens the diff of the stage at fault, at the first instruction that differs.
  void Bisect(const InputRequest& inputs);
  // Also forgets the last answer.
  void Cancel();
  const std::optional<Bisection::Culprit>& culprit() const { return culprit_; }
  // That of the change which made a stage, once a bisection has got there. Else null.
  const Verdict* VerdictOf(int stage) const;

 private:
  class Progress;
  struct Answer {
    int module = 0;  // Of the folder, if there is one.
    std::optional<Bisection::Culprit> culprit;
    QString text;
  };

  static absl::StatusOr<Answer> BisectTimeline(const Timeline& timeline, const HloModule& current,
                                               const InputRequest& inputs,
                                               const CheckOptions& limits, Progress& progress);
  static absl::StatusOr<Answer> BisectFolder(const Timeline& timeline, const InputRequest& inputs,
                                             const CheckOptions& limits, Progress& progress);
  void CatchUp();
  void Show(const Answer& answer);

  Document& document_;
  Navigator& navigator_;
  Notifier& notifier_;
  Activity& activity_;
  std::map<int, Verdict> verdicts_;
  std::shared_ptr<Progress> progress_;
  std::optional<Bisection::Culprit> culprit_;
  QTimer ticking_;
  JobSlot bisecting_;
};

}  // namespace hloscope
