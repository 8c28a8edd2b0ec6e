#include "ui/document/bisector.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <QRegularExpression>

#include "core/base/status_macros.h"
#include "core/timeline/dump_bisection.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {
namespace {

// Where the fault is, to follow the summary.
QString Whereabouts(const Bisection& bisection, const DumpModule* module) {
  const std::optional<Bisection::Culprit>& culprit = bisection.culprit;
  if (!culprit) return {};
  QString text;
  if (module != nullptr && culprit->stage < std::ssize(module->stages) &&
      module->stages[culprit->stage].step >= 0) {
    text = Bisector::tr(" (stage %1)").arg(Q(module->stages[culprit->stage].Number()));
  }
  if (culprit->instruction_name.empty()) return text;
  return text + Bisector::tr(", in %1").arg(Q("%" + culprit->instruction_name));
}

// A line each for the sentences of the detail, the remarks, and the first few reasons for which
// stages are not covered.
QString Explanation(const Bisection& bisection, const StageSequence& stages) {
  constexpr size_t kMostReasons = 3;
  static const QRegularExpression kEndOfSentence(Q(R"(\. (?=[A-Z%]))"));
  QString text = Q(bisection.detail).replace(kEndOfSentence, Q(".\n"));
  for (const Bisection::Remark& remark : bisection.remarks) text += u'\n' + Q(remark.text);
  std::vector<std::string> reasons;
  for (const auto& [stage, reason, is_covered, unchecked_places] : bisection.skipped) {
    if (is_covered || reasons.size() == kMostReasons || std::ranges::count(reasons, reason) > 0)
      continue;
    reasons.push_back(reason);
    text += Bisector::tr("\nSkipped %1: %2").arg(Q(stages.Label(stage)), Q(reason));
  }
  return text;
}

}  // namespace

// Where the job is. It writes this, and the window reads it.
class Bisector::Progress {
 public:
  void Set(const std::string& name, int stage, int64_t count) {
    const std::scoped_lock lock(mutex_);
    label_ = tr("Bisecting %1: stage %2 of %3").arg(Q(name)).arg(stage + 1).arg(count);
  }
  QString label() const {
    const std::scoped_lock lock(mutex_);
    return label_;
  }
  void Add(int module, int stage, const Verdict& verdict) {
    const std::scoped_lock lock(mutex_);
    Verdict& kept = verdicts_[module][stage] = verdict;
    kept.witness.reset();
  }
  std::map<int, Verdict> TakeVerdicts(int module) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(verdicts_[module], {});
  }

 private:
  mutable std::mutex mutex_;
  std::map<int, std::map<int, Verdict>> verdicts_;  // By module, and then by stage.
  QString label_ = tr("Bisecting");
};

Bisector::Bisector(Document& document, Navigator& navigator, Notifier& notifier, Activity& activity)
    : document_(document), navigator_(navigator), notifier_(notifier), activity_(activity) {
  activity.Watch(bisecting_);
  ticking_.setInterval(200);
  connect(&ticking_, &QTimer::timeout, this, [this] {
    activity_.Relabel(bisecting_, progress_->label());
    CatchUp();
  });
  connect(&bisecting_, &JobSlot::runningChanged, this,
          [this] { bisecting_.running() ? ticking_.start() : ticking_.stop(); });
}

absl::StatusOr<Bisector::Answer> Bisector::BisectTimeline(const Timeline& timeline,
                                                          const HloModule& current,
                                                          const InputRequest& inputs,
                                                          const CheckOptions& limits,
                                                          Progress& progress) {
  BisectOptions options = {limits,
                           [&](int stage) { progress.Set(current.name(), stage, timeline.size()); },
                           [&](int stage, const Verdict& verdict) {
                             progress.Add(timeline.module_index(), stage, verdict);
                           }};
  HLOSCOPE_ASSIGN_OR_RETURN(options.inputs, timeline.ChooseInputs(inputs, current));
  HLOSCOPE_ASSIGN_OR_RETURN(const Bisection bisection, hloscope::Bisect(timeline, options));
  const DumpModule* module =
      timeline.folder() ? &timeline.folder()->modules[timeline.module_index()] : nullptr;
  return Answer{timeline.module_index(), bisection.culprit,
                tr("Bisect: %1%2.\n%3")
                    .arg(Q(bisection.summary), Whereabouts(bisection, module),
                         Explanation(bisection, timeline))};
}

absl::StatusOr<Bisector::Answer> Bisector::BisectFolder(const Timeline& timeline,
                                                        const InputRequest& inputs,
                                                        const CheckOptions& limits,
                                                        Progress& progress) {
  const DumpModule* first = timeline.folder()->modules.data();
  std::vector<const DumpModule*> modules = timeline.folder()->LargestFirst();
  std::ranges::stable_partition(
      modules, [&](const DumpModule* each) { return each == first + timeline.module_index(); });
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpBisection all,
                            BisectModules(
                                modules, inputs, limits,
                                [&](const DumpModule& module, int stage) {
                                  progress.Set(module.name, stage, std::ssize(module.stages));
                                },
                                [&](const DumpModule& module, int stage, const Verdict& verdict) {
                                  progress.Add(static_cast<int>(&module - first), stage, verdict);
                                }));
  const ModuleBisection& deciding = all.deciding();
  QString text = Explanation(deciding.bisection, Recording(*deciding.module));
  if (modules.size() > 1 && all.outcome != Bisection::Outcome::kAgree) {
    text = tr("In %1: %2").arg(Q(deciding.module->Label()), text);
  }
  QString headline =
      tr("Bisect: %1%2.").arg(Q(all.summary), Whereabouts(deciding.bisection, deciding.module));
  for (const std::string& warning : deciding.warnings)
    headline += tr(" Warning: %1.").arg(Q(warning));
  return Answer{static_cast<int>(deciding.module - first), deciding.bisection.culprit,
                headline + u'\n' + text};
}

void Bisector::Cancel() {
  bisecting_.Cancel();
  culprit_.reset();
  verdicts_.clear();
  notifier_.Notify(Change::kVerdicts);
}

const Verdict* Bisector::VerdictOf(int stage) const {
  const auto found = verdicts_.find(stage);
  return found == verdicts_.end() ? nullptr : &found->second;
}

void Bisector::CatchUp() {
  std::map<int, Verdict> reached = progress_->TakeVerdicts(document_.timeline().module_index());
  if (reached.empty()) return;
  verdicts_.merge(reached);
  notifier_.Notify(Change::kVerdicts);
}

void Bisector::Bisect(const InputRequest& inputs) {
  Cancel();
  progress_ = std::make_shared<Progress>();
  activity_.Relabel(bisecting_, progress_->label());
  bisecting_.Start(
      [timeline = document_.timeline(), stage = document_.current(), inputs, progress = progress_,
       saved = EvaluationLimits()](const Cancellation& cancellation) {
        CheckOptions limits = saved;
        limits.eval.cancellation = cancellation;
        return timeline.size() == timeline.recorded_count()
                   ? BisectFolder(timeline, inputs, limits, *progress)
                   : BisectTimeline(timeline, *stage->module, inputs, limits, *progress);
      },
      [this](const absl::StatusOr<Answer>& answer) {
        if (!answer.ok()) return activity_.Fail(answer.status());
        if (!answer->culprit || answer->module == document_.timeline().module_index()) {
          return Show(*answer);
        }
        document_.OpenModule(answer->module, [this, found = *answer] { Show(found); });
      });
}

void Bisector::Show(const Answer& answer) {
  CatchUp();
  culprit_ = answer.culprit;
  emit activity_.bisected(answer.text);
  const std::optional<Bisection::Culprit>& culprit = answer.culprit;
  if (!culprit || culprit->last_agreeing == culprit->stage) return;
  document_.Compare(culprit->last_agreeing, culprit->stage, [this, id = culprit->instruction] {
    if (id) navigator_.GoTo(navigator_.view().Find({*id}));
  });
}

}  // namespace hloscope
