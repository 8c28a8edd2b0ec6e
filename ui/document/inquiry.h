#pragma once

#include <optional>

#include <QObject>

#include "core/timeline/history.h"
#include "ui/document/navigator.h"
#include "ui/document/runner.h"

namespace hloscope {

// Questions about the whole timeline: what became of an instruction, and which stage first changed
// the results.
class Inquiry final : public QObject {
  Q_OBJECT

 public:
  Inquiry(Document& document, Navigator& navigator, Activity& activity);

  bool can_trace() const;
  void TraceSelection();
  const std::optional<History>& history() const { return history_; }
  // Opens the diff in which it happened.
  void GoToEvent(int index);

  // Opens the diff of the stage at fault, at the first instruction that differs.
  void Bisect(const Runner::Inputs& inputs);

 signals:
  void historyChanged();

 private:
  std::optional<int> StageOfSelection() const;
  void Forget();

  Document& document_;
  Navigator& navigator_;
  Activity& activity_;
  std::optional<History> history_;
  JobSlot tracing_;
  JobSlot bisecting_;
};

}  // namespace hloscope
