#include "ui/document/measurer.h"

#include <utility>

#include "core/timeline/measures/measures.h"
#include "ui/text.h"

namespace hloscope {

Measurements::Measurements(std::shared_ptr<const StageFacts> of,
                           std::shared_ptr<const Profile> profile)
    : facts(std::move(of)),
      reports(ReportsOf(*facts->stage, std::move(profile))),
      memory(MemoryUse::Of(module(), reports.buffers.get())) {
  if (reports.profile != nullptr) timing = Timing::Of(module(), *reports.profile);
  for (const MetricInfo& info : AllMetrics()) {
    metrics.push_back(info.kind == MetricKind::kMemory
                          ? MetricOf(module(), memory)
                          : Measure(info.kind, module(), facts->costs, reports));
  }
}

Measurer::Measurer(Document& document, Notifier& notifier, Activity& activity)
    : document_(document), notifier_(notifier), activity_(activity) {
  activity.Watch(opening_, tr("Reading the profile"));
  activity.Watch(measuring_);
  activity.Watch(tracing_);
  activity.Watch(charting_);
}

void Measurer::FollowTimeline() {
  if (document_.paths() != profiled_paths_ || document_.paths().isEmpty()) {
    opening_.Cancel();
    profile_ = nullptr;
  }
  Chart(charted_);
}

void Measurer::FollowFacts(std::shared_ptr<const StageFacts> facts) {
  if (std::exchange(facts_, facts) != facts) MeasureStage();
}

const Measurements* Measurer::Of(const HloComputation* computation) const {
  return measurements_ && &measurements_->module() == computation->parent() ? measurements_.get()
                                                                            : nullptr;
}

void Measurer::MeasureStage() {
  measuring_.Cancel();
  tracing_.Cancel();
  measurements_ = nullptr;
  advice_.clear();
  if (facts_ != nullptr) {
    measuring_.Start(
        [facts = facts_, profile = profile_](const Cancellation&) {
          auto made = std::make_shared<const Measurements>(facts, profile);
          return std::pair(made, Advise(made->memory, facts->costs, facts->map));
        },
        [this](auto made) {
          std::tie(measurements_, advice_) = std::move(made);
          TraceCopies();
          const bool has_own_profile = profile_ == nullptr && measurements_->timing;
          notifier_.Notify(has_own_profile ? Change::kMeasurements | Change::kProfile
                                           : Change::kMeasurements);
        });
  }
  notifier_.Notify(Change::kMeasurements);
}

void Measurer::TraceCopies() {
  // Copies come last.
  if (advice_.empty() || advice_.back().kind != Advice::Kind::kCopyInLoop) return;
  if (facts_->stage != document_.current()) return;
  tracing_.Start(
      [facts = facts_, advice = advice_, timeline = document_.timeline(),
       index = document_.current_index()](const Cancellation& cancellation) {
        std::vector<Advice> traced = advice;
        NameMakersOfCopies(traced, timeline, index, cancellation);
        return traced;
      },
      [this](std::vector<Advice> traced) {
        advice_ = std::move(traced);
        notifier_.Notify(Change::kAdvice);
      });
}

void Measurer::OpenProfile(const QString& path) {
  profiled_paths_ = document_.paths();
  opening_.Start([file = ToFilePath(path)](const Cancellation&) { return ReadProfileFile(file); },
                 [this](absl::StatusOr<Profile> profile) {
                   if (!profile.ok()) return activity_.Fail(profile.status());
                   profile_ = std::make_shared<const Profile>(*std::move(profile));
                   MeasureStage();
                   Chart(charted_);
                   // What ran is the last stage of a dump.
                   const int last = document_.timeline().recorded_count() - 1;
                   if (document_.current_index() < last && document_.preview() == nullptr) {
                     document_.Select(last);
                   }
                   notifier_.Notify(Change::kProfile);
                 });
}

void Measurer::Chart(std::optional<MetricKind> kind) {
  charting_.Cancel();
  charted_ = kind;
  totals_.clear();
  ChartNext();
  notifier_.Notify(Change::kTotals);
}

void Measurer::ChartNext() {
  const auto next = static_cast<int>(totals_.size());
  if (!charted_ || next >= document_.timeline().recorded_count()) return;
  charting_.Start(
      [kind = *charted_, recording = document_.timeline().recording(), next,
       previous = TotalOfStage(next - 1), profile = profile_](const Cancellation&) {
        return TotalOf(kind, *recording, next, previous, profile);
      },
      [this](std::optional<double> total) {
        totals_.push_back(total);
        ChartNext();
        notifier_.Notify(Change::kTotals);
      });
}

}  // namespace hloscope
