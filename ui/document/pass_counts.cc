#include "ui/document/pass_counts.h"

#include <chrono>

namespace hloscope {
namespace {

// Counting a large module would compete with drawing it, so it waits in step with its size.
constexpr int64_t kInstructionsPerMillisecond = 50;

}  // namespace

PassCounts::PassCounts(const Document& document, Activity& activity)
    : document_(document), activity_(activity) {
  delay_.setSingleShot(true);
  connect(&delay_, &QTimer::timeout, this, &PassCounts::CountNext);
  connect(&activity, &Activity::changed, this, &PassCounts::CountNext);
  connect(&document, &Document::currentChanged, this, [this] {
    counting_.Cancel();
    counts_.clear();
    stage_ = document_.current();
    const int64_t size = stage_->module->instruction_count();
    delay_.start(std::chrono::milliseconds(size / kInstructionsPerMillisecond));
    emit changed();
  });
}

std::optional<int64_t> PassCounts::Of(size_t pass) const {
  return pass < counts_.size() ? counts_[pass] : std::nullopt;
}

bool PassCounts::complete() const {
  return counts_.size() == PassRegistry::Builtin().passes().size();
}

void PassCounts::CountNext() {
  // Others hear of a new stage, and start work, before we do.
  if (stage_ == nullptr || stage_ != document_.current() || complete() || counting_.running() ||
      delay_.isActive() || !activity_.label().isEmpty()) {
    return;
  }
  const Pass& pass = PassRegistry::Builtin().passes()[counts_.size()];
  counting_.Start(
      [stage = stage_, &pass](const Cancellation& cancellation) {
        return CountRewrites(*stage, pass.name, cancellation);
      },
      [this](const absl::StatusOr<int64_t>& count) {
        counts_.push_back(count.ok() ? std::optional(*count) : std::nullopt);
        emit changed();
        CountNext();
      });
}

}  // namespace hloscope
