#include "core/analysis/map/block_facts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "core/analysis/map/op_words.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

// Whether its operands are an input of the block that has it.
bool Reads(const ModuleMap& map, Op op) {
  if (map.roles().HoldsCallees(op)) return op->opcode() != Opcode::kCall;
  return map.roles().IsShown(op) || map[map.BlockOf(op)].kind == BlockKind::kResult;
}

// The child of `id` that holds the instruction; `id` if it does itself, and none if it does not.
std::optional<InstanceId> HolderIn(const ModuleMap& map, InstanceId id, Op op) {
  InstanceId holder = map.InstanceOf(op);
  while (holder > id && map[holder].parent > id) holder = map[holder].parent;
  return holder == id || (holder > id && map[holder].parent == id) ? std::optional(holder)
                                                                   : std::nullopt;
}

Arrays WithoutScalars(const Instructions& values) {
  Arrays arrays, scalars;
  absl::flat_hash_set<Op> seen;
  for (const Op value : values) {
    if (seen.insert(value).second) (value->shape().is_scalar() ? scalars : arrays).Add(value);
  }
  return arrays.count > 0 ? arrays : scalars;
}

// The names of the children that matter most, in order.
std::string PartsText(const ModuleMap& map, const Block& block) {
  constexpr size_t kMaxParts = 3;
  std::vector<BlockId> parts = block.children;
  std::erase_if(parts, [&](BlockId each) { return map[each].kind == BlockKind::kOther; });
  std::ranges::stable_sort(parts, std::greater(), [&](BlockId each) { return map[each].flops; });
  constexpr double kLeastShare = 0.05;
  const size_t notable = absl::c_count_if(
      parts, [&](BlockId each) { return map[each].flops >= kLeastShare * block.flops; });
  const size_t count = std::clamp<size_t>(notable, 1, kMaxParts);
  const bool has_more = parts.size() > count;
  if (has_more) parts.resize(count);
  absl::c_sort(parts);
  return absl::StrJoin(parts, ", ",
                       [&](std::string* out, BlockId each) {
                         const std::string count = CountText(map[each]);
                         absl::StrAppend(out, map[each].name, count.empty() ? "" : " ", count);
                       }) +
         (has_more ? ", …" : "");
}

}  // namespace

void Arrays::Add(Op value) {
  if (count++ == 0) first = value;
  bytes += static_cast<double>(value->shape().ByteSize());
}

std::string Arrays::ToString() const {
  if (count == 1 && first->shape().is_array()) return first->shape().ToStringWithoutLayout();
  return count == 1 ? HumanBytes(bytes)
                    : absl::StrCat(Count(count, "array"), ", ", HumanBytes(bytes));
}

std::vector<BlockLink> LinksIn(const ModuleMap& map, InstanceId id) {
  // For an instruction of "other", the last block that leads to it.
  absl::flat_hash_map<Op, BlockId> passed_on;
  const auto source_of = [&](Op maker) -> std::optional<BlockId> {
    const std::optional<InstanceId> holder = HolderIn(map, id, maker);
    if (!holder || holder == id) return {};
    if (map[map[*holder].block].kind != BlockKind::kOther) return map[*holder].block;
    const auto known = passed_on.find(maker);
    return known == passed_on.end() ? std::nullopt : std::optional(known->second);
  };
  std::vector<InstanceId> children = map[id].children;
  absl::c_stable_partition(
      children, [&](InstanceId each) { return map[map[each].block].kind == BlockKind::kOther; });

  std::map<std::pair<BlockId, BlockId>, Instructions> passing;
  for (const InstanceId child : children) {
    const BlockId to = map[child].block;
    for (const Op op : map.InstructionsOf(child)) {
      if (!Reads(map, op)) continue;
      map.roles().ForEachInput(op, [&](Op value, Op maker) {
        const std::optional<BlockId> from = source_of(maker);
        if (!from || from == to) return;
        if (map[to].kind != BlockKind::kOther) return passing[{to, *from}].push_back(value);
        BlockId& last = passed_on[op];
        last = std::max(last, *from);
      });
    }
  }
  std::vector<BlockLink> links;
  for (const auto& [ends, values] : passing)
    links.push_back({ends.second, ends.first, WithoutScalars(values)});
  return links;
}

BlockBoundary BoundaryOf(const ModuleMap& map, InstanceId id) {
  Instructions in, out;
  for (const Op op : map.InstructionsOf(InstanceId::kRoot)) {
    if (!Reads(map, op)) continue;
    const bool is_inside = HolderIn(map, id, op).has_value();
    map.roles().ForEachInput(op, [&](Op value, Op maker) {
      if (HolderIn(map, id, maker).has_value() == is_inside) return;
      if (!is_inside) out.push_back(value);
      if (is_inside && !map.roles().ParameterOf(value)) in.push_back(value);
    });
  }
  return {WithoutScalars(in), WithoutScalars(out)};
}

Arrays ParametersOf(const ModuleMap& map, BlockId id) {
  const OpRoles& roles = map.roles();
  Instructions parameters;
  for (const InstanceId instance : map[id].instances) {
    for (const Op op : map.InstructionsOf(instance)) {
      if (!roles.IsShown(op) || roles.ParameterOf(op)) continue;
      roles.ForEachInput(op, [&](Op value, Op) {
        if (const Op parameter = roles.ParameterOf(value)) parameters.push_back(parameter);
      });
    }
  }
  return WithoutScalars(parameters);
}

Instructions CostliestIn(const ModuleMap& map, InstanceId id, const CostAnalysis& costs,
                         size_t count) {
  Instructions ops = map.InstructionsOf(id);
  std::ranges::stable_sort(ops, std::greater(), [&](Op op) {
    const Cost cost = OwnTotalCost(*op, costs);
    return std::tuple(cost.flops, cost.bytes, map.roles().IsShown(op));
  });
  ops.resize(std::min(ops.size(), count));
  return ops;
}

std::string DescribeBlock(const ModuleMap& map, BlockId id) {
  const Block& block = map[id];
  std::string text = Count(block.instruction_count, "instruction");
  if (block.instances.size() > 1)
    absl::StrAppend(&text, " in ", Count(std::ssize(block.instances), "repeat"));
  if (block.kind == BlockKind::kLoop) {
    absl::StrAppend(&text, ", in a loop of ", block.may_end_sooner ? "at most " : "",
                    block.repeats ? Count(*block.repeats, "trip") : "unknown length");
  }
  if (block.parent != BlockId::kRoot)
    absl::StrAppend(&text, ", under ", map.PathName(block.parent));
  return text + ".";
}

std::string ShareText(double part, double whole) {
  const double percent = 100 * part / whole;
  if (!(percent > 0) || !std::isfinite(percent)) return "";
  return percent < 0.5 ? "<1%" : absl::StrCat(std::lround(percent), "%");
}

std::string CountText(const Block& block) {
  if (block.kind != BlockKind::kRepeat && block.kind != BlockKind::kLoop) return "";
  return absl::StrCat(block.may_end_sooner ? "× ≤ " : "× ",
                      block.repeats ? GroupDigits(*block.repeats) : "?");
}

std::string LikenessText(const ModuleMap& map, InstanceId id) {
  if (map[map[id].block].kind != BlockKind::kRepeat) return "";
  std::vector<std::string> odd;
  bool only_sizes = true;
  for (const InstanceId each : map.RepeatsOf(id)) {
    if (map[each].difference.empty()) continue;
    const std::string& label = map[each].label;
    odd.push_back(absl::c_all_of(label, absl::ascii_isdigit) ? "#" + label : label);
    only_sizes &= map[each].difference == kOtherSizes;
  }
  if (odd.empty()) return "all alike";
  if (odd.size() <= 2 && *map[map[id].block].repeats > 2 * std::ssize(odd))
    return absl::StrCat("all alike but ", absl::StrJoin(odd, " and "));
  return only_sizes ? "sizes differ"
                    : absl::StrCat(odd.size(), odd.size() == 1 ? " differs" : " differ");
}

std::string ContentsText(const ModuleMap& map, InstanceId id) {
  const Block& block = map[map[id].block];
  if (block.is_end()) {
    Arrays arrays;
    const Instructions& own = map[id].own;
    for (const Op value :
         block.kind == BlockKind::kResult ? own.front()->operands() : InstructionSpan(own))
      arrays.Add(value);
    return arrays.ToString();
  }
  const bool is_overview =
      block.kind != BlockKind::kPlain ||
      absl::c_any_of(block.children, [&](BlockId each) { return map[each].repeats > 2; });
  if (is_overview && absl::c_any_of(block.children, [&](BlockId each) {
        return map[each].is_named || map[each].repeats > 2;
      }))
    return PartsText(map, block);
  const Instructions ops = map.InstructionsOf(id);
  const std::string main_ops = CountMainOps(ops, map.roles());
  if (main_ops != block.name) return main_ops;
  return Count(absl::c_count_if(ops, [&](Op op) { return map.roles().IsShown(op); }), "op");
}

std::vector<BlockId> SearchBlocks(const ModuleMap& map, absl::string_view query) {
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(query), ' ', absl::SkipWhitespace());
  std::vector<BlockId> hits;
  for (size_t i = 1; i < map.block_count() && !words.empty(); ++i) {
    const Block& block = map[BlockId(i)];
    const std::string name = absl::AsciiStrToLower(block.name);
    const auto has = [&](const std::string& word) { return absl::StrContains(name, word); };
    if (block.is_named && !block.is_end() && absl::c_all_of(words, has)) hits.push_back(BlockId(i));
  }
  std::ranges::stable_sort(hits, std::greater(), [&](BlockId each) { return map[each].flops; });
  return hits;
}

}  // namespace hloscope
