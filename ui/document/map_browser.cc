#include "ui/document/map_browser.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/picture/map/map_scene.h"

namespace hloscope {

MapBrowser::MapBrowser(Navigator& navigator, Notifier& notifier, Activity& activity)
    : navigator_(navigator), notifier_(notifier) {
  activity.Watch(counting_);
}

void MapBrowser::NotePlace() {
  computation_ = navigator_.computation();
  op_ = navigator_.selection();
}

void MapBrowser::FollowView() {
  const View& view = navigator_.view();
  const bool is_plain = view.diff == nullptr && view.steps == nullptr;
  if (std::exchange(document_, view.document) != view.document) {
    is_shown_ = is_plain && NeedsMap(*view.stage->module);
    opened_names_.clear();
    state_ = {};
  }
  const bool leaves_plain = std::exchange(was_plain_, is_plain) && !is_plain;
  if (leaves_plain || view.steps != nullptr || !NeedsMap(*view.stage->module)) is_shown_ = false;
  NotePlace();
  CountPlacesOfDiff();
  notifier_.Notify(Change::kMap);
}

void MapBrowser::FollowFacts(const std::shared_ptr<const StageFacts>& facts) {
  if (facts == facts_) return;
  if (map_ != nullptr) {
    opened_names_.clear();
    for (const BlockId id : state_.opened) opened_names_.insert(map_->PathName(id));
  }
  facts_ = facts;
  map_ = facts ? facts->shared_map : nullptr;
  state_ = {};
  selection_.reset();
  for (size_t i = 1; map_ && !opened_names_.empty() && i < map_->block_count(); ++i) {
    if (opened_names_.contains(map_->PathName(BlockId(i)))) state_.opened.insert(BlockId(i));
  }
  is_fresh_ = state_.opened.empty();
  CountPlacesOfDiff();
  notifier_.Notify(Change::kMap);
}

void MapBrowser::FollowNavigator(bool was_revealed) {
  if (computation_ == navigator_.computation() && op_ == navigator_.selection()) return;
  NotePlace();
  selection_.reset();
  if (was_revealed) is_shown_ = false;
  notifier_.Notify(Change::kMap);
}

void MapBrowser::CountPlacesOfDiff() {
  counting_.Cancel();
  places_.clear();
  const std::shared_ptr<const ModuleDiff>& diff = navigator_.view().diff;
  if (!is_shown_ || !map_ || !diff || diff->after.get() != &map_->module()) return;
  counting_.Start([map = map_, diff](const Cancellation&) { return CountPlaces(*map, *diff); },
                  [this](std::vector<int32_t> places) {
                    places_ = std::move(places);
                    notifier_.Notify(Change::kMap);
                  });
}

void MapBrowser::RevealPlace() {
  // A diff is best seen whole, and it always has something selected.
  if (map_ == nullptr || navigator_.view().diff != nullptr) return;
  if (selection_) return state_.Reveal(*map_, ShownInstance(*map_, state_, *selection_));
  if (op_ == nullptr && computation_->is_entry()) return;
  const InstanceId instance = map_->InstanceOf(op_ != nullptr ? op_ : computation_->root());
  if (instance == InstanceId::kRoot) return;
  state_.Reveal(*map_, instance);
  const bool has_card =
      op_ && map_->roles().IsShown(op_) && absl::c_linear_search((*map_)[instance].own, op_);
  if (has_card) {
    state_.opened.insert((*map_)[instance].block);
  } else {
    selection_ = (*map_)[instance].block;
  }
  ++reveal_count_;
}

void MapBrowser::Show(bool shown) {
  if (navigator_.view().empty() || shown == is_shown_) return;
  if (!shown) return selection_ ? Leave(*selection_) : Leave(op_);
  is_shown_ = true;
  RevealPlace();
  CountPlacesOfDiff();
  notifier_.Notify(Change::kMap);
}

void MapBrowser::Leave(Op op) {
  is_shown_ = false;
  if (op != nullptr) {  // So that coming straight back finds the same block.
    if (selection_ && !map_->Holds(*selection_, op)) selection_.reset();
    op_ = op;
    computation_ = op->parent();
  }
  navigator_.GoTo(op);
  notifier_.Notify(Change::kMap);
}

void MapBrowser::Leave(BlockId block) {
  selection_ = block;
  if (const ModuleDiff* diff = navigator_.view().diff.get()) {
    const auto change = absl::c_find_if(diff->instructions, [&](const InstructionDiff& entry) {
      return entry.state != DiffState::kUnchanged && entry.after && map_->Holds(block, entry.after);
    });
    if (change != diff->instructions.end()) return Leave(change->after);
  }
  const Instructions costliest =
      CostliestIn(*map_, ShownInstance(*map_, state_, block), facts_->costs, 1);
  Leave(costliest.empty() ? nullptr : costliest.front());
}

void MapBrowser::Adopt(MapState opening) {
  state_ = std::move(opening);
  is_fresh_ = false;
  notifier_.Notify(Change::kMap);
}

void MapBrowser::Select(std::optional<BlockId> block) {
  selection_ = block;
  op_ = nullptr;
  if (!block) computation_ = map_->module().entry();
  block ? navigator_.Select(nullptr) : navigator_.GoTo(computation_);
  notifier_.Notify(Change::kMap);
}

void MapBrowser::Select(Op op) {
  selection_.reset();
  op_ = op;
  computation_ = op->parent();
  navigator_.GoTo(op);
  notifier_.Notify(Change::kMap);
}

void MapBrowser::GoTo(InstanceId id) {
  state_.Reveal(*map_, id);
  ++reveal_count_;
  if (!std::exchange(is_shown_, true)) CountPlacesOfDiff();
  Select((*map_)[id].block);
}

void MapBrowser::Toggle(BlockId block) {
  if (!state_.opened.insert(block).second) state_.opened.erase(block);
  Select(block);
}

void MapBrowser::ChooseRepeat(BlockId block, int delta) {
  const std::vector<InstanceId> repeats = map_->RepeatsOf(ShownInstance(*map_, state_, block));
  size_t& chosen = state_.chosen[block];
  chosen = (std::min(chosen, repeats.size() - 1) + repeats.size() + delta) % repeats.size();
  Select(block);
}

void MapBrowser::SetMetric(MetricKind metric) {
  metric_ = metric;
  notifier_.Notify(Change::kMap);
}

}  // namespace hloscope
