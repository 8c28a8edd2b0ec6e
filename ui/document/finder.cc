#include "ui/document/finder.h"

#include <utility>

#include <absl/algorithm/container.h>

#include "core/analysis/search.h"
#include "ui/text.h"

namespace hloscope {

Finder::Finder(Navigator& navigator, Notifier& notifier, Activity& activity)
    : navigator_(navigator), notifier_(notifier) {
  activity.Watch(searching_);
}

void Finder::FollowStage(const StagePtr& stage) {
  if (std::exchange(stage_, stage) == stage) return;
  hits_.clear();
  Restart();
  notifier_.Notify(Change::kSearch);
}

void Finder::SetQuery(const QString& query) {
  if (std::exchange(query_, query.trimmed()) != query.trimmed()) Restart();
}

void Finder::Restart() {
  if (stage_ == nullptr) return;
  go_when_found_ = false;
  searching_.Start(
      [stage = stage_, query = query_.toStdString()](const Cancellation& cancellation) {
        return Search(*stage->module, query, cancellation);
      },
      [this](absl::StatusOr<Instructions> hits) {
        error_ = Q(hits.status().message());
        hits_ = std::move(hits).value_or(Instructions());
        notifier_.Notify(Change::kSearch);
        if (go_when_found_) GoToHit(+1);
      });
}

void Finder::GoToHit(int delta) {
  go_when_found_ = searching_.running();
  if (go_when_found_ || hits_.empty()) return;
  const int64_t count = std::ssize(hits_);
  const int64_t here = absl::c_find(hits_, navigator_.selection()) - hits_.begin();
  navigator_.GoTo(hits_[here == count ? 0 : (here + delta + count) % count]);
}

}  // namespace hloscope
