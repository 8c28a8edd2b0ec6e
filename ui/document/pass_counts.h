#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <QObject>
#include <QTimer>

#include "ui/document/document.h"

namespace hloscope {

// How many rewrites each built-in pass would make on the current stage. They are counted one pass
// at a time, and only while the window is not waiting for anything else.
class PassCounts final : public QObject {
 public:
  PassCounts(Notifier& notifier, Activity& activity);

  void Restart(StagePtr stage);

  // By the pass's index in the registry. None until it is counted, or if it fails.
  std::optional<int64_t> Of(size_t pass) const;
  bool complete() const;

 private:
  void CountNext();

  Notifier& notifier_;
  const Activity& activity_;
  std::vector<std::optional<int64_t>> counts_;  // Of the passes so far.
  QTimer delay_;
  StagePtr stage_;  // That the counts are of.
  JobSlot counting_{JobSlot::Urgency::kBackground};
};

}  // namespace hloscope
