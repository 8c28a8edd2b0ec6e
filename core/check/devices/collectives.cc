#include "core/check/devices/collectives.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "core/ir/devices/groups.h"
#include "core/ir/devices/tiles.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

using enum Opcode;

Opcode SynchronousForm(Opcode opcode) {
  if (opcode == kAllReduceStart) return kAllReduce;
  if (opcode == kAllGatherStart) return kAllGather;
  return opcode == kCollectivePermuteStart ? kCollectivePermute : opcode;
}

// None for a collective whose operands are not all data, each of which it treats by itself.
std::optional<Attributes> PlainAttributes(const HloInstruction& collective) {
  absl::StatusOr<DeviceGroups> read = GroupsOf(collective);
  if (!read.ok() || collective.HasUnknownParts()) return std::nullopt;
  const Attributes& written = collective.attributes();
  const auto participants = [&] {
    std::ranges::sort(read->groups);
    return Participants{.channel_id = 0, .replica_groups = {.listed = read->groups}};
  };
  if (written.get_if<AllReduceAttributes>() != nullptr) {
    for (Dims& group : read->groups) std::ranges::sort(group);  // HLO leaves the order open.
    return AllReduceAttributes{participants()};
  }
  if (const auto* sharded = written.get_if<ShardedCollectiveAttributes>()) {
    return ShardedCollectiveAttributes{.participants = participants(),
                                       .dimension = sharded->dimension};
  }
  if (const auto* all = written.get_if<AllToAllAttributes>();
      all != nullptr && collective.opcode() == kAllToAll && !all->dimensions.empty()) {
    return AllToAllAttributes{participants(), all->dimensions};
  }
  const auto* permute = written.get_if<CollectivePermuteAttributes>();
  if (permute == nullptr || !permute->slice_sizes.empty()) return std::nullopt;
  CollectivePermuteAttributes plain = {.channel_id = 0};
  for (const auto [source, target] : read->pairs)
    plain.source_target_pairs.push_back({source, target});
  std::ranges::sort(plain.source_target_pairs);
  return plain;
}

// What gives the result: the op itself, or the done that alone follows its start. Else null.
Op EndOf(Op op) {
  if (op->opcode() != kAsyncStart && SynchronousForm(op->opcode()) == op->opcode()) return op;
  const Op user = op->SoleUser();
  const bool ends = user != nullptr && !op->is_root() &&
                    HasTrait(user->opcode(), OpcodeInfo::kWaits) && user->opcode() != kAsyncUpdate;
  return ends ? user : nullptr;
}

void ReplaceBy(HloModule& module, Op start, Op end, Op replacement) {
  const std::vector<HloInstruction::Use> uses(end->uses().begin(), end->uses().end());
  for (const auto [user, index] : uses) module.Mutable(user).SetOperand(index, replacement);
  if (end->is_root()) module.SetRoot(replacement);
  module.RemoveInstruction(end);
  if (start != end) module.RemoveInstruction(start);
}

void MakePlain(HloModule& module, Op op) {
  const Op end = EndOf(op);
  if (end == nullptr) return;
  const auto add = [&](InstructionSpec spec) {
    return module.AddInstruction(op->parent(), std::move(spec), op);
  };
  const Instructions operands(op->operands().begin(), op->operands().end());
  if (op->opcode() == kAsyncStart) {
    if (op->operand_count() != op->callee()->parameter_count()) return;
    return ReplaceBy(
        module, op, end,
        add({op->name(), kCall, end->shape(), operands, CallAttributes{}, op->callees()}));
  }
  const std::optional<Attributes> attributes = PlainAttributes(*op);
  const auto is_array = [](Op operand) { return operand->shape().is_array(); };
  if (!attributes || !std::ranges::all_of(operands, is_array)) return;
  const Shape shape = end->shape();
  Instructions parts;
  for (size_t i = 0; i < operands.size(); ++i) {
    parts.push_back(add({op->name(),
                         SynchronousForm(op->opcode()),
                         shape.is_tuple() ? shape.element(i) : shape,
                         {operands[i]},
                         *attributes,
                         op->callees()}));
  }
  ReplaceBy(module, op, end, shape.is_tuple() ? add({op->name(), kTuple, shape, parts}) : parts[0]);
}

}  // namespace

std::unique_ptr<HloModule> WithPlainCollectives(const HloModule& module) {
  std::vector<InstructionId> found;
  for (const HloComputation* computation : module.computations()) {
    for (const Op op : computation->instructions()) {
      const bool wraps_one = op->opcode() == kAsyncStart && Communicates(*op->callee()->root());
      if (wraps_one || (IsCollective(op->opcode()) && Communicates(*op))) found.push_back(op->id());
    }
  }
  if (found.empty()) return nullptr;
  std::unique_ptr<HloModule> plain = module.Clone();
  for (const InstructionId id : found) MakePlain(*plain, plain->Find(id));
  plain->RestoreOrder();
  return plain;
}

bool InvolveSameDevices(const HloInstruction& a, const HloInstruction& b) {
  if (a.opcode() == kSend || a.opcode() == kRecv) {
    return GroupsOf(a).value_or(DeviceGroups()).pairs == GroupsOf(b).value_or(DeviceGroups()).pairs;
  }
  if (a.opcode() != kCustomCall || !DependsOnDevices(a)) return true;
  if (!FitsItsTarget(a) || !FitsItsTarget(b)) return false;
  const auto first = TilesAtBoundary(a);
  const auto second = TilesAtBoundary(b);
  return first.ok() && second.ok() &&
         std::ranges::equal(*first, *second, [](const Tiles& x, const Tiles& y) {
           return x.counts == y.counts && x.partitions == y.partitions;
         });
}

}  // namespace hloscope
