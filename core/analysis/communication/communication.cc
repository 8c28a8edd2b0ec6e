#include "core/analysis/communication/communication.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/base/wording.h"
#include "core/ir/devices/whole_arrays.h"

namespace hloscope {
namespace {

constexpr size_t kMostListed = 4;

// One in a fusion runs whenever the fusion does.
double RunsOf(const HloComputation& computation, const CostAnalysis& costs) {
  return costs.RunsOf(computation.IsFusionBody() ? *computation.callers()[0]->parent()
                                                 : computation);
}

std::string DescribeTiles(const Placement& placement, const Shape& array, bool is_local) {
  const Tiles& tiles = placement.tiles;
  std::vector<std::string> sentences;
  for (int64_t d = 0; d < array.rank(); ++d) {
    if (tiles.counts[d] == 1) continue;
    const bool is_named = !tiles.axes.empty() && !tiles.axes[d].empty();
    const bool is_padded = !is_local && array.dimension(d) % tiles.counts[d] != 0;
    sentences.push_back(absl::StrCat("Dimension ", d, " is cut ", tiles.counts[d], " ways",
                                     is_named ? absl::StrCat(" along ", tiles.axes[d]) : "",
                                     is_padded ? ", and padded at the end." : "."));
  }
  if (tiles.is_manual) {
    sentences.emplace_back("It is in a manual region, where devices have values of their own.");
  } else if (tiles.is_unreduced) {
    sentences.emplace_back("Devices hold partial values, which are yet to be combined.");
  } else if (tiles.tile_count() > 1) {
    sentences.push_back(absl::StrCat("Each tile is on ", Count(placement.copies, "device"), "."));
  } else if (tiles.partitions.size() == 1) {
    sentences.push_back(absl::StrCat("All of it is on device ", tiles.partitions[0], "."));
  } else {
    sentences.emplace_back("Every device holds all of it.");
  }
  if (is_local && tiles.tile_count() > 1) sentences.emplace_back("The shape is that of one tile.");
  return absl::StrJoin(sentences, " ");
}

// `is_local` says that shapes are those of one tile already.
std::vector<Placement> Placements(const HloInstruction& instruction, size_t count, bool is_local) {
  std::vector<Placement> placements;
  const Annotations& annotations = instruction.annotations();
  if (annotations.sharding == nullptr && annotations.frontend_attributes.empty()) return placements;
  int64_t leaf = -1;
  instruction.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& array) {
    ++leaf;
    if (!array.is_array() || array.IsUnbounded() || placements.size() == count) return;
    absl::StatusOr<Tiles> tiles = TilesOf(instruction, leaf);
    if (!tiles.ok()) return;
    const int64_t partitions = instruction.parent()->parent()->header().num_partitions;
    Placement placement = {
        .index = index,
        .tiles = *tiles,
        .tile_sizes = is_local ? array.dimensions() : tiles->TileSizes(array.dimensions()),
        .copies = tiles->partitions.empty() ? partitions : tiles->copy_count()};
    placement.description = DescribeTiles(placement, array, is_local);
    placements.push_back(std::move(placement));
  });
  return placements;
}

// The results of an all-gather or an all-reduce, which its whole group holds.
void AddSharedResults(Op collective, DeviceGrid grid, std::vector<ReplicatedArray>& arrays) {
  const Opcode opcode = collective->opcode();
  const bool gathers = opcode == Opcode::kAllGather || opcode == Opcode::kAllGatherStart;
  if (!gathers && collective->attributes().get_if<AllReduceAttributes>() == nullptr) return;
  const absl::StatusOr<DeviceGroups> groups = GroupsOf(*collective, grid);
  const ShapeIndex results = opcode == Opcode::kAllGatherStart ? ShapeIndex{1} : ShapeIndex{};
  if (!groups.ok() || !collective->shape().HasSubshape(results)) return;
  collective->shape().Subshape(results).ForEachLeaf([&](const ShapeIndex&, const Shape& array) {
    arrays.push_back({collective, array, std::ssize(groups->groups[0])});
  });
}

std::string Path(const DeviceGroups& groups, DimSpan group) {
  std::string path = group.size() <= kMostListed
                         ? absl::StrJoin(group, " → ")
                         : absl::StrCat(group[0], " → ", group[1], " … ", group.back());
  return IsRing(groups, group) ? absl::StrCat(path, " → ", group[0]) : path;
}

}  // namespace

std::vector<Collective> Collectives(const HloModule& module, const CostAnalysis& costs) {
  std::vector<Collective> collectives;
  const DeviceGrid grid = NamedDevices(module);
  for (const HloComputation* computation : module.computations()) {
    const double runs = RunsOf(*computation, costs);
    for (const Op op : computation->instructions()) {
      if (runs == 0 || !Communicates(*op) || op->opcode() == Opcode::kRecv) continue;
      const absl::StatusOr<DeviceGroups> groups = GroupsOf(*op, grid);
      collectives.push_back(
          {op,
           groups.ok() ? DescribeGroups(*groups) : absl::StrCat("It ", groups.status().message()),
           groups.ok() ? BytesSent(*op, *groups) : 0, runs});
    }
  }
  std::ranges::stable_sort(collectives, std::greater(), &Collective::total_bytes);
  return collectives;
}

double TotalBytes(absl::Span<const Collective> collectives) {
  double bytes = 0;
  for (const Collective& each : collectives) bytes += each.total_bytes();
  return bytes;
}

std::string DescribeTraffic(const HloModule& module, const CostAnalysis& costs,
                            absl::Span<const Collective> collectives) {
  const int64_t devices = NamedDevices(module).count();
  std::string text = Count(devices, "device");
  if (devices != DeviceCount(module)) text += ", going by its collectives";
  absl::StrAppend(
      &text, collectives.empty()
                 ? "; no collectives"
                 : absl::StrCat("; each sends up to ", HumanBytes(TotalBytes(collectives)), " in ",
                                Count(collectives.size(), "collective")));
  if (!collectives.empty() && costs.Of(*module.entry()).has_unknown_trips)
    text += "; loops of unknown length count at their cap, or once";
  if (module.header().num_partitions > 1 && module.entry()->parameter_count() > 0 &&
      LeafSharding(*module.entry()->parameter(0), 0) != nullptr && !IsPartitioned(module)) {
    text += "; the partitioner may add some";
  }
  return text;
}

std::vector<ReplicatedArray> LargestReplicated(const HloModule& module, const CostAnalysis& costs,
                                               size_t count) {
  std::vector<ReplicatedArray> arrays;
  const bool is_local = IsPartitioned(module);
  const DeviceGrid grid = NamedDevices(module);
  for (const HloComputation* computation : module.computations()) {
    if (costs.RunsOf(*computation) == 0) continue;
    for (const Op op : computation->instructions()) {
      AddSharedResults(op, grid, arrays);
      // These only pass on arrays that are listed where they are made.
      const OpCategory category = Info(op->opcode()).category;
      if (category == OpCategory::kStructure || category == OpCategory::kCommunication ||
          (category == OpCategory::kCall && !op->callees().empty()) ||
          (category == OpCategory::kParameter && !computation->is_entry())) {
        continue;
      }
      for (const Placement& each : Placements(*op, count, is_local)) {
        if (each.tiles.is_manual || each.tiles.is_unreduced) continue;
        arrays.push_back(
            {op, op->shape().Subshape(each.index).WithDimensions(each.tile_sizes), each.copies});
      }
    }
  }
  std::erase_if(arrays, [](const ReplicatedArray& each) { return each.copies < 2; });
  std::ranges::stable_sort(arrays, std::greater(),
                           [](const ReplicatedArray& each) { return each.shape.ByteSize(); });
  arrays.resize(std::min(arrays.size(), count));
  return arrays;
}

std::vector<Placement> PlacementsOf(const HloInstruction& instruction, size_t count) {
  return Placements(instruction, count, IsPartitioned(*instruction.parent()->parent()));
}

std::string DeviceList(DimSpan devices) {
  if (devices.size() < 3) return absl::StrJoin(devices, ", ");
  const int64_t step = devices[1] - devices[0];
  const auto breaks_step = [&](int64_t a, int64_t b) { return b - a != step; };
  const bool is_even = std::ranges::adjacent_find(devices, breaks_step) == devices.end();
  if (is_even && step == 1) return absl::StrCat(devices[0], "–", devices.back());
  if (devices.size() <= kMostListed) return absl::StrJoin(devices, ", ");
  return absl::StrCat(absl::StrJoin(devices.first(is_even ? 2 : 3), ", "), " … ", devices.back());
}

std::string DescribeGroups(const DeviceGroups& groups) {
  const std::vector<Dims>& all = groups.groups;
  if (all.empty()) return "no devices";
  const bool are_pairs = !groups.pairs.empty();
  const auto [smallest, largest] = std::ranges::minmax_element(all, {}, &Dims::size);
  std::string text = Count(all.size(), !are_pairs               ? "group"
                                       : IsRing(groups, all[0]) ? "ring"
                                                                : "chain");
  absl::StrAppend(&text, " of ", smallest->size() < largest->size() ? "up to " : "",
                  largest->size(), groups.axes.empty() ? "" : " along ", groups.axes, ": ");
  for (size_t i = 0; i < std::min<size_t>(all.size(), 2); ++i) {
    absl::StrAppend(&text, i > 0 ? ", " : "",
                    are_pairs ? Path(groups, all[i]) : absl::StrCat("{", DeviceList(all[i]), "}"));
  }
  return all.size() > 2 ? text + ", …" : text;
}

bool IsRing(const DeviceGroups& groups, DimSpan group) {
  return std::ranges::count(groups.pairs, DevicePair{group.back(), group.front()}) > 0;
}

}  // namespace hloscope
