#include "ui/document/pass_counts.h"

#include <chrono>
#include <utility>

namespace hloscope {
namespace {

// Counting a large module would compete with drawing it, so it waits in step with its size.
constexpr int64_t kInstructionsPerMillisecond = 50;

}  // namespace

PassCounts::PassCounts(Notifier& notifier, Activity& activity)
    : notifier_(notifier), activity_(activity) {
  delay_.setSingleShot(true);
  connect(&delay_, &QTimer::timeout, this, &PassCounts::CountNext);
  connect(&activity, &Activity::changed, this, &PassCounts::CountNext, Qt::QueuedConnection);
}

void PassCounts::Restart(StagePtr stage) {
  counting_.Cancel();
  counts_.clear();
  stage_ = std::move(stage);
  const int64_t size = stage_->module->instruction_count();
  delay_.start(std::chrono::milliseconds(size / kInstructionsPerMillisecond));
  notifier_.Notify(Change::kPassCounts);
}

std::optional<int64_t> PassCounts::Of(size_t pass) const {
  return pass < counts_.size() ? counts_[pass] : std::nullopt;
}

bool PassCounts::complete() const {
  return counts_.size() == PassRegistry::Builtin().passes().size();
}

void PassCounts::CountNext() {
  if (stage_ == nullptr || complete() || counting_.running() || delay_.isActive() ||
      !activity_.label().isEmpty()) {
    return;
  }
  const Pass& pass = PassRegistry::Builtin().passes()[counts_.size()];
  counting_.Start(
      [stage = stage_, &pass](const Cancellation& cancellation) {
        return CountRewrites(*stage, pass.name, cancellation);
      },
      [this](const absl::StatusOr<int64_t>& count) {
        counts_.push_back(count.ok() ? std::optional(*count) : std::nullopt);
        notifier_.Notify(Change::kPassCounts);
        CountNext();
      });
}

}  // namespace hloscope
