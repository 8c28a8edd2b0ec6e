#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include <QObject>

#include "core/eval/inputs.h"
#include "core/eval/inspection.h"
#include "core/eval/nan_search.h"
#include "core/eval/pull/element_sources.h"
#include "ui/document/navigator.h"

namespace hloscope {

// A run of the stage that is shown. It keeps summaries; a whole value, or another trip of a loop,
// is got by running again.
class Runner final : public QObject {
 public:
  Runner(const Document& document, Navigator& navigator, Notifier& notifier, Activity& activity);

  void FollowNavigator();
  void ResetInputs(InputRequest inputs = {}) { inputs_ = std::move(inputs); }

  const InputRequest& inputs() const { return inputs_; }
  void Run(InputRequest inputs);
  void Run() { Run(inputs_); }
  // Goes to where the first NaN or infinity is made, in the trips in which it is.
  void FindNan();
  void Clear();

  // Null unless the stage that is shown has been run.
  const RunSummary* summary() const { return summary_ ? &*summary_ : nullptr; }
  const ValueSummary* SummaryOf(const HloInstruction* instruction) const;
  const std::optional<NanOrigin>& nan_origin() const { return nan_origin_; }

  // Which trip of a loop is looked at.
  int64_t IterationOf(const HloInstruction* loop) const;
  void SetIteration(const HloInstruction* loop, int64_t iteration);

  // Which device is looked at, of the `device_count()` that the stage was run on.
  int64_t device() const { return device_; }
  int64_t device_count() const;
  void SetDevice(int64_t device);

  // The selection's value, or why there is none. None while it is being evaluated.
  const std::optional<absl::StatusOr<Literal>>& value() const { return value_; }
  // Where an element of one array of that value came from. `done` is not called if the selection or
  // the run changes first.
  void FindSources(int array, Dims index, std::function<void(absl::StatusOr<ElementSources>)> done);

 private:
  // Starts `work(module, arguments, options)` in the background. The module is the stage's, made
  // to take whole arrays.
  template <typename Work, typename Done>
  void Evaluate(JobSlot& slot, Work work, Done done);
  CallPath Focus() const;
  void Summarize(bool announce);

  const Document& document_;
  Navigator& navigator_;
  Notifier& notifier_;
  Activity& activity_;
  StagePtr stage_;  // That the results are of.
  InputRequest inputs_;
  int64_t device_ = 0;
  std::map<InstructionId, int64_t> iterations_;
  std::optional<RunSummary> summary_;
  CallPath summary_focus_;
  std::optional<NanOrigin> nan_origin_;
  std::optional<absl::StatusOr<Literal>> value_;
  JobSlot summarizing_;
  JobSlot searching_;
  JobSlot fetching_;
  JobSlot tracing_;
};

}  // namespace hloscope
