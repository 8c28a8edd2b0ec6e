#include "core/check/devices/replication.h"

#include <algorithm>
#include <utility>

#include "core/ir/devices/tiles.h"

namespace hloscope::places {

Replication::Replication(const ValueGraph& graph, absl::FunctionRef<bool(ValueId)> can_be_computed)
    : graph_(graph),
      devices_(std::min(graph.devices.count(), kMaxDevices)),
      partitions_(std::clamp<int64_t>(graph.devices.partitions, 1, devices_)) {
  everywhere_ = PatternBy([](int64_t) { return 0; });
  nowhere_ = PatternBy([](int64_t device) { return device; });
  pattern_of_.assign(graph.on(Side::kBefore).end, everywhere_);
  // The slot of a loop is taken to stay as it starts, until its next value shows otherwise.
  for (bool is_settled = devices_ == 1; !std::exchange(is_settled, true);) {
    for (ValueId id = 0; id < std::ssize(pattern_of_); ++id) {
      const int32_t pattern = Derive(graph[id], can_be_computed(id));
      is_settled &= std::exchange(pattern_of_[id], pattern) == pattern;
    }
  }
}

int32_t Replication::PatternBy(absl::FunctionRef<int64_t(int64_t)> label_of) {
  absl::flat_hash_map<int64_t, int64_t> firsts;
  Dims pattern;
  for (int64_t device = 0; device < devices_; ++device)
    pattern.push_back(firsts.try_emplace(label_of(device), device).first->second);
  const auto [known, is_new] = numbers_.try_emplace(pattern, patterns_.size());
  if (is_new) patterns_.push_back(std::move(pattern));
  return known->second;
}

int32_t Replication::Join(int32_t a, int32_t b) {
  if (a == b || a == everywhere_) return b;
  if (const auto known = joins_.find({a, b}); known != joins_.end()) return known->second;
  return joins_[{a, b}] = PatternBy([&](int64_t device) {
           return patterns_[a][device] * devices_ + patterns_[b][device];
         });
}

int32_t Replication::OfParameter(const Value& value) {
  const HloInstruction& parameter = *value.instruction;
  Dims tile_of = IotaDims(partitions_);
  const Sharding* sharding = LeafSharding(parameter, value.index);
  if (sharding != nullptr && sharding->kind != Sharding::Kind::kUnknown) {
    const absl::StatusOr<Tiles> tiles = TilesOf(*sharding, value.shape.rank());
    const bool says = tiles.ok() && !tiles->is_manual && !tiles->is_unreduced;
    if (says && tiles->partitions.empty()) std::ranges::fill(tile_of, 0);
    for (int64_t i = 0; says && i < std::ssize(tiles->partitions); ++i) {
      const int64_t partition = tiles->partitions[i];
      if (partition >= 0 && partition < partitions_)
        tile_of[partition] = -1 - i / tiles->copy_count();
    }
  }
  const std::vector<bool>& replicated = parameter.attributes<ParameterAttributes>().replication;
  const bool is_shared = value.index < std::ssize(replicated) && replicated[value.index];
  return Join(PatternBy([&](int64_t device) { return tile_of[device % partitions_]; }),
              PatternBy([&](int64_t device) { return is_shared ? 0 : device / partitions_; }));
}

int32_t Replication::After(const CollectiveMeaning& collective, int32_t operands) {
  const Dims alike = patterns_[operands];
  Dims labels(devices_, -1);
  for (size_t device = 0; device < collective.source_of.size(); ++device) {
    if (collective.source_of[device] >= 0) labels[device] = alike[collective.source_of[device]];
  }
  const bool members_differ =
      collective.opcode == Opcode::kReduceScatter || collective.opcode == Opcode::kAllToAll;
  absl::flat_hash_map<Dims, int64_t> kinds;
  for (const Dims& group : collective.groups) {
    const int64_t kind = kinds.try_emplace(SelectDims(alike, group), kinds.size()).first->second;
    for (int64_t i = 0; i < std::ssize(group); ++i)
      labels[group[i]] = kind * devices_ + (members_differ ? i : 0);
  }
  return PatternBy([&](int64_t device) { return labels[device]; });
}

int32_t Replication::Derive(const Value& value, bool can_be_computed) {
  if (value.IsDeviceId()) {
    return PatternBy([&](int64_t device) {
      return value.IsOp(Opcode::kReplicaId) ? device / partitions_ : device % partitions_;
    });
  }
  if (value.kind == Value::Kind::kInput)
    return value.instruction->IsElidedConstant() ? everywhere_ : OfParameter(value);
  if (value.kind == Value::Kind::kOp && !can_be_computed) return nowhere_;
  int32_t joined = everywhere_;
  for (const ValueId operand : value.operands) joined = Join(joined, pattern_of_[operand]);
  return value.kind == Value::Kind::kCollective ? After(graph_.CollectiveOf(value), joined)
                                                : joined;
}

}  // namespace hloscope::places
