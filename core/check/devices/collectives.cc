#include "core/check/devices/collectives.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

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

// None if `start` does more than to exchange or reduce whole arrays.
std::optional<CollectiveMeaning> MeaningOf(const HloInstruction& start, DeviceGrid grid) {
  absl::StatusOr<DeviceGroups> read = GroupsOf(start, grid);
  if (!read.ok() || start.HasUnknownParts() || start.opcode() == kRaggedAllToAll)
    return std::nullopt;
  const Attributes& written = start.attributes();
  const int64_t devices = grid.count();
  const auto* permute = written.get_if<CollectivePermuteAttributes>();
  const auto* broadcast = written.get_if<CollectiveBroadcastAttributes>();
  if (permute != nullptr || broadcast != nullptr || start.opcode() == kSend) {
    if ((permute && !permute->slice_sizes.empty()) || (broadcast && broadcast->has_dynamic_root))
      return std::nullopt;
    CollectiveMeaning meaning{.source_of = Dims(devices, -1)};
    for (const auto [source, target] : read->pairs) meaning.source_of[target] = source;
    for (size_t i = 0; broadcast != nullptr && i < read->groups.size(); ++i) {
      for (const int64_t device : read->groups[i]) meaning.source_of[device] = read->groups[i][0];
    }
    return meaning;
  }
  CollectiveMeaning meaning{SynchronousForm(start.opcode()), std::move(read->groups)};
  if (const auto* sharded = written.get_if<ShardedCollectiveAttributes>())
    meaning.dimension = sharded->dimension;
  if (const auto* all = written.get_if<AllToAllAttributes>(); all && !all->dimensions.empty())
    meaning.dimension = all->dimensions[0];
  int64_t members = 0;
  for (Dims& group : meaning.groups) {
    members += std::ssize(group);
    if (meaning.opcode == kAllReduce) std::ranges::sort(group);  // HLO leaves the order open.
    if (meaning.exchanges_operands() && std::ssize(group) != start.operand_count())
      return std::nullopt;
  }
  std::ranges::sort(meaning.groups);
  return members == devices ? std::optional(std::move(meaning)) : std::nullopt;
}

// The done that alone reads a start, or null.
Op DoneOf(Op start) {
  const Op user = start->is_root() ? nullptr : start->SoleUser();
  const bool ends = user != nullptr && user->opcode() != kAsyncUpdate &&
                    (HasTrait(user->opcode(), OpcodeInfo::kWaits) || user->opcode() == kSendDone ||
                     user->opcode() == kRecvDone);
  return ends ? user : nullptr;
}

bool AddSite(Op start, Op end, InstructionSpan arrays, ModuleCollectives& found) {
  const auto is_static = [](Op each) {
    return each->shape().is_array() && !each->shape().is_dynamic();
  };
  if (end == nullptr || arrays.empty() || !std::ranges::all_of(arrays, is_static)) return false;
  std::optional<CollectiveMeaning> meaning = MeaningOf(*start, found.grid);
  if (!meaning) return false;
  found.ending_at[end] = {*std::move(meaning), start, {arrays.begin(), arrays.end()}};
  if (start != end) found.starts.insert(start);
  return true;
}

// `transfers` are all the sends and recvs of one channel of a computation.
void AddTransfer(InstructionSpan transfers, ModuleCollectives& found) {
  if (transfers.size() != 2 || transfers[0]->opcode() == transfers[1]->opcode()) return;
  const Op send = transfers[transfers[0]->opcode() != kSend];
  const Op recv = transfers[transfers[0]->opcode() == kSend];
  const Op data = send->operand(0);
  const Op end = DoneOf(recv);
  if (DoneOf(send) == nullptr || end == nullptr || !InvolveSameDevices(*send, *recv, found.grid) ||
      !Compatible(data->shape(), recv->shape().element(0))) {
    return;
  }
  const auto& order = send->parent()->instructions();
  const bool is_ready =
      *std::ranges::find_if(order, [&](Op op) { return op == data || op == end; }) == data;
  if (is_ready && AddSite(send, end, {data}, found)) found.starts.insert(recv);
}

}  // namespace

ModuleCollectives::ModuleCollectives(const HloModule& module, DeviceGrid devices) : grid(devices) {
  for (const HloComputation* computation : module.computations()) {
    std::map<std::optional<int64_t>, Instructions> transfers;
    for (const Op op : computation->instructions()) {
      if (op->opcode() == kAsyncStart) {
        if (Communicates(*op->callee()->root()) && DoneOf(op) != nullptr &&
            op->operand_count() == op->callee()->parameter_count()) {
          starts.insert(op);
        }
      } else if (!Communicates(*op)) {
        continue;
      } else if (const auto* transfer = op->attributes().get_if<TransferAttributes>()) {
        transfers[transfer->channel_id].push_back(op);
      } else {
        const Instructions arrays(op->operands().begin(), op->operands().end());
        AddSite(op, SynchronousForm(op->opcode()) == op->opcode() ? op : DoneOf(op), arrays, *this);
      }
    }
    for (const auto& [channel, of_channel] : transfers) AddTransfer(of_channel, *this);
  }
}

bool InvolveSameDevices(const HloInstruction& a, const HloInstruction& b, DeviceGrid grid) {
  if (a.opcode() == kSend || a.opcode() == kRecv) {
    const auto pairs = [&](const HloInstruction& op) {
      return GroupsOf(op, grid).value_or(DeviceGroups()).pairs;
    };
    return pairs(a) == pairs(b);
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
