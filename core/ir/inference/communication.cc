// Collectives, and transfers between devices and to and from the host.

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/wording.h"
#include "core/ir/inference/op_check.h"
#include "core/ir/inference/shard_count.h"

namespace hloscope::inference {
namespace {

using enum Opcode;

absl::Status CheckGroups(const Participants& participants, bool global_ids = false) {
  if (global_ids && !participants.channel_id) {
    return Invalid("has use_global_device_ids, which needs a channel_id");
  }
  absl::flat_hash_set<int64_t> seen;
  for (const Dims& group : participants.replica_groups.listed) {
    if (group.empty()) return Invalid("has an empty replica group");
    for (const int64_t id : group) {
      if (id < 0) return Invalid("has the negative id %d in its replica groups", id);
      if (!seen.insert(id).second) return Invalid("has %d twice in its replica groups", id);
    }
  }
  return absl::OkStatus();
}

// The groups of any collective but a broadcast have every id from 0 on.
absl::Status CheckParticipants(const Participants& participants, bool global_ids = false) {
  HLOSCOPE_RETURN_IF_ERROR(CheckGroups(participants, global_ids));
  int64_t count = 0;
  int64_t highest = -1;
  for (const Dims& group : participants.replica_groups.listed) {
    count += std::ssize(group);
    highest = std::max(highest, *absl::c_max_element(group));
  }
  if (highest < count) return absl::OkStatus();
  return Invalid("has the id %d in replica groups of %d ids, which leaves out a lower one", highest,
                 count);
}

Inferred InferAllReduce(const Op& op) {
  const auto& a = op.get<AllReduceAttributes>();
  HLOSCOPE_RETURN_IF_ERROR(CheckParticipants(a.participants, a.use_global_device_ids));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  return OneOrTuple(op.operands());
}

// How many parts all-gather joins, or reduce-scatter cuts: the ratio of the first result and
// operand. The groups alone cannot say, since they may also span partitions.
// None if the sizes do not tell.
absl::StatusOr<std::optional<int64_t>> ShardCount(const Op& op, int64_t dimension) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(0, dimension));
  HLOSCOPE_ASSIGN_OR_RETURN(Shape result, op.Declared());
  if (op.opcode() == kAllGatherStart && result.HasSubshape({1})) result = Shape(result.element(1));
  if (result.HasSubshape({0})) result = Shape(result.element(0));
  if (result.rank() != op[0].rank()) {
    return Invalid("changes the rank\n%s", Disagreement(op.Name(0), op[0], "its result", result));
  }
  int64_t part = op[0].dimension(dimension);
  int64_t whole = result.dimension(dimension);
  if (op.opcode() == kReduceScatter) std::swap(part, whole);
  if (part <= 0 || whole == Shape::kUnbounded) return std::nullopt;
  if (whole < part || whole % part != 0) {
    return Invalid("cannot make a dimension of %d out of equal parts of %d", whole, part);
  }
  const auto& a = op.get<ShardedCollectiveAttributes>();
  const int64_t group = a.participants.replica_groups.GroupSize().value_or(1);
  if (group > 1 && whole / part != group &&
      (a.use_global_device_ids || !a.participants.channel_id)) {
    return Invalid("has %d parts, but groups of %d devices", whole / part, group);
  }
  return whole / part;
}

Inferred InferSharded(const Op& op) {
  const auto& a = op.get<ShardedCollectiveAttributes>();
  HLOSCOPE_RETURN_IF_ERROR(CheckParticipants(a.participants, a.use_global_device_ids));
  for (int64_t i = 0; i < op.count(); ++i) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(i, a.dimension));
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const std::optional<int64_t> count, ShardCount(op, a.dimension));
  const int64_t shards = count.value_or(1);
  std::vector<Shape> results;
  for (int64_t i = 0; i < op.count(); ++i) {
    Extents extents = ExtentsOf(op[i]);
    Extent& extent = extents[a.dimension];
    if (!extent.unbounded() && op.opcode() == kReduceScatter) {
      if (extent.size % shards != 0) {
        return Invalid("cannot cut %s into %d equal parts", op.Describe(i), shards);
      }
      extent.size /= shards;
    } else if (!extent.unbounded()) {
      HLOSCOPE_ASSIGN_OR_RETURN(extent.size,
                                ResultSize(absl::int128(extent.size) * shards, a.dimension));
    }
    results.push_back(ArrayOf(op.type(i), extents));
  }
  Shape result = OneOrTuple(std::move(results));
  if (op.opcode() != kAllGatherStart) return result;
  return Shape::Tuple({OneOrTuple(op.operands()), std::move(result)});
}

absl::Status RequireAlikeFrom(const Op& op, int64_t first) {
  for (int64_t i = first + 1; i < op.count(); ++i) {
    if (EqualIgnoringLayout(op[first], op[i])) continue;
    return op.Disagree("has operands of different shapes", first, i);
  }
  return absl::OkStatus();
}

Inferred InferAllToAll(const Op& op) {
  const auto& a = op.get<AllToAllAttributes>();
  HLOSCOPE_RETURN_IF_ERROR(CheckParticipants(a.participants));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  if (op.opcode() == kRaggedAllToAll) {
    HLOSCOPE_RETURN_IF_ERROR(op.RequireSameType(0, 1));
    if (op[2].rank() != 1 && op[2].rank() != 2) {
      return Invalid("needs offsets and sizes of rank 1 or 2, but has %s", op.Describe(2));
    }
    HLOSCOPE_RETURN_IF_ERROR(RequireAlikeFrom(op, 2));
    return op[1];
  }
  HLOSCOPE_RETURN_IF_ERROR(RequireAlikeFrom(op, 0));
  if (a.dimensions.empty()) return Shape::Tuple(op.operands());
  if (a.dimensions.size() > 1 || op.count() > 1) {
    return Invalid("cuts one dimension of one operand, but has dimensions=%s and %s",
                   Braced(a.dimensions), Count(op.count(), "operand"));
  }
  HLOSCOPE_RETURN_IF_ERROR(op.RequireDimension(0, a.dimensions[0]));
  if (op[0].is_dynamic() && !op[0].IsUnbounded()) {
    return Invalid("cannot cut %s, whose size is dynamic", op.Describe(0));
  }
  const int64_t size = op[0].dimension(a.dimensions[0]);
  const int64_t group = a.participants.replica_groups.GroupSize().value_or(1);
  if (group > 0 && size > 0 && size % group != 0) {
    return Invalid("cannot cut %s into %d equal parts", op.Describe(0), group);
  }
  return op[0];
}

Inferred InferCollectiveBroadcast(const Op& op) {
  const auto& a = op.get<CollectiveBroadcastAttributes>();
  HLOSCOPE_RETURN_IF_ERROR(CheckGroups(a.participants));
  HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  // The last operand then says who sends.
  return OneOrTuple({op.operands().begin(), op.operands().end() - (a.has_dynamic_root ? 1 : 0)});
}

// Where the slices of an array start: a tuple of one number for each dimension, or several such
// tuples. A tuple of arrays has that for each.
bool AreStartsIn(const Shape& starts, const Shape& data) {
  if (!starts.is_tuple()) return false;
  if (data.is_tuple()) return absl::c_equal(starts.elements(), data.elements(), AreStartsIn);
  const auto is_start = [&](const Shape& start) {
    return start.is_tuple() && start.tuple_size() == data.rank() &&
           absl::c_all_of(start.elements(), std::mem_fn(&Shape::is_array));
  };
  return data.is_array() && (is_start(starts) || absl::c_all_of(starts.elements(), is_start));
}

// Gives how many slices a device may send or receive.
absl::StatusOr<int64_t> CheckPermuteInPlace(const Op& op) {
  if (op.count() != 4) {
    return Invalid("has slice_sizes, so it takes 4 operands, but has %d", op.count());
  }
  if (op.get<CollectivePermuteAttributes>().slice_sizes[0].empty()) {
    return Invalid("has slices of no dimensions");
  }
  if (op[0].tuple_size() != op[1].tuple_size()) {
    return Invalid("cannot send slices of %s to %s", op.Describe(0), op.Describe(1));
  }
  for (const int64_t side : {0, 1}) {
    if (AreStartsIn(op[side + 2], op[side])) continue;
    return Invalid("needs tuples of starts in %s, but has %s", op.Describe(side),
                   op.Describe(side + 2));
  }
  return (op[0].HasSubshape({0}) ? op[2].element(0) : op[2]).tuple_size();
}

Inferred InferCollectivePermute(const Op& op) {
  const auto& a = op.get<CollectivePermuteAttributes>();
  const bool in_place = !a.slice_sizes.empty();
  if (!in_place) HLOSCOPE_RETURN_IF_ERROR(op.RequireArrays());
  HLOSCOPE_ASSIGN_OR_RETURN(const int64_t slices, in_place ? CheckPermuteInPlace(op) : 1);
  absl::flat_hash_map<int64_t, int64_t> times[2];
  for (const Dims& pair : a.source_target_pairs) {
    if (pair.size() != 2 || pair[0] < 0 || pair[1] < 0) {
      return Invalid("has %s as a pair of devices", Braced(pair));
    }
    for (const int end : {0, 1}) {
      if (++times[end][pair[end]] <= std::max<int64_t>(slices, 1)) continue;
      return Invalid("has device %d %s as a %s", pair[end],
                     slices > 1 ? "more often than it has slices" : "twice",
                     end == 0 ? "source" : "target");
    }
  }
  const Shape sent = in_place ? op[0] : OneOrTuple(op.operands());
  const Shape received = in_place ? op[1] : sent;
  if (op.opcode() == kCollectivePermute) return received;
  // A backend may keep context of its own after the two.
  std::vector<Shape> state = op.declared().value_or(Shape()).elements();
  state.resize(std::max<size_t>(state.size(), 2));
  const bool wrapped = op.count() == 1 && state[0].is_tuple() && !sent.is_tuple() && op.declared();
  state[0] = wrapped ? Shape::Tuple({sent}) : sent;
  state[1] = wrapped ? Shape::Tuple({received}) : received;
  return Shape::Tuple(std::move(state));
}

// The part of a start's state that its done gives.
Inferred Awaited(const Op& op, int64_t element) {
  if (!op[0].HasSubshape({element})) return op.Needs("the state of its start", 0);
  return op[0].element(element);
}

// The data that infeed and recv deliver, which only their declared shape tells.
Inferred Delivered(const Op& op) {
  HLOSCOPE_RETURN_IF_ERROR(op.RequireToken(0));
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape declared, op.Declared());
  if (!declared.HasSubshape({0})) {
    return Invalid("gives a tuple of its data and a token, but is declared as %s", Brief(declared));
  }
  return declared.element(0);
}

Inferred InferTransfer(const Op& op) {
  const Shape context = Shape::Scalar(ElementType::kU32);
  switch (op.opcode()) {
    case kInfeed:
    case kRecvDone: {
      HLOSCOPE_ASSIGN_OR_RETURN(Shape data,
                                op.opcode() == kInfeed ? Delivered(op) : Awaited(op, 0));
      return Shape::Tuple({std::move(data), Shape::Token()});
    }
    case kRecv: {
      HLOSCOPE_ASSIGN_OR_RETURN(Shape data, Delivered(op));
      return Shape::Tuple({std::move(data), context, Shape::Token()});
    }
    case kSend:
      HLOSCOPE_RETURN_IF_ERROR(op.RequireToken(1));
      return Shape::Tuple({op[0], context, Shape::Token()});
    case kSendDone:
      HLOSCOPE_RETURN_IF_ERROR(Awaited(op, 0).status());
      return Shape::Token();
    case kOutfeed:
      HLOSCOPE_RETURN_IF_ERROR(op.RequireToken(1));
      if (const auto& data = op.get<OutfeedAttributes>().shape;
          data && !ShapesAgree(op[0], *data)) {
        return Invalid("has data of the wrong shape\n%s",
                       Disagreement(op.Name(0), op[0], "its outfeed_shape", *data));
      }
      return Shape::Token();
    default:
      return absl::InternalError("has no rule of shape inference");
  }
}

}  // namespace

Inferred InferCommunication(const Op& op) {
  switch (op.opcode()) {
    case kReplicaId:
    case kPartitionId:
      return Shape::Scalar(ElementType::kU32);
    case kAllReduce:
    case kAllReduceStart:
      return InferAllReduce(op);
    case kAllReduceDone:
      return op[0];
    case kAllGather:
    case kAllGatherStart:
    case kReduceScatter:
      return InferSharded(op);
    case kAllGatherDone:
    case kCollectivePermuteDone:
      return Awaited(op, 1);
    case kAllToAll:
    case kRaggedAllToAll:
      return InferAllToAll(op);
    case kCollectiveBroadcast:
      return InferCollectiveBroadcast(op);
    case kCollectivePermute:
    case kCollectivePermuteStart:
      return InferCollectivePermute(op);
    default:
      return InferTransfer(op);
  }
}

}  // namespace hloscope::inference

std::optional<int64_t> hloscope::ShardCountOf(const OpShapes& op) {
  if (op.operands.empty()) return std::nullopt;
  const int64_t dimension = op.attributes.get<ShardedCollectiveAttributes>().dimension;
  return inference::ShardCount(inference::Op(op), dimension).value_or(std::nullopt);
}
