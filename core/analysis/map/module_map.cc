#include "core/analysis/map/module_map.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/analysis/map/op_words.h"

namespace hloscope {
namespace {

constexpr int64_t kLargeModule = 500;
constexpr size_t kChunkCount = 12;  // That too long a level is cut into.
constexpr size_t kChunkSize = 24;

}  // namespace

// Makes one block of the groups that stand in the same place of different repeats.
class BlockMerger {
 public:
  struct Member {
    Group* group;
    InstanceId parent;
  };
  using Members = std::vector<Member>;

  explicit BlockMerger(ModuleMap& map) : map_(map) {}

  void AddBlock(const Members& members, BlockId parent) {
    const BlockId id{static_cast<int32_t>(map_.blocks_.size())};
    const Group& first = *members.front().group;
    Block block = {.name = first.name.empty() ? "layer" : first.name,
                   .kind = first.kind,
                   .is_named = first.is_named,
                   .parent = parent};
    if (first.kind == BlockKind::kLoop) {
      block.repeats = map_.roles_.TripsOf(first.loop);
      block.may_end_sooner = map_.roles_.MayEndSooner(first.loop);
    }
    if (first.kind == BlockKind::kRepeat) block.repeats = std::ssize(first.children);
    map_.blocks_.push_back(std::move(block));
    if (id != BlockId::kRoot) map_.blocks_[ToIndex(parent)].children.push_back(id);

    Members instances;  // Each with its own id for a parent, as its children need it.
    for (const auto& [group, parent_instance] : members) {
      if (group->kind != BlockKind::kRepeat) {
        instances.push_back({group, AddInstance({id, parent_instance})});
        continue;
      }
      for (Group& each : group->children)
        instances.push_back(
            {&each, AddInstance({id, parent_instance, each.name, each.difference})});
    }
    for (const auto& [group, instance] : instances) CutLongLeaf(*group);
    if (absl::c_any_of(instances,
                       [](const Member& each) { return !each.group->children.empty(); })) {
      for (const auto& [group, instance] : instances) WrapLeaf(*group);
    }
    for (const auto& [group, instance] : instances) {
      for (const Op op : group->own) map_.instance_of_[ToIndex(op->id())] = instance;
      map_.instances_[ToIndex(instance)].own = std::move(group->own);
    }
    std::vector<Members> children = MatchChildren(instances);
    if (children.size() > kMaxLevelSize) children = Chunk(instances, children);
    for (const Members& child : children) AddBlock(child, id);
  }

 private:
  InstanceId AddInstance(Instance instance) {
    const InstanceId id{static_cast<int32_t>(map_.instances_.size())};
    map_.blocks_[ToIndex(instance.block)].instances.push_back(id);
    if (id != InstanceId::kRoot) map_.instances_[ToIndex(instance.parent)].children.push_back(id);
    map_.instances_.push_back(std::move(instance));
    return id;
  }

  void CutLongLeaf(Group& group) const {
    const OpRoles& roles = map_.roles_;
    const size_t shown = absl::c_count_if(group.own, [&](Op op) { return roles.IsShown(op); });
    if (!group.children.empty() || shown <= kMaxLevelSize) return;
    const size_t count = std::min(kChunkCount, (shown + kChunkSize - 1) / kChunkSize);
    group.children.resize(count);
    size_t passed = 0;
    for (const Op op : std::exchange(group.own, {})) {
      group.children[std::min(passed * count / shown, count - 1)].own.push_back(op);
      passed += roles.IsShown(op);
    }
    // Their files name them only if that tells them apart.
    for (Group& child : group.children) child.name = NameBySource(child.own, roles);
    const bool are_alike = absl::c_all_of(
        group.children, [&](const Group& child) { return child.name == group.children[0].name; });
    for (Group& child : group.children) {
      if (are_alike || child.name.empty()) child.name = NameByOps(child.own, roles);
    }
  }

  // Among twins that have children, one that has none gets one, so that the children add up. A
  // further call of a function needs none, since the first call's children count it.
  void WrapLeaf(Group& group) const {
    const OpRoles& roles = map_.roles_;
    const auto is_op = [&](Op op) { return roles.IsShown(op) && !roles.IsBlock(op); };
    if (!group.children.empty() || absl::c_none_of(group.own, is_op)) return;
    group.children.push_back(
        {.name = "other", .kind = BlockKind::kOther, .own = std::exchange(group.own, {})});
  }

  // The second "norm" of one repeat goes with the second of another. The order is that of the
  // repeat with the most children.
  static std::vector<Members> MatchChildren(Members instances) {
    using Key = std::pair<absl::string_view, BlockKind>;
    absl::flat_hash_map<std::pair<Key, int32_t>, size_t> numbers;
    std::vector<Members> matched;
    const auto visit = [&](const Member& instance, bool adds) {
      absl::flat_hash_map<Key, int32_t> seen;
      for (Group& child : instance.group->children) {
        const Key key = {child.name, child.kind};
        const size_t number = numbers.try_emplace({key, seen[key]++}, matched.size()).first->second;
        if (number == matched.size()) matched.emplace_back();
        if (adds) matched[number].push_back({&child, instance.parent});
      }
    };
    visit(*std::ranges::max_element(instances, {},
                                    [](const Member& each) { return each.group->children.size(); }),
          /*adds=*/false);
    for (const Member& instance : instances) visit(instance, /*adds=*/true);
    return matched;
  }

  // Puts each few of too many children under one more.
  static std::vector<Members> Chunk(const Members& instances,
                                    const std::vector<Members>& children) {
    absl::flat_hash_map<InstanceId, std::vector<Group>> chunked;
    for (size_t chunk = 0; chunk < kChunkCount; ++chunk) {
      const size_t begin = chunk * children.size() / kChunkCount;
      const size_t end = (chunk + 1) * children.size() / kChunkCount;
      const std::string name = absl::StrCat(children[begin].front().group->name, " to ",
                                            children[end - 1].front().group->name);
      absl::flat_hash_map<InstanceId, Group> made;
      for (size_t i = begin; i < end; ++i) {
        for (const auto& [child, parent] : children[i]) {
          made[parent].name = name;
          made[parent].children.push_back(std::move(*child));
        }
      }
      for (auto& [parent, group] : made) chunked[parent].push_back(std::move(group));
    }
    for (const auto& [group, instance] : instances) group->children = std::move(chunked[instance]);
    return MatchChildren(instances);
  }

  ModuleMap& map_;
};

bool NeedsMap(const HloModule& module) { return module.instruction_count() >= kLargeModule; }

ModuleMap::ModuleMap(const HloModule& module, absl::FunctionRef<const CostAnalysis&()> get_costs)
    : module_(module),
      scopes_(module),
      roles_(module, scopes_),
      runs_(module.computation_id_limit()),
      instance_of_(module.instruction_id_limit()) {
  const CostAnalysis& costs = get_costs();
  Group root = GroupInstructions(module, scopes_, roles_, costs);
  BlockMerger(*this).AddBlock({{&root, InstanceId::kRoot}}, BlockId::kRoot);

  for (const HloComputation* computation : module.CallersFirst()) {
    runs_[ToIndex(computation->id())] = costs.RunsOf(*computation);
    const Op caller = scopes_.FirstCaller(*computation);
    const bool is_inline = caller != nullptr && !roles_.HoldsCallees(caller);
    for (const Op op : computation->instructions()) {
      if (is_inline) instance_of_[ToIndex(op->id())] = InstanceOf(caller);
      ++blocks_[ToIndex(BlockOf(op))].instruction_count;
    }
  }
  const std::vector<double> flops = SumUp([&](Op op) { return OwnTotalCost(*op, costs).flops; });
  for (size_t i = blocks_.size(); i-- > 0;) {
    blocks_[i].flops = flops[i];
    if (i > 0)
      blocks_[ToIndex(blocks_[i].parent)].instruction_count += blocks_[i].instruction_count;
  }
}

bool ModuleMap::Holds(BlockId id, Op op) const {
  BlockId holder = BlockOf(op);
  while (holder > id) holder = (*this)[holder].parent;
  return holder == id;
}

std::vector<InstanceId> ModuleMap::PathTo(InstanceId id) const {
  std::vector<InstanceId> path;
  for (; id != InstanceId::kRoot; id = (*this)[id].parent) path.push_back(id);
  absl::c_reverse(path);
  return path;
}

std::string ModuleMap::PathName(BlockId id) const {
  return absl::StrJoin(
      PathTo((*this)[id].instances.front()), "/",
      [&](std::string* out, InstanceId each) { *out += (*this)[(*this)[each].block].name; });
}

std::string ModuleMap::NameOf(InstanceId id) const {
  const std::string& label = (*this)[id].label;
  const std::string& name = (*this)[(*this)[id].block].name;
  if (label.empty()) return name;
  return absl::c_all_of(label, absl::ascii_isdigit) ? absl::StrCat(name, " ", label) : label;
}

std::vector<InstanceId> ModuleMap::RepeatsOf(InstanceId id) const {
  if (id == InstanceId::kRoot) return {id};
  std::vector<InstanceId> repeats = (*this)[(*this)[id].parent].children;
  std::erase_if(repeats, [&](InstanceId each) { return (*this)[each].block != (*this)[id].block; });
  return repeats;
}

Instructions ModuleMap::InstructionsOf(InstanceId id) const {
  Instructions ops;
  for (std::vector<InstanceId> pending = {id}; !pending.empty();) {
    const Instance& instance = (*this)[pending.back()];
    pending.pop_back();
    absl::c_copy(instance.own, std::back_inserter(ops));
    pending.insert(pending.end(), instance.children.rbegin(), instance.children.rend());
  }
  return ops;
}

std::vector<double> ModuleMap::SumUp(absl::FunctionRef<double(Op)> amount) const {
  std::vector<double> per_run(runs_.size());  // Of each computation, with its callees.
  const auto for_each_call = [&](Op op,
                                 absl::FunctionRef<void(const HloComputation*, double)> visit) {
    if (!CostsWhatItCalls(*op)) return;
    for (size_t i = 0; i < op->callees().size(); ++i)
      visit(op->callees()[i], TimesCalled(*op, i, roles_.TripsOf(op)));
  };
  for (const HloComputation* computation : module_.PostOrder()) {
    const size_t index = ToIndex(computation->id());
    for (const Op op : computation->instructions()) {
      if (runs_[index] > 0) per_run[index] += amount(op) / runs_[index];
      for_each_call(op, [&](const HloComputation* callee, double times) {
        per_run[index] += times * per_run[ToIndex(callee->id())];
      });
    }
  }

  // A computation's instructions take the runs that come from its first caller's block, and any
  // other caller takes its own.
  std::vector<double> sums(blocks_.size());
  std::vector<double> own_runs(runs_.size());
  for (const HloComputation* computation : module_.CallersFirst()) {
    const size_t index = ToIndex(computation->id());
    const double runs = computation->is_entry() ? 1 : own_runs[index];
    for (const Op op : computation->instructions()) {
      double& sum = sums[ToIndex(BlockOf(op))];
      sum += runs_[index] > 0 ? amount(op) * (runs / runs_[index]) : amount(op);
      for_each_call(op, [&](const HloComputation* callee, double times) {
        const Op first = scopes_.FirstCaller(*callee);
        if (first != nullptr && BlockOf(first) == BlockOf(op)) {
          own_runs[ToIndex(callee->id())] += runs * times;
        } else {
          sum += runs * times * per_run[ToIndex(callee->id())];
        }
      });
    }
  }
  for (size_t i = sums.size(); i-- > 1;) sums[ToIndex(blocks_[i].parent)] += sums[i];
  return sums;
}

}  // namespace hloscope
