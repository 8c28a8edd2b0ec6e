#include "core/analysis/map/group_tidying.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/map/op_words.h"
#include "core/analysis/map/runs.h"

namespace hloscope {
namespace {

constexpr double kMostFlops = 0.8;
constexpr double kMostInstructions = 0.6;
constexpr double kNearlyEverything = 0.9;
constexpr size_t kMaxUnbundled = 10;
constexpr double kSlightShare = 0.01;
constexpr double kMaxSizeRatio = 2;  // Between two repeats.

bool IsCounted(const Group& group) {
  return group.kind == BlockKind::kRepeat || group.kind == BlockKind::kLoop;
}

template <typename T>
void MoveOnto(std::vector<T>& to, std::vector<T>& from) {
  absl::c_move(from, std::back_inserter(to));
}

Group Enclose(std::vector<Group> children) {
  Group group = {.children = std::move(children)};
  for (const Group& child : group.children) absl::c_copy(child.ops, std::back_inserter(group.ops));
  return group;
}

// Equal for siblings that may be repeats of one another.
size_t TokenOf(const Group& group) {
  if (group.ops.size() == 1 && group.ops[0]->opcode() == Opcode::kCall &&
      !group.ops[0]->callees().empty())
    return absl::HashOf(group.ops[0]->callees());
  size_t token = absl::HashOf(Stem(group.name), group.kind);
  if (group.kind == BlockKind::kRepeat) return absl::HashOf(token, group.children.size());
  for (const Group& child : group.children) {
    if (child.kind == BlockKind::kRepeat) token = absl::HashOf(token, child.children.size());
  }
  if (group.is_named) return token;
  for (const Op op : group.ops) token += absl::HashOf(op->opcode(), op->shape().hash());
  return token;
}

}  // namespace

double GroupTidier::FlopsOf(InstructionSpan ops) const {
  double flops = 0;
  for (const Op op : ops) flops += costs_.Of(*op).flops * costs_.RunsOf(*op->parent());
  return flops;
}

double GroupTidier::SizeOf(const Group& group) const {
  double size = 0;
  for (const Op op : group.ops) size += static_cast<double>(roles_.SizeOf(op));
  return size;
}

void GroupTidier::Tidy(Group& group) const {
  SortByFlow(group.children);
  FoldRepeats(group.children);
  DissolveWrappers(group);
  BundleSlightParts(group);
  GatherOthers(group);
}

void GroupTidier::SortByFlow(std::vector<Group>& groups) const {
  std::vector<std::pair<int32_t, size_t>> order;
  for (const Group& group : groups) {
    // Its last heavy op tells its place best: a sum of gradients may come long after.
    std::pair<bool, int32_t> last;
    for (const Op op : group.ops)
      last = std::max(last, {roles_.HeavyOp(op) != nullptr, roles_.DepthOf(op)});
    order.emplace_back(group.name == "update" ? std::numeric_limits<int32_t>::max() : last.second,
                       order.size());
  }
  absl::c_sort(order);
  std::vector<Group> sorted;
  for (const auto& [depth, index] : order) sorted.push_back(std::move(groups[index]));
  groups = std::move(sorted);
}

Group GroupTidier::Repeat(std::string name, bool is_named, std::vector<Group> repeats) const {
  const bool have_names = repeats.front().name != repeats.back().name;
  std::vector<InstructionSpan> spans;
  for (Group& each : repeats) {
    if (IsCounted(each)) {
      std::vector<Group> inner(1);
      std::swap(inner.front(), each);
      each = Enclose(std::move(inner));
    }
    if (each.name.empty() || !have_names) each.name = absl::StrCat(spans.size());
    spans.emplace_back(each.ops);
  }
  std::vector<std::string> differences = DescribeDifferences(spans, roles_);
  for (size_t i = 0; i < repeats.size(); ++i) repeats[i].difference = std::move(differences[i]);
  Group repeat = Enclose(std::move(repeats));
  repeat.name = std::move(name);
  repeat.kind = BlockKind::kRepeat;
  repeat.is_named = is_named;
  return repeat;
}

void GroupTidier::FoldRepeats(std::vector<Group>& groups) const {
  std::vector<size_t> tokens;
  std::vector<double> sizes;
  for (const Group& group : groups) {
    tokens.push_back(TokenOf(group));
    sizes.push_back(SizeOf(group));
  }
  // One that is far from the middle size of its like is no repeat of them.
  absl::flat_hash_map<size_t, std::vector<double>> sizes_by_token;
  for (size_t i = 0; i < groups.size(); ++i) sizes_by_token[tokens[i]].push_back(sizes[i]);
  for (auto& [token, all] : sizes_by_token) absl::c_sort(all);
  for (size_t i = 0; i < groups.size(); ++i) {
    const std::vector<double>& all = sizes_by_token[tokens[i]];
    const auto [less, more] = std::minmax(sizes[i], all[all.size() / 2]);
    if (more > kMaxSizeRatio * (less + 1)) tokens[i] = absl::HashOf(tokens[i], sizes[i]);
  }
  const std::vector<Run> runs =
      FindRuns(tokens, [](const Run& run) { return run.period == 1 || run.count > 3; });

  std::vector<Group> folded;
  const auto at = [&](size_t i) { return std::make_move_iterator(groups.begin() + i); };
  size_t next = 0;
  for (const Run& run : runs) {
    folded.insert(folded.end(), at(next), at(run.begin));
    const bool is_named = run.period == 1 && groups[run.begin].is_named;
    std::string name(run.period == 1 ? Stem(groups[run.begin].name) : "layer");
    std::string plain_name = run.period == 1 ? groups[run.begin].plain_name : "";
    std::vector<Group> repeats;
    for (next = run.begin; next < run.end(); next += run.period) {
      repeats.push_back(run.period == 1 ? *at(next) : Enclose({at(next), at(next + run.period)}));
      if (run.period == 1) continue;
      for (Group& part : repeats.back().children) part.name.resize(Stem(part.name).size());
    }
    folded.push_back(Repeat(std::move(name), is_named, std::move(repeats)));
    folded.back().plain_name = std::move(plain_name);
  }
  folded.insert(folded.end(), at(next), at(groups.size()));
  groups = std::move(folded);
}

bool GroupTidier::OnlyWraps(const Group& child, const Whole& parent, bool is_only_child) const {
  if (child.kind != BlockKind::kPlain) return false;
  if (is_only_child) return true;
  // Arrows lead to a conditional, and not to its branches.
  if (absl::c_any_of(child.own, [](Op op) { return op->opcode() == Opcode::kConditional; }))
    return false;
  if (child.children.empty() || FlopsOf(child) < kMostFlops * parent.flops) return false;
  // The body of a loop is the layer, and some slicing around it.
  if (!parent.is_named && child.is_named && FlopsOf(child) >= kNearlyEverything * parent.flops)
    return true;
  const double least =
      absl::c_any_of(child.children, IsCounted) ? kMostInstructions : kNearlyEverything;
  return SizeOf(child) >= least * parent.size;
}

void GroupTidier::DissolveWrappers(Group& group) const {
  const auto is_part = [](const Group& each) { return each.kind != BlockKind::kOther; };
  // The body of a backward loop is one scope, and that same scope recomputed.
  const bool has_one_part = absl::c_count_if(group.children, [&](const Group& each) {
                              return each.kind != BlockKind::kPhase || group.is_named;
                            }) == 1;
  const Whole whole = {group.is_named, FlopsOf(group), SizeOf(group)};
  std::vector<Group> kept;
  for (Group& child : group.children) {
    // "h" around "0" to "27", a scan's scope around its loop, or "update" around its updates.
    const bool lends_name =
        !IsCounted(child) && absl::c_count_if(child.children, is_part) == 1 &&
        IsCounted(child.children.front()) &&
        (child.children.front().name.empty() || child.children.front().name == child.name ||
         (!child.children.front().is_named && child.kind == BlockKind::kPlain));
    if (lends_name && child.is_named) {
      child.children.front().name = child.name;
      child.children.front().is_named = true;
    }
    const bool keeps_phases = group.children.size() > 1 && child.children.empty();
    if (!lends_name && !OnlyWraps(child, whole, has_one_part && !keeps_phases)) {
      kept.push_back(std::move(child));
      continue;
    }
    if (!group.is_named && child.is_named && !lends_name) {
      group.name = child.name;
      group.is_named = true;
    }
    MoveOnto(group.own, child.own);
    for (Group& inner : child.children) {
      is_part(inner) ? kept.push_back(std::move(inner)) : MoveOnto(group.own, inner.own);
    }
  }
  group.children = std::move(kept);
}

void GroupTidier::BundleSlightParts(Group& group) const {
  if (group.children.size() <= kMaxUnbundled) return;
  const double slight = kSlightShare * FlopsOf(group);
  const auto is_slight = [&](const Group& each) { return FlopsOf(each) < slight; };
  std::vector<Group> kept;
  for (auto begin = group.children.begin(), end = begin; begin != group.children.end();
       begin = end) {
    end = std::max(begin + 1, std::find_if_not(begin, group.children.end(), is_slight));
    if (end - begin == 1 || end - begin == std::ssize(group.children)) {
      std::move(begin, end, std::back_inserter(kept));
      continue;
    }
    kept.push_back(Enclose({std::make_move_iterator(begin), std::make_move_iterator(end)}));
    kept.back().name = absl::StrCat(end - begin, " small parts");
  }
  group.children = std::move(kept);
}

void GroupTidier::ScatterOthers(Group& group) const {
  if (group.children.empty() || group.children.back().kind != BlockKind::kOther) return;
  MoveOnto(group.own, group.children.back().own);
  group.children.pop_back();
}

void GroupTidier::GatherOthers(Group& group) const {
  ScatterOthers(group);
  if (group.children.empty()) return;
  const auto shown =
      absl::c_stable_partition(group.own, [&](Op op) { return !roles_.IsShown(op); });
  if (shown == group.own.end()) return;
  Instructions others(shown, group.own.end());
  group.own.erase(shown, group.own.end());
  absl::c_stable_sort(others, [&](Op a, Op b) { return roles_.DepthOf(a) < roles_.DepthOf(b); });
  group.children.push_back({.name = "other", .kind = BlockKind::kOther, .own = std::move(others)});
}

void GroupTidier::NameBackwardLayers(Group& group) const {
  constexpr double kLeastWork = 1.5;
  constexpr double kMostWork = 3.5;  // With the forward pass recomputed, it is three times.
  const auto count_of = [&](const Group& each) {
    return each.loop ? roles_.TripsOf(each.loop).value_or(0) : std::ssize(each.children);
  };
  std::vector<Group*> layers;
  for (Group& child : group.children) {
    if (IsCounted(child) && !child.is_named && FlopsOf(child) > FlopsOf(group) / 10)
      layers.push_back(&child);
  }
  if (layers.size() != 2 || count_of(*layers[0]) != count_of(*layers[1])) return;
  const double ratio = FlopsOf(*layers[1]) / FlopsOf(*layers[0]);
  const bool is_updated =
      absl::c_any_of(group.children, [](const Group& each) { return each.name == "update"; });
  if (!is_updated || ratio < kLeastWork || ratio > kMostWork) return;
  layers[0]->name = "layer, forward";
  layers[1]->name = "layer, backward";
  layers[0]->is_named = layers[1]->is_named = true;
}

}  // namespace hloscope
