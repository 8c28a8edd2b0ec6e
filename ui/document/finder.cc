#include "ui/document/finder.h"

#include <utility>

#include <absl/algorithm/container.h>

#include "core/analysis/map/block_facts.h"
#include "core/analysis/search.h"
#include "ui/text.h"

namespace hloscope {

Finder::Finder(Navigator& navigator, MapBrowser& map, Notifier& notifier, Activity& activity)
    : navigator_(navigator), map_(map), notifier_(notifier) {
  activity.Watch(searching_);
}

void Finder::FollowStage(const StagePtr& stage) {
  if (std::exchange(stage_, stage) == stage) return;
  hits_.clear();
  Restart();
  notifier_.Notify(Change::kSearch);
}

void Finder::FindBlocks() {
  blocks_ = map_.get() ? SearchBlocks(*map_.get(), query_.toStdString()) : std::vector<BlockId>();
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
        FindBlocks();
        if (go_when_found_) GoToHit(+1);
      });
}

int Finder::selected_result() const {
  const auto block = absl::c_find(blocks_, map_.is_shown() ? map_.selection() : std::nullopt);
  if (block != blocks_.end()) return static_cast<int>(block - blocks_.begin());
  return static_cast<int>(std::ssize(blocks_) +
                          (absl::c_find(hits_, navigator_.selection()) - hits_.begin()));
}

void Finder::GoToResult(int index) {
  if (index < std::ssize(blocks_)) return map_.GoTo(blocks_[index]);
  map_.Leave(hits_[index - blocks_.size()]);
}

void Finder::GoToHit(int delta) {
  go_when_found_ = searching_.running();
  const int count = result_count();
  if (go_when_found_ || count == 0) return;
  const int here = selected_result();
  GoToResult(here == count ? 0 : (here + delta + count) % count);
}

}  // namespace hloscope
