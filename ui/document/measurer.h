#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <QObject>
#include <QStringList>

#include "core/analysis/memory/advice.h"
#include "core/analysis/metric/metric.h"
#include "core/analysis/metric/timing.h"
#include "ui/document/document.h"
#include "ui/document/facts.h"

namespace hloscope {

// Every metric of one stage, with what XLA's reports and a profile say about it.
struct Measurements {
  Measurements(std::shared_ptr<const StageFacts> of, std::shared_ptr<const Profile> profile);

  const HloModule& module() const { return *facts->stage->module; }
  const absl::StatusOr<Metric>& Of(MetricKind kind) const {
    return metrics[static_cast<size_t>(kind)];
  }

  std::shared_ptr<const StageFacts> facts;
  Reports reports;
  MemoryUse memory;
  std::optional<Timing> timing;
  std::vector<absl::StatusOr<Metric>> metrics;
};

// Measures the stage that is shown, and the recorded stages for a chart, in the background.
class Measurer final : public QObject {
 public:
  Measurer(Document& document, Notifier& notifier, Activity& activity);

  void FollowTimeline();
  void FollowFacts(std::shared_ptr<const StageFacts> facts);

  // Whether it is working on figures that nobody has asked for.
  bool is_measuring_unasked() const { return measuring_.running() && profile_ == nullptr; }
  // Null until they are ready.
  const std::shared_ptr<const Measurements>& get() const { return measurements_; }
  // Null also if the computation is of another stage.
  const Measurements* Of(const HloComputation* computation) const;
  // The passes that added copies are named a little later.
  const std::vector<Advice>& advice() const { return advice_; }

  // Its times then go with every stage, until other files are opened.
  void OpenProfile(const QString& path);

  // None leaves the chart to the counts of instructions.
  void Chart(std::optional<MetricKind> kind);
  std::optional<MetricKind> charted() const { return charted_; }
  // None until it is known, and for a stage that has none.
  std::optional<double> TotalOfStage(int index) const {
    return index >= 0 && index < std::ssize(totals_) ? totals_[index] : std::nullopt;
  }

 private:
  void MeasureStage();
  void TraceCopies();
  void ChartNext();

  Document& document_;
  Notifier& notifier_;
  Activity& activity_;
  std::shared_ptr<const StageFacts> facts_;
  std::shared_ptr<const Profile> profile_;
  QStringList profiled_paths_;  // That were open when the profile was.
  std::shared_ptr<const Measurements> measurements_;
  std::vector<Advice> advice_;
  std::optional<MetricKind> charted_;
  std::vector<std::optional<double>> totals_;
  JobSlot opening_;
  JobSlot measuring_{JobSlot::Urgency::kBackground};
  JobSlot tracing_{JobSlot::Urgency::kBackground};
  JobSlot charting_{JobSlot::Urgency::kBackground};
};

}  // namespace hloscope
