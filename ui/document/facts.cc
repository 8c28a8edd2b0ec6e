#include "ui/document/facts.h"

#include <utility>

namespace hloscope {

StageFacts::StageFacts(StagePtr of)
    : stage(std::move(of)),
      costs(*stage->module),
      collectives(Collectives(*stage->module, costs)),
      replicated(LargestReplicated(*stage->module, costs, /*count=*/500)),
      dynamic_dimensions(DynamicDimensions::Infer(*stage->module)),
      map(*stage->module, costs),
      summary(SummarizeModule(*stage->module)),
      calls(CallTree(*stage->module, costs)),
      blocks(BlockTree(map)) {}

Facts::Facts(Notifier& notifier, Activity& activity) : notifier_(notifier) {
  activity.Watch(analysing_);
}

void Facts::FollowStage(const StagePtr& stage) {
  if (std::exchange(stage_, stage) == stage) return;
  facts_ = nullptr;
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
