#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <QObject>

#include "core/analysis/metric/metric.h"
#include "core/picture/map/map_layout.h"
#include "ui/document/facts.h"
#include "ui/document/navigator.h"

namespace hloscope {

// Whether the map is shown in place of the graph, and where the user is on it. A large module opens
// on it; a diff, a plan and going to an instruction bring the graph back.
class MapBrowser final : public QObject {
 public:
  MapBrowser(Navigator& navigator, Notifier& notifier, Activity& activity);

  void FollowView();
  void FollowFacts(const std::shared_ptr<const StageFacts>& facts);
  void FollowNavigator(bool was_revealed);

  bool is_shown() const { return is_shown_; }
  // Of the stage that is shown. Null until it is ready.
  const std::shared_ptr<const ModuleMap>& get() const { return map_; }
  const MapState& state() const { return state_; }
  // Whether the map has yet to be opened as far as the window has room for.
  bool is_fresh() const { return is_fresh_; }
  std::optional<BlockId> selection() const { return selection_; }
  // Grows whenever the selection is to be brought into sight.
  int reveal_count() const { return reveal_count_; }
  MetricKind metric() const { return metric_; }
  const std::vector<int32_t>& places() const { return places_; }  // By block; empty without a diff.

  // Keeps the place: a block leads to its costliest instruction, and an instruction to its block.
  void Show(bool shown);
  void Adopt(MapState opening);
  void Select(std::optional<BlockId> block);
  void Select(Op op);
  // Shows the map, with the instance chosen and its block selected.
  void GoTo(InstanceId id);
  void GoTo(BlockId id) { GoTo(ShownInstance(*map_, state_, id)); }
  // Shows it in the graph; of a block, its first change or else its costliest instruction.
  void Leave(Op op);
  void Leave(BlockId block);
  void Toggle(BlockId block);
  void ChooseRepeat(BlockId block, int delta);
  void SetMetric(MetricKind metric);

 private:
  void NotePlace();
  void RevealPlace();
  void CountPlacesOfDiff();

  Navigator& navigator_;
  Notifier& notifier_;
  std::shared_ptr<const StageFacts> facts_;
  std::shared_ptr<const ModuleMap> map_;
  std::string document_;  // As in View.
  bool is_shown_ = false;
  bool is_fresh_ = true;
  bool was_plain_ = true;  // Whether the last view had no diff and no plan.
  MapState state_;
  std::set<std::string> opened_names_;  // What was open in the last stage.
  std::optional<BlockId> selection_;
  int reveal_count_ = 0;
  MetricKind metric_ = MetricKind::kFlops;
  // The navigator's, when the map last knew it.
  const HloComputation* computation_ = nullptr;
  Op op_ = nullptr;
  std::vector<int32_t> places_;
  JobSlot counting_;
};

}  // namespace hloscope
