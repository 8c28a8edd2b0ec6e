#include "ui/document/runner.h"

#include <utility>

#include "core/base/status_macros.h"
#include "core/eval/inputs.h"
#include "core/eval/nan_search.h"
#include "core/ir/devices/groups.h"
#include "core/timeline/whole_stage.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {

Runner::Runner(const Document& document, Navigator& navigator, Notifier& notifier,
               Activity& activity)
    : document_(document), navigator_(navigator), notifier_(notifier), activity_(activity) {
  activity.Watch(summarizing_, tr("Running"));
  activity.Watch(searching_, tr("Looking for the first NaN"));
  activity.Watch(fetching_, tr("Evaluating the selection"));
  activity.Watch(tracing_, tr("Tracing an element"));
}

template <typename Work, typename Done>
void Runner::Evaluate(JobSlot& slot, Work work, Done done) {
  using Result = decltype(work(*stage_->module, {}, {}));
  EvalOptions limits = EvaluationLimits().eval;
  limits.seed = inputs_.seed.value_or(0);
  limits.device = device_;
  slot.Start(
      [stage = stage_, timeline = document_.timeline(), inputs = inputs_, limits,
       work](const Cancellation& cancellation) -> Result {
        EvalOptions options = limits;
        options.cancellation = cancellation;
        if (HasErrors(stage->problems)) return Invalid("the module has problems");
        const auto whole = WholeArraysOf(*stage->module, timeline).Of(stage->module);
        const HloModule& module = *whole;
        HLOSCOPE_ASSIGN_OR_RETURN(const Inputs chosen,
                                  timeline.ChooseInputs(inputs, module, /*most_snapshots=*/1));
        if (!chosen.warnings.empty()) {
          return Invalid("%s. Run with the Next Seed does without it", chosen.warnings.front());
        }
        HLOSCOPE_ASSIGN_OR_RETURN(auto arguments, chosen.Arguments(module, options));
        return work(module, std::move(arguments), options);
      },
      std::move(done));
}

void Runner::Clear() {
  for (JobSlot* slot : {&summarizing_, &searching_, &fetching_, &tracing_}) slot->Cancel();
  stage_ = nullptr;
  iterations_.clear();
  device_ = 0;
  nan_origin_.reset();
  value_.reset();
  summary_.reset();
  notifier_.Notify(Change::kRun | Change::kValue);
}

void Runner::Run(InputRequest inputs) {
  if (document_.view().empty()) return;
  Clear();
  inputs_ = std::move(inputs);
  stage_ = document_.view().stage;
  Summarize(/*announce=*/true);
}

CallPath Runner::Focus() const {
  CallPath focus;
  for (const HloInstruction* caller : navigator_.path()) {
    if (caller->parent()->parent() != stage_->module.get()) return {};
    focus.push_back({caller->id(), IterationOf(caller)});
  }
  return focus;
}

void Runner::Summarize(bool announce) {
  summary_focus_ = Focus();
  Evaluate(
      summarizing_,
      [stage = stage_, focus = summary_focus_](
          const HloModule& module, std::vector<Literal> arguments, const EvalOptions& options) {
        absl::StatusOr<RunSummary> run = SummarizeRun(module, std::move(arguments), focus, options);
        for (const Op parameter : stage->module->entry()->parameters()) {
          if (!run.ok()) break;
          run->instructions[parameter->id()] =
              ValueSummary(run->instructions[PartOf(*parameter, module)]);
        }
        return run;
      },
      [this, announce](absl::StatusOr<RunSummary> summary) {
        if (!summary.ok()) {
          Clear();
          return emit activity_.failed(tr("Cannot run: %1").arg(Q(summary.status().message())));
        }
        summary_ = *std::move(summary);
        notifier_.Notify(Change::kRun);
        if (announce && navigator_.selection() == nullptr) {
          navigator_.GoTo(navigator_.computation()->root());
        }
        FollowNavigator();
        if (announce) notifier_.Notify(Change::kRunFinished);
      });
}

void Runner::FindNan() {
  if (document_.view().empty()) return;
  Clear();
  stage_ = document_.view().stage;
  Evaluate(searching_, FindFirstNan, [this](absl::StatusOr<NanSearch> search) {
    if (!search.ok()) {
      return emit activity_.failed(tr("Cannot run: %1").arg(Q(search.status().message())));
    }
    nan_origin_ = std::move(search->origin);
    if (nan_origin_) {
      device_ = nan_origin_->device.value_or(0);
      // Those that cut a whole array are not in the stage.
      std::erase_if(nan_origin_->operands, [&](const NanOrigin::Operand& operand) {
        return stage_->module->Find(operand.instruction) == nullptr;
      });
      Instructions path;
      for (const CallSite& site : nan_origin_->path) {
        path.push_back(stage_->module->Find(site.caller));
        iterations_[site.caller] = site.iteration;
      }
      navigator_.GoTo(stage_->module->Find(nan_origin_->instruction), std::move(path));
    }
    QString answer = nan_origin_ ? Q(nan_origin_->description)
                                 : tr("No NaN or infinity is made on these inputs");
    if (search->infinity) answer += tr(". Before that, %1").arg(Q(search->infinity->description));
    if (search->subnormal) {
      answer +=
          tr(". XLA's CPU would flush a subnormal: %1").arg(Q(search->subnormal->description));
    }
    emit activity_.succeeded(answer);
    Summarize(/*announce=*/true);
  });
}

void Runner::FindSources(int array, Dims index,
                         std::function<void(absl::StatusOr<ElementSources>)> done) {
  if (!value_ || !value_->ok()) return;
  Evaluate(
      tracing_,
      [id = navigator_.selection()->id(), array, index = std::move(index), focus = summary_focus_](
          const HloModule& module, const std::vector<Literal>& arguments,
          const EvalOptions& options) {
        return SourcesOfElement(module, arguments, id, array, index, focus, options);
      },
      std::move(done));
}

const ValueSummary* Runner::SummaryOf(const HloInstruction* instruction) const {
  if (!summary_ || instruction->parent()->parent() != stage_->module.get()) return nullptr;
  const auto found = summary_->instructions.find(instruction->id());
  return found == summary_->instructions.end() ? nullptr : &found->second;
}

int64_t Runner::IterationOf(const HloInstruction* loop) const {
  const auto found = iterations_.find(loop->id());
  return found == iterations_.end() ? 0 : found->second;
}

void Runner::SetIteration(const HloInstruction* loop, int64_t iteration) {
  iterations_[loop->id()] = iteration;
  FollowNavigator();
}

int64_t Runner::device_count() const { return summary_ ? DeviceCount(*stage_->module) : 1; }

void Runner::SetDevice(int64_t device) {
  if (!summary_ || std::exchange(device_, device) == device) return;
  Summarize(/*announce=*/false);
  FollowNavigator();
}

void Runner::FollowNavigator() {
  if (stage_ == nullptr) return;
  if (stage_ != navigator_.view().stage) return Clear();
  if (!summary_) return;
  value_.reset();
  fetching_.Cancel();
  tracing_.Cancel();
  const HloInstruction* selection = navigator_.selection();
  if (Focus() != summary_focus_) {
    Summarize(/*announce=*/false);
  } else if (selection == nullptr || summarizing_.running()) {
    // Nothing to fetch, or not yet.
  } else if (const ValueSummary* known = SummaryOf(selection); known == nullptr) {
    value_ = Invalid("%s has no value of its own in this run.", selection->Ref());
  } else if (known->value && known->in_focus) {
    value_ = *known->value;
  } else {
    Evaluate(
        fetching_,
        [stage = stage_, selection, focus = summary_focus_](
            const HloModule& module, std::vector<Literal> arguments, const EvalOptions& options) {
          return ValueAt(module, std::move(arguments), PartOf(*selection, module), focus, options);
        },
        [this](absl::StatusOr<Literal> value) {
          value_ = std::move(value);
          notifier_.Notify(Change::kValue);
        });
  }
  notifier_.Notify(Change::kValue);
}

}  // namespace hloscope
