#pragma once

#include <memory>
#include <vector>

#include <QObject>

#include "core/analysis/communication/communication.h"
#include "core/analysis/cost.h"
#include "core/analysis/dynamic/dynamic_dimensions.h"
#include "core/analysis/map/module_map.h"
#include "core/analysis/map/module_summary.h"
#include "core/analysis/outline.h"
#include "ui/document/document.h"

namespace hloscope {

// Those that are made beside the map, on another core.
struct ListedFacts {
  explicit ListedFacts(const std::shared_ptr<const HloModule>& module);

  std::shared_ptr<const CostAnalysis> shared_costs;  // With the map, and the patterns of a diff.
  const CostAnalysis& costs = *shared_costs;
  std::vector<Collective> collectives;
  std::vector<ReplicatedArray> replicated;
  DynamicDimensions dynamic_dimensions;
  ModuleSummary summary;
  OutlineNode calls;
};

struct StageFacts : ListedFacts {
  StagePtr stage;
  std::shared_ptr<const ModuleMap> shared_map;  // With the pictures, for their titles.
  const ModuleMap& map;
  OutlineNode blocks;
};

// The analyses of the stage that is shown, made in the background.
class Facts final : public QObject {
 public:
  Facts(Notifier& notifier, Activity& activity);

  void FollowView(const View& view);

  // Null until they are ready.
  const std::shared_ptr<const StageFacts>& get() const { return facts_; }
  // Null also if the computation is of another stage.
  const StageFacts* Of(const HloComputation* computation) const;

 private:
  Notifier& notifier_;
  StagePtr stage_;
  std::shared_ptr<const StageFacts> facts_;
  // Of the side before a diff, if they were made. Its patterns share them, and Discard finds them.
  std::shared_ptr<const StageFacts> earlier_;
  JobSlot analysing_;
};

}  // namespace hloscope
