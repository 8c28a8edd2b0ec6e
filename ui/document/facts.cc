#include "ui/document/facts.h"

#include <utility>

#include "core/analysis/map/shared_map.h"

namespace hloscope {

StageFacts::StageFacts(StagePtr of)
    : stage(std::move(of)),
      costs(*stage->module),
      listing(std::async([&module = *stage->module, &costs = costs] {
        return ListedFacts{.collectives = Collectives(module, costs),
                           .replicated = LargestReplicated(module, costs, /*count=*/500),
                           .dynamic_dimensions = DynamicDimensions::Infer(module),
                           .summary = SummarizeModule(module),
                           .calls = CallTree(module, costs)};
      })),
      shared_map(SharedMap(stage->module, &costs)),
      blocks(BlockTree(map)) {
  static_cast<ListedFacts&>(*this) = listing.get();
}

Facts::Facts(Notifier& notifier, Activity& activity) : notifier_(notifier) {
  activity.Watch(analysing_);
}

void Facts::FollowView(const View& view) {
  const StagePtr& stage = view.stage;
  if (std::exchange(stage_, stage) == stage) return;
  facts_ = nullptr;
  // A stage alone may open on its map. A diff opens on its changes, which come first.
  analysing_.set_urgency(view.diff ? JobSlot::Urgency::kBackground : JobSlot::Urgency::kAwaited);
  analysing_.Start(
      [stage](const Cancellation&) { return std::make_shared<const StageFacts>(stage); },
      [this](std::shared_ptr<const StageFacts> facts) {
        facts_ = std::move(facts);
        notifier_.Notify(Change::kFacts);
      });
  notifier_.Notify(Change::kFacts);
}

const StageFacts* Facts::Of(const HloComputation* computation) const {
  return facts_ && facts_->stage->module.get() == computation->parent() ? facts_.get() : nullptr;
}

}  // namespace hloscope
