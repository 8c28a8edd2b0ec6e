// Rewrites a gather to a loop that copies one slice per trip, or to a broadcast where the indices
// cannot matter. A start that is out of range is clamped. Spares a gather inside a fusion, and one
// with dynamic shapes.

#include <string>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/passes/expand/index_loop.h"
#include "core/passes/lowering/enclosures.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kGatherToLoop{"gather-to-loop"};
constexpr Rule kToBroadcast{"gather-to-broadcast"};
constexpr Rule kEmptyGather{"empty-gather"};

struct Gather {
  explicit Gather(Op gather)
      : op(gather),
        operand(op->operand(0)),
        attributes(op->attributes<GatherAttributes>()),
        indexing{op->operand(1),
                 attributes.index_vector_dim,
                 operand->shape().dimensions(),
                 attributes.start_index_map,
                 attributes.operand_batching_dims,
                 attributes.start_indices_batching_dims},
        row(SelectDims(op->shape().dimensions(), attributes.offset_dims)) {}

  Op op;
  Op operand;
  const GatherAttributes& attributes;
  Indexing indexing;
  Dims row;  // The sizes of one slice, as the result has it.
};

Op Zeros(HloBuilder& b, const Gather& gather, DimSpan sizes) {
  const Literal zero = Literal::Zeros(Shape::Scalar(gather.operand->shape().element_type()));
  return b.Broadcast(b.Constant(zero), sizes);
}

Op BuildZeros(Edit& edit, const Gather& gather) {
  return Zeros(edit.builder(), gather, gather.op->shape().dimensions());
}

Op BuildBroadcast(Edit& edit, const Gather& gather) {
  HloBuilder& b = edit.builder();
  return b.Broadcast(ReshapedTo(b, gather.operand, gather.row), gather.op->shape().dimensions(),
                     gather.attributes.offset_dims);
}

void CopyOneSlice(HloBuilder& b, const Gather& gather, IndexTrip& trip) {
  // As in XLA, a collapsed dimension gives an element even if its slice size is 0.
  Dims sizes = gather.attributes.slice_sizes;
  std::ranges::replace(sizes, 0, 1);
  const Op slice = b.DynamicSlice(trip.arrays[0], trip.starts, sizes);
  const Op row = ReshapedTo(b, slice, Joined({{1}, gather.row}));
  trip.rows[0] =
      b.DynamicUpdateSlice(trip.rows[0], row, RowStart(b, trip.counter, 1 + gather.row.size()));
}

Op BuildLoop(Edit& edit, const Gather& gather) {
  constexpr int64_t kRowsSlot = 3;  // After the counter, the operand and the indices.
  HloBuilder& b = edit.builder();
  const Op blank = Zeros(b, gather, Joined({{gather.indexing.TripCount()}, gather.row}));
  const Op loop =
      BuildIndexLoop(edit, gather.op, gather.indexing, {gather.operand}, {blank},
                     [&](HloBuilder& body, IndexTrip& trip) { CopyOneSlice(body, gather, trip); });
  const Op slices = ReshapedTo(b, b.GetTupleElement(loop, kRowsSlot),
                               Joined({gather.indexing.BatchSizes(), gather.row}));
  const Dims& offset_dims = gather.attributes.offset_dims;
  const Dims places = Joined({OtherDims(gather.op->shape().rank(), offset_dims), offset_dims});
  return TransposedBy(b, slices, InversePermutation(places));
}

absl::Status Expand(Rewriter& rewriter, const Gather& gather) {
  const Op op = gather.op;
  const auto apply = [&](const Rule& rule, Op (*build)(Edit&, const Gather&), std::string why) {
    return rewriter.Apply(rule, op, std::move(why), [&](Edit& edit) {
      const Op result = build(edit, gather);
      TakeOver(edit, op, ConvertedTo(edit.builder(), result, op->shape().element_type()));
    });
  };
  if (op->shape().element_count() == 0 || Product(gather.indexing.array_sizes) == 0) {
    return apply(
        kEmptyGather, BuildZeros,
        Sentence("$0 reads no element of $1, so zeros stand in for it.", op, gather.operand));
  }
  if (gather.attributes.slice_sizes == gather.indexing.array_sizes) {
    return apply(kToBroadcast, BuildBroadcast,
                 Sentence("Each slice of $0 is the whole of $1, so every start in $2 is clamped to "
                          "0 and a broadcast does the same.",
                          op, gather.operand, gather.indexing.indices));
  }
  return apply(kGatherToLoop, BuildLoop,
               Sentence("$0 becomes a loop of $1. Each reads a start from $2, clamps it, and "
                        "copies that slice of $3 into one row of the result.",
                        op, Count(gather.indexing.TripCount(), "trip"), gather.indexing.indices,
                        gather.operand));
}

}  // namespace

absl::Status ExpandGathers(Rewriter& rewriter) {
  const Enclosures enclosures(rewriter.module());
  for (const Op op : AllOf(rewriter, Opcode::kGather)) {
    if (op->is_removed()) continue;
    const Gather gather(op);
    if (Obstacle obstacle = LoopObstacle(op, gather.indexing, enclosures)) {
      rewriter.Decline(kGatherToLoop, op, *std::move(obstacle));
    } else {
      HLOSCOPE_RETURN_IF_ERROR(Expand(rewriter, gather));
    }
  }
  return absl::OkStatus();
}

}  // namespace hloscope
