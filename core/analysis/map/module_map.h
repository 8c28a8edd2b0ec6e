#pragma once

// A module as its author thinks of it: nested blocks, in which repeats are folded.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/analysis/cost.h"
#include "core/analysis/map/groups.h"
#include "core/analysis/map/op_roles.h"
#include "core/analysis/metric/metric.h"
#include "core/analysis/scopes/scopes.h"

namespace hloscope {

// Both count up from the root's, and a parent's is lower than its children's.
enum class BlockId : int32_t { kRoot };
enum class InstanceId : int32_t { kRoot };
constexpr size_t ToIndex(BlockId id) { return static_cast<size_t>(id); }
constexpr size_t ToIndex(InstanceId id) { return static_cast<size_t>(id); }

// The most children of a block, and the most shown instructions of an instance without children.
inline constexpr size_t kMaxLevelSize = 40;

// "attention", in all the layers that have it.
struct Block {
  bool is_end() const { return kind == BlockKind::kParameters || kind == BlockKind::kResult; }

  std::string name;
  BlockKind kind = BlockKind::kPlain;
  bool is_named = false;  // As in Group.
  // For each instance of its parent: its instances, or a loop's trips. None if those are unknown.
  std::optional<int64_t> repeats = 1;
  bool may_end_sooner = false;  // Of a loop whose trips are only a bound.
  BlockId parent{};
  std::vector<BlockId> children;
  std::vector<InstanceId> instances;
  int64_t instruction_count = 0;  // Both of all its instances, with their children.
  double flops = 0;
};

// The attention of layer 3.
struct Instance {
  BlockId block{};
  InstanceId parent{};
  std::string label;                 // Only of a repeat: the author's name for it, or its number.
  std::string difference;            // From the commonest of the repeats. Empty if there is none.
  std::vector<InstanceId> children;  // In the order of their blocks.
  Instructions own;                  // What no child holds. With children, none of these is shown.
};

// Whether it is too large to be taken in as a graph.
bool NeedsMap(const HloModule& module);

// Blocks come from scopes, else from calls, loops and repeated structure. Every instruction is in
// exactly one instance: one of a fusion, a reducer or a small function is where its first caller
// is. It takes any module, valid or not, which must outlive it.
class ModuleMap {
 public:
  ModuleMap(const HloModule& module, const CostAnalysis& costs)
      : ModuleMap(module, [&]() -> const CostAnalysis& { return costs; }) {}
  // Asks for the costs once, as late as it can, so that another core can work them out meanwhile.
  ModuleMap(const HloModule& module, absl::FunctionRef<const CostAnalysis&()> get_costs);

  const HloModule& module() const { return module_; }
  const ScopeIndex& scopes() const { return scopes_; }
  const OpRoles& roles() const { return roles_; }
  size_t block_count() const { return blocks_.size(); }
  const Block& operator[](BlockId id) const { return blocks_[ToIndex(id)]; }
  const Instance& operator[](InstanceId id) const { return instances_[ToIndex(id)]; }

  InstanceId InstanceOf(Op op) const { return instance_of_[ToIndex(op->id())]; }
  BlockId BlockOf(Op op) const { return (*this)[InstanceOf(op)].block; }
  bool Holds(BlockId id, Op op) const;  // At any depth.
  // From a child of the root down to `id`.
  std::vector<InstanceId> PathTo(InstanceId id) const;
  // "forward/layer/attention".
  std::string PathName(BlockId id) const;
  // With "layer 3" for a repeat.
  std::string NameOf(InstanceId id) const;
  // The instances that share its block and its parent, itself included.
  std::vector<InstanceId> RepeatsOf(InstanceId id) const;
  // Its own, and those of its children.
  Instructions InstructionsOf(InstanceId id) const;

  // By block, with its children. A function that is called from several blocks counts in each by
  // how often it runs there.
  std::vector<double> SumUp(const Metric& metric) const {
    return SumUp([&](Op op) { return metric.Of(*op); });
  }

 private:
  friend class BlockMerger;

  std::vector<double> SumUp(absl::FunctionRef<double(Op)> amount) const;

  const HloModule& module_;
  ScopeIndex scopes_;
  OpRoles roles_;
  std::vector<double> runs_;  // By computation.
  std::vector<Block> blocks_;
  std::vector<Instance> instances_;
  std::vector<InstanceId> instance_of_;
};

}  // namespace hloscope
