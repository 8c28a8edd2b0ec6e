#pragma once

#include <optional>

#include <QObject>

#include "core/timeline/history.h"
#include "ui/document/navigator.h"

namespace hloscope {

// What became of an instruction, over the whole timeline.
class HistoryTracer final : public QObject {
 public:
  HistoryTracer(Document& document, Navigator& navigator, Notifier& notifier, Activity& activity);

  bool can_trace() const;
  void TraceSelection();
  const std::optional<History>& history() const { return history_; }
  // Opens the diff in which it happened.
  void GoToEvent(int index);
  void Clear();

 private:
  std::optional<int> StageOfSelection() const;

  Document& document_;
  Navigator& navigator_;
  Notifier& notifier_;
  Activity& activity_;
  std::optional<History> history_;
  JobSlot tracing_;
};

}  // namespace hloscope
