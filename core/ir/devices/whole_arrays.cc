#include "core/ir/devices/whole_arrays.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/strings/match.h>

#include "core/ir/build/builder.h"
#include "core/ir/devices/groups.h"
#include "core/ir/devices/tiles.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

using Array = WholeArrays::Array;

bool HasManualRegions(const HloModule& module) {
  return std::ranges::any_of(module.instructions(), [](Op op) {
    return IsCustomCall(*op, CustomCall::kToParts) || IsCustomCall(*op, CustomCall::kToWhole);
  });
}

// The leaves of the instructions' values, one after another.
std::vector<Array> ArraysOf(InstructionSpan instructions) {
  std::vector<Array> arrays;
  for (const Op instruction : instructions) {
    int64_t leaf = 0;
    instruction->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& shape) {
      const Sharding* sharding = LeafSharding(*instruction, leaf++);
      const bool says = sharding != nullptr && sharding->kind != Sharding::Kind::kUnknown;
      arrays.push_back({shape.dimensions(), says ? std::optional(*sharding) : std::nullopt});
    });
  }
  return arrays;
}

// A partitioned stage only fills gaps: a copy that has become its root may have a stray sharding.
void Merge(std::vector<Array>& known, const std::vector<Array>& seen, bool is_partitioned) {
  if (known.size() != seen.size()) known.assign(seen.size(), {});
  for (size_t i = 0; i < seen.size(); ++i) {
    if (!is_partitioned) known[i].sizes = seen[i].sizes;
    if (seen[i].sharding && !(is_partitioned && known[i].sharding))
      known[i].sharding = seen[i].sharding;
  }
}

// How one array crosses the boundary.
struct Crossing {
  Shape part;  // As the stage has it.
  // If it is cut by tiles: those, and the whole sizes.
  std::optional<Sharding> sharding;
  Dims whole;
  bool stacks_partitions = false;  // As tiles of a new first dimension.
  bool stacks_replicas = false;

  bool changes() const { return sharding || stacks_replicas; }
};

// Gives a clone of a stage its cuts and joins.
class BoundaryWriter {
 public:
  explicit BoundaryWriter(HloModule& module)
      : module_(module), root_(module.entry()->root()), builder_(module, root_) {}

  // Each takes as many crossings from the front as the value has leaves.
  void CutParameter(Op parameter, absl::Span<const Crossing>& crossings) {
    const absl::Span<const Crossing> own = crossings.first(parameter->shape().LeafCount());
    crossings.remove_prefix(own.size());
    if (std::ranges::none_of(own, &Crossing::changes)) return;
    const std::vector<HloInstruction::Use> uses(parameter->uses().begin(), parameter->uses().end());
    Shape shape = parameter->shape();
    size_t leaf = 0;
    parameter->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape&) {
      if (own[leaf++].changes()) shape = shape.WithSubshape(index, OutsideShape(own[leaf - 1]));
    });
    module_.Mutable(parameter).set_shape(shape);
    SetSharding(parameter, std::nullopt);
    leaf = 0;
    const Op parts = MapLeaves(parameter, [&](Op array) { return Cut(array, own[leaf++]); });
    for (const auto [user, index] : uses) module_.Mutable(user).SetOperand(index, parts);
    if (parameter == root_) root_ = parts;
  }

  // Says whether all of it could be built.
  bool JoinResult(absl::Span<const Crossing> crossings) {
    size_t leaf = 0;
    if (std::ranges::any_of(crossings, &Crossing::changes)) {
      root_ = MapLeaves(root_, [&](Op array) { return Join(array, crossings[leaf++]); });
    }
    module_.mutable_header().input_output_aliases.clear();
    module_.mutable_header().buffer_donors.clear();
    return builder_.FinishAsEntry(root_).ok();
  }

 private:
  int64_t replicas() const { return module_.header().replica_count; }

  Shape OutsideShape(const Crossing& crossing) const {
    return Shape::Array(crossing.part.element_type(), crossing.stacks_replicas
                                                          ? Joined({{replicas()}, crossing.whole})
                                                          : crossing.whole);
  }

  Op MapLeaves(Op value, absl::FunctionRef<Op(Op)> change) {
    if (!value->shape().is_tuple()) return change(value);
    Instructions elements;
    for (int64_t i = 0; i < value->shape().tuple_size(); ++i) {
      elements.push_back(MapLeaves(builder_.GetTupleElement(value, i), change));
    }
    return builder_.Tuple(elements);
  }

  void SetSharding(Op instruction, const std::optional<Sharding>& sharding) {
    Annotations annotations = instruction->annotations();
    annotations.sharding = sharding ? std::make_shared<const Sharding>(*sharding) : nullptr;
    module_.Mutable(instruction).set_annotations(std::move(annotations));
  }

  // Whatever reads it may be a bitcast, so it gets the layout that the stage gave it.
  Op Cut(Op array, const Crossing& crossing) {
    if (!crossing.changes()) return array;
    HloBuilder& b = builder_;
    if (crossing.stacks_replicas) {
      Instructions starts(1 + crossing.whole.size(), b.IntegerScalar(ElementType::kU32, 0));
      starts[0] = b.Add(Opcode::kReplicaId, {}, {});
      array =
          b.Reshape(b.DynamicSlice(array, starts, Joined({{1}, crossing.whole})), crossing.whole);
    }
    const Dims& sizes = crossing.part.dimensions();
    if (crossing.sharding) {
      SetSharding(array, crossing.sharding);
      array = b.CustomCall(
          TargetOf(CustomCall::kToParts), {array},
          crossing.part.WithDimensions(crossing.stacks_partitions ? Joined({{1}, sizes}) : sizes));
      if (crossing.stacks_partitions) array = b.Reshape(array, sizes);
    }
    module_.Mutable(array).set_shape(crossing.part);
    return array;
  }

  Op Join(Op array, const Crossing& crossing) {
    HloBuilder& b = builder_;
    if (crossing.sharding) {
      if (crossing.stacks_partitions)
        array = b.Reshape(array, Joined({{1}, crossing.part.dimensions()}));
      array = b.CustomCall(TargetOf(CustomCall::kToWhole), {array},
                           Shape::Array(crossing.part.element_type(), crossing.whole));
      SetSharding(array, crossing.sharding);
    }
    if (!crossing.stacks_replicas) return array;
    return b.Add(Opcode::kAllGather, {b.Reshape(array, Joined({{1}, crossing.whole}))},
                 ShardedCollectiveAttributes{}, OutsideShape(crossing));
  }

  HloModule& module_;
  Op root_;
  HloBuilder builder_;
};

// False if the sharding, or its lack, does not lead from the whole sizes to those of the part.
bool CrossByTiles(const Array& known, const std::optional<Sharding>& sharding, Crossing& crossing) {
  const Dims& sizes = crossing.part.dimensions();
  if (!sharding) return known.sizes == sizes;
  const absl::StatusOr<Tiles> tiles = TilesOf(*sharding, crossing.part.rank());
  if (!tiles.ok() || tiles->is_manual || tiles->is_unreduced) return false;
  Dims whole = sizes;
  for (size_t d = 0; d < whole.size(); ++d) whole[d] = Product({whole[d], tiles->counts[d]});
  if (known.sizes) whole = *known.sizes;
  if (whole.size() != sizes.size() || tiles->TileSizes(whole) != sizes) return false;
  if (!tiles->partitions.empty()) crossing.sharding = sharding;
  crossing.whole = whole;
  return true;
}

void StackPartitions(int64_t partitions, Crossing& crossing) {
  DeviceArray rows = {.dimensions = Dims(1 + crossing.part.rank(), 1),
                      .iota_dimensions = {partitions}};
  rows.dimensions[0] = partitions;
  crossing.sharding = Sharding{.kind = Sharding::Kind::kTiled, .tiles = std::move(rows)};
  crossing.whole = Joined({{partitions}, crossing.whole});
  crossing.stacks_partitions = true;
}

bool IsSameOnEveryReplica(Op instruction, size_t leaf) {
  const auto* parameter = instruction->attributes().get_if<ParameterAttributes>();
  return parameter != nullptr && leaf < parameter->replication.size() &&
         parameter->replication[leaf];
}

}  // namespace

bool IsPartitioned(const HloModule& module) {
  return module.header().num_partitions > 1 && absl::StrContains(module.entry()->name(), "_spmd") &&
         !HasManualRegions(module);
}

bool WholeArrays::Learn(const HloModule& stage) {
  if (DeviceCount(stage) == 1) return false;
  const WholeArrays before = *this;
  const bool is_partitioned = IsPartitioned(stage);
  Merge(parameters_, ArraysOf(stage.entry()->parameters()), is_partitioned);
  Merge(results_, ArraysOf({stage.entry()->root()}), is_partitioned);
  if (std::ranges::any_of(stage.instructions(), [](Op op) { return DependsOnDevices(*op); })) {
    replicas_differ_ |= stage.header().replica_count > 1;
    partitions_differ_ |=
        stage.header().num_partitions > 1 && !is_partitioned && !HasManualRegions(stage);
  }
  const auto all = [](const WholeArrays& of) {
    return std::tie(of.parameters_, of.results_, of.partitions_differ_, of.replicas_differ_);
  };
  return all(before) != all(*this);
}

std::shared_ptr<const HloModule> WholeArrays::Of(std::shared_ptr<const HloModule> stage,
                                                 Form form) const {
  if (DeviceCount(*stage) == 1 || DeviceCount(*stage) > kMaxDevices) return stage;
  const bool is_partitioned = IsPartitioned(*stage);
  const auto crossings = [&](InstructionSpan values, std::vector<Array> known,
                             bool are_parameters) {
    const std::vector<Array> own = ArraysOf(values);
    if (known.size() != own.size()) known.assign(own.size(), {});
    const bool stacks = are_parameters ? form.stacks_parameters : form.stacks_results;
    std::vector<Crossing> all;
    for (const Op value : values) {
      size_t leaf = 0;
      value->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& part) {
        const size_t i = all.size();
        Crossing& crossing = all.emplace_back(Crossing{.part = part, .whole = part.dimensions()});
        const bool is_shared = are_parameters && IsSameOnEveryReplica(value, leaf++);
        if (!part.is_array() || part.is_dynamic() || (are_parameters && !form.cuts_parameters))
          return;
        const auto& sharding = (are_parameters && own[i].sharding) || !known[i].sharding
                                   ? own[i].sharding
                                   : known[i].sharding;
        const bool is_whole = is_partitioned ? CrossByTiles(known[i], sharding, crossing)
                                             : !partitions_differ_ || (are_parameters && sharding);
        if (stacks && !is_whole) StackPartitions(stage->header().num_partitions, crossing);
        crossing.stacks_replicas = stacks && replicas_differ_ && !is_shared;
      });
    }
    return all;
  };
  const std::vector<Crossing> in = crossings(stage->entry()->parameters(), parameters_, true);
  const std::vector<Crossing> out = crossings({stage->entry()->root()}, results_, false);
  if (std::ranges::none_of(in, &Crossing::changes) && std::ranges::none_of(out, &Crossing::changes))
    return stage;

  std::shared_ptr<HloModule> whole = stage->Clone();
  BoundaryWriter writer(*whole);
  absl::Span<const Crossing> rest = in;
  for (const Op parameter : whole->entry()->parameters()) writer.CutParameter(parameter, rest);
  return writer.JoinResult(out) ? whole : stage;
}

InstructionId PartOf(const HloInstruction& instruction, const HloModule& whole) {
  if (instruction.opcode() != Opcode::kParameter || instruction.uses().empty())
    return instruction.id();
  const auto [user, index] = instruction.uses().front();
  return whole.Find(user->id())->operand(index)->id();
}

}  // namespace hloscope
