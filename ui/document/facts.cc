#include "ui/document/facts.h"

#include <future>
#include <utility>

#include "core/analysis/shared.h"

namespace hloscope {
namespace {

std::shared_ptr<const StageFacts> FactsOf(const StagePtr& stage) {
  std::future<ListedFacts> listed = std::async([&] { return ListedFacts(stage->module); });
  const std::shared_ptr<const ModuleMap> map = SharedMap(stage->module);
  OutlineNode blocks = BlockTree(*map);
  return std::make_shared<const StageFacts>(
      StageFacts{listed.get(), stage, map, *map, std::move(blocks)});
}

}  // namespace

ListedFacts::ListedFacts(const std::shared_ptr<const HloModule>& module)
    : shared_costs(SharedCosts(module)),
      collectives(Collectives(*module, costs)),
      replicated(LargestReplicated(*module, costs, /*count=*/500)),
      dynamic_dimensions(DynamicDimensions::Infer(*module)),
      summary(SummarizeModule(*module)),
      calls(CallTree(*module, costs)) {}

Facts::Facts(Notifier& notifier, Activity& activity) : notifier_(notifier) {
  activity.Watch(analysing_);
}

void Facts::FollowView(const View& view) {
  const auto known_of = [latest = facts_, earlier = earlier_](const StagePtr& stage) {
    if (latest && latest->stage == stage) return latest;
    return earlier && earlier->stage == stage ? earlier : nullptr;
  };
  earlier_ = known_of(view.before);
  const StagePtr& stage = view.stage;
  if (std::exchange(stage_, stage) == stage) return;
  facts_ = known_of(stage);
  analysing_.Cancel();
  if (facts_ == nullptr) {
    // A stage alone may open on its map. A diff opens on its changes, which come first.
    analysing_.set_urgency(view.diff ? JobSlot::Urgency::kBackground : JobSlot::Urgency::kAwaited);
    analysing_.Start([stage](const Cancellation&) { return FactsOf(stage); },
                     [this](std::shared_ptr<const StageFacts> facts) {
                       facts_ = std::move(facts);
                       notifier_.Notify(Change::kFacts);
                     });
  }
  notifier_.Notify(Change::kFacts);
}

const StageFacts* Facts::Of(const HloComputation* computation) const {
  return facts_ && facts_->stage->module.get() == computation->parent() ? facts_.get() : nullptr;
}

}  // namespace hloscope
