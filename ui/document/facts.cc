#include "ui/document/facts.h"

#include <utility>

namespace hloscope {

StageFacts::StageFacts(StagePtr of)
    : stage(std::move(of)),
      costs(*stage->module),
      dynamic_dimensions(DynamicDimensions::Infer(*stage->module)),
      calls(CallTree(*stage->module, costs)),
      scopes(ScopeTree(*stage->module, costs)) {}

Facts::Facts(const Document& document, Activity& activity) {
  activity.Watch(analysing_);
  connect(&document, &Document::viewChanged, this, [this, &document] {
    if (std::exchange(stage_, document.view().stage) == document.view().stage) return;
    facts_ = nullptr;
    emit changed();
    analysing_.Start(
        [stage = stage_](const Cancellation&) { return std::make_shared<const StageFacts>(stage); },
        [this](std::shared_ptr<const StageFacts> facts) {
          facts_ = std::move(facts);
          emit changed();
        });
  });
}

const StageFacts* Facts::Of(const HloComputation* computation) const {
  return facts_ && facts_->stage->module.get() == computation->parent() ? facts_.get() : nullptr;
}

}  // namespace hloscope
