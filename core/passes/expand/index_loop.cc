#include "core/passes/expand/index_loop.h"

#include <algorithm>
#include <iterator>
#include <limits>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/passes/lowering/enclosures.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr int64_t kMaxTrips = std::numeric_limits<int32_t>::max();

// [trips, components], or [trips] if a vector has one component.
Op OneVectorPerRow(HloBuilder& b, const Indexing& indexing) {
  int64_t limit = 0;
  for (const int64_t size : indexing.array_sizes) limit = std::max(limit, size);
  Op indices = WidenIndices(b, indexing.indices, limit);
  const int64_t components = std::ssize(indexing.indexed_dims);
  if (components == 1) return ReshapedTo(b, indices, {indexing.TripCount()});
  indices = TransposedBy(b, indices, Joined({indexing.BatchDims(), {indexing.vector_dim}}));
  return ReshapedTo(b, indices, {indexing.TripCount(), components});
}

// Where this trip's vector lies along `dimension` of the indices as they were written.
Op BatchCoordinate(HloBuilder& b, const Indexing& indexing, Op counter, int64_t dimension) {
  const Shape& shape = indexing.indices->shape();
  int64_t stride = 1;
  for (const int64_t d : indexing.BatchDims()) stride *= d > dimension ? shape.dimension(d) : 1;
  Op coordinate = counter;
  if (stride != 1) {
    coordinate = b.Binary(Opcode::kDivide, coordinate, b.IntegerScalar(ElementType::kS32, stride));
  }
  if (stride * shape.dimension(dimension) != indexing.TripCount()) {
    coordinate = b.Binary(Opcode::kRemainder, coordinate,
                          b.IntegerScalar(ElementType::kS32, shape.dimension(dimension)));
  }
  return coordinate;
}

Instructions StartPosition(HloBuilder& b, const Indexing& indexing, Op counter, Op indices) {
  const ElementType type = indices->shape().element_type();
  Instructions starts(indexing.array_sizes.size());
  for (int64_t j = 0; j < indexing.indexed_dims.size(); ++j) {
    Instructions at = {counter};
    if (indexing.indexed_dims.size() != 1) at.push_back(b.IntegerScalar(ElementType::kS32, j));
    const Op component = b.DynamicSlice(indices, at, Dims(at.size(), 1));
    starts[indexing.indexed_dims[j]] = b.Named("start").Reshape(component, {});
  }
  for (int64_t j = 0; j < indexing.array_batching_dims.size(); ++j) {
    starts[indexing.array_batching_dims[j]] = ConvertedTo(
        b, BatchCoordinate(b, indexing, counter, indexing.index_batching_dims[j]), type);
  }
  if (absl::c_linear_search(starts, nullptr)) {
    absl::c_replace(starts, Op{nullptr}, b.Named("zero").IntegerScalar(type, 0));
  }
  return starts;
}

Op StateTuple(HloBuilder& b, Op counter, InstructionSpan arrays, Op indices, InstructionSpan rows) {
  Instructions state = {counter};
  absl::c_copy(arrays, std::back_inserter(state));
  state.push_back(indices);
  absl::c_copy(rows, std::back_inserter(state));
  return b.Tuple(state);
}

const HloComputation* CountTo(HloBuilder b, const Shape& state, int64_t trips) {
  const Op parameter = b.Parameter(state, "state");
  const Op counter = b.Named("counter").GetTupleElement(parameter, 0);
  const Op limit = b.Named("trips").IntegerScalar(ElementType::kS32, trips);
  return b.Finish(b.Compare(ComparisonDirection::kLt, counter, limit));
}

}  // namespace

Obstacle LoopObstacle(Op op, const Indexing& indexing, const Enclosures& enclosures) {
  if (const Op enclosure = enclosures.Of(op->parent())) {
    return Sentence("$0 is inside $1 $2, which cannot hold a loop.", op,
                    enclosure->opcode_spelling(), enclosure);
  }
  for (const Op operand : op->operands()) {
    if (operand->shape().is_dynamic()) {
      return Sentence("$0 reads $1, which has a dynamic shape. Run dynamic_padder first.", op,
                      operand);
    }
  }
  if (indexing.TripCount() > kMaxTrips) {
    return Sentence("$0 has $1 index vectors, more than an s32 counter can count.", op,
                    GroupDigits(indexing.TripCount()));
  }
  return std::nullopt;
}

Op BuildIndexLoop(Edit& edit, Op op, const Indexing& indexing, InstructionSpan arrays,
                  InstructionSpan rows, absl::FunctionRef<void(HloBuilder&, IndexTrip&)> step) {
  HloBuilder& outer = edit.builder();
  const Op all_indices = OneVectorPerRow(outer, indexing);
  const Op initial =
      StateTuple(outer, outer.IntegerScalar(ElementType::kS32, 0), arrays, all_indices, rows);
  const absl::string_view prefix = op->opcode_spelling();
  const HloComputation* condition =
      CountTo(outer.NewComputation(absl::StrCat(prefix, "_condition")), initial->shape(),
              indexing.TripCount());

  HloBuilder b = outer.NewComputation(absl::StrCat(prefix, "_body"));
  const Op state = b.Parameter(initial->shape(), "state");
  int64_t slot = 0;
  const auto read = [&](absl::string_view name) {
    return b.Named(name).GetTupleElement(state, slot++);
  };
  IndexTrip trip{.counter = read("counter")};
  while (trip.arrays.size() < arrays.size()) trip.arrays.push_back(read("array"));
  const Op indices = read("indices");
  while (trip.rows.size() < rows.size()) trip.rows.push_back(read("rows"));
  trip.starts = StartPosition(b, indexing, trip.counter, indices);
  step(b, trip);
  const Op one = b.IntegerScalar(ElementType::kS32, 1);
  const Op next = b.Named("next").Binary(Opcode::kAdd, trip.counter, one);
  const HloComputation* body = b.Finish(StateTuple(b, next, trip.arrays, indices, trip.rows));
  for (const Op start : trip.starts) edit.RemoveIfDead(start);

  const Op loop = outer.Named(absl::StrCat(prefix, "_loop")).While(condition, body, initial);
  for (const Op predecessor : op->control_predecessors()) edit.AddControlEdge(predecessor, loop);
  return loop;
}

Instructions RowStart(HloBuilder& b, Op counter, int64_t rank) {
  Instructions start = {counter};
  if (rank > 1) start.resize(rank, b.Named("zero").IntegerScalar(ElementType::kS32, 0));
  return start;
}

}  // namespace hloscope
