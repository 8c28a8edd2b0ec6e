// Rewrites a scatter to a loop that combines one window of updates with the input per trip. A
// window that does not fit the input is skipped whole. Spares a scatter inside a fusion, and one
// with dynamic shapes.

#include <algorithm>
#include <functional>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/passes/expand/index_loop.h"
#include "core/passes/lowering/enclosures.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kScatterToLoop{"scatter-to-loop"};
constexpr Rule kEmptyScatter{"empty-scatter"};

struct Scatter {
  explicit Scatter(Op scatter)
      : op(scatter),
        attributes(op->attributes<ScatterAttributes>()),
        inputs(op->operands().begin(), op->operands().begin() + op->operand_count() / 2),
        updates(op->operands().end() - inputs.size(), op->operands().end()),
        indexing{op->operand(inputs.size()),      attributes.index_vector_dim,
                 inputs[0]->shape().dimensions(), attributes.scatter_dims_to_operand_dims,
                 attributes.input_batching_dims,  attributes.scatter_indices_batching_dims},
        row(SelectDims(updates[0]->shape().dimensions(), attributes.update_window_dims)),
        window(indexing.array_sizes.size(), 1) {
    const Dims windowed = OtherDims(
        window.size(), Joined({attributes.inserted_window_dims, attributes.input_batching_dims}));
    for (size_t i = 0; i < windowed.size(); ++i) window[windowed[i]] = row[i];
  }

  Op op;
  const ScatterAttributes& attributes;
  Instructions inputs;
  Instructions updates;
  Indexing indexing;
  Dims row;     // The sizes of one window, as the updates have it.
  Dims window;  // The same, with one size per dimension of the input.
};

// [trips, row...].
Op OneWindowPerRow(HloBuilder& b, const Scatter& scatter, Op updates) {
  const Dims& window_dims = scatter.attributes.update_window_dims;
  const Dims order = Joined({OtherDims(updates->shape().rank(), window_dims), window_dims});
  return ReshapedTo(b, TransposedBy(b, updates, order),
                    Joined({{scatter.indexing.TripCount()}, scatter.row}));
}

// Null if no start can be out of range.
Op WindowFits(HloBuilder& b, const Scatter& scatter, InstructionSpan starts) {
  Op fits = nullptr;
  for (const int64_t d : scatter.indexing.indexed_dims) {
    const ElementType type = starts[d]->shape().element_type();
    const Op not_before = b.Compare(ComparisonDirection::kGe, starts[d], b.IntegerScalar(type, 0));
    const Op last = b.Named("last_start")
                        .IntegerScalar(type, scatter.indexing.array_sizes[d] - scatter.window[d]);
    const Op not_after = b.Compare(ComparisonDirection::kLe, starts[d], last);
    const Op here = b.Named("fits").Binary(Opcode::kAnd, not_before, not_after);
    fits = fits == nullptr ? here : b.Named("fits").Binary(Opcode::kAnd, fits, here);
  }
  return fits;
}

// One map may not mix float widths, so all go to one that holds each of them exactly.
Instructions InOneFloatType(HloBuilder& b, Instructions values) {
  std::vector<ElementType> floats;
  for (const Op value : values) {
    if (IsFloat(value->shape().element_type())) floats.push_back(value->shape().element_type());
  }
  if (absl::c_adjacent_find(floats, std::not_equal_to()) == floats.end()) return values;
  const ElementType widest =
      absl::c_linear_search(floats, ElementType::kF64) ? ElementType::kF64 : ElementType::kF32;
  for (Op& value : values) {
    if (IsFloat(value->shape().element_type())) value = ConvertedTo(b, value, widest);
  }
  return values;
}

// What to map over `arguments` for one output: the combiner, or a copy cut down to that output.
const HloComputation* CombinerOf(Edit& edit, const Scatter& scatter, InstructionSpan arguments,
                                 int64_t output) {
  const HloComputation* combiner = scatter.op->callee();
  const auto type_of = [](Op op) { return op->shape().element_type(); };
  const ElementType type = type_of(arguments[output]);
  if (type_of(combiner->root()) == type &&
      std::ranges::equal(combiner->parameters(), arguments, {}, type_of, type_of)) {
    return combiner;
  }
  HloBuilder b = edit.builder().NewComputation(combiner->name());
  Instructions scalars;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Op parameter = combiner->parameter(i);
    scalars.push_back(
        ConvertedTo(b, b.Parameter(Shape::Scalar(type_of(arguments[i])), parameter->name()),
                    type_of(parameter)));
  }
  const Op anchor = b.Tuple({});
  const Op all = edit.Inline(combiner, scalars, anchor);
  b.Finish(ConvertedTo(b, all->shape().is_tuple() ? ElementOf(b, all, output) : all, type));
  edit.RemoveIfDead(anchor);
  edit.RemoveIfDead(all);
  return b.computation();
}

void UpdateOneWindow(Edit& edit, HloBuilder& b, const Scatter& scatter, IndexTrip& trip) {
  Instructions windows;
  for (const Op input : trip.arrays) {
    windows.push_back(b.Named("current").DynamicSlice(input, trip.starts, scatter.window));
  }
  const Instructions row_start = RowStart(b, trip.counter, 1 + scatter.row.size());
  for (const Op updates : trip.rows) {
    const Op row = b.Named("update").DynamicSlice(updates, row_start, Joined({{1}, scatter.row}));
    windows.push_back(ReshapedTo(b, row, scatter.window));
  }
  const Instructions arguments = InOneFloatType(b, windows);
  Op fits = WindowFits(b, scatter, trip.starts);
  if (fits != nullptr) fits = b.Broadcast(fits, scatter.window);

  for (size_t i = 0; i < trip.arrays.size(); ++i) {
    const Shape& shape = trip.arrays[i]->shape();
    const HloComputation* combiner = CombinerOf(edit, scatter, arguments, i);
    Op combined =
        b.Named("combined")
            .Add(Opcode::kMap, arguments, MapAttributes{IotaDims(shape.rank())}, {}, {combiner});
    combined = ConvertedTo(b, combined, shape.element_type());
    // A start that is out of range is clamped, and there the old values are written back.
    if (fits != nullptr) combined = b.Select(fits, combined, windows[i]);
    Instructions operands = {trip.arrays[i], combined};
    absl::c_copy(trip.starts, std::back_inserter(operands));
    trip.arrays[i] = b.Named("scattered").Add(Opcode::kDynamicUpdateSlice, operands, {}, shape);
  }
}

Instructions BuildLoop(Edit& edit, const Scatter& scatter) {
  HloBuilder& b = edit.builder();
  Instructions rows;
  for (const Op updates : scatter.updates) rows.push_back(OneWindowPerRow(b, scatter, updates));
  const Op loop = BuildIndexLoop(
      edit, scatter.op, scatter.indexing, scatter.inputs, rows,
      [&](HloBuilder& body, IndexTrip& trip) { UpdateOneWindow(edit, body, scatter, trip); });
  Instructions results;
  for (size_t i = 0; i < rows.size(); ++i) results.push_back(b.GetTupleElement(loop, 1 + i));
  return results;
}

Obstacle ScatterObstacle(Rewriter& rewriter, const Scatter& scatter, const Enclosures& enclosures) {
  if (Obstacle obstacle = CopyObstacle(rewriter, scatter.op->callee())) return obstacle;
  if (rewriter.HasSideEffect(scatter.op)) {
    return Sentence(
        "The combiner of $0 has a side effect, which a loop would repeat for windows that are "
        "skipped.",
        scatter.op);
  }
  return LoopObstacle(scatter.op, scatter.indexing, enclosures);
}

absl::Status Expand(Rewriter& rewriter, const Scatter& scatter) {
  const Op op = scatter.op;
  const bool is_empty = scatter.updates[0]->shape().element_count() == 0 ||
                        scatter.inputs[0]->shape().element_count() == 0;
  std::string why =
      is_empty ? Sentence("$0 has no element to update, so it leaves $1 unchanged.", op,
                          ListOfRefs(scatter.inputs))
               : Sentence(
                     "$0 becomes a loop of $1. Each reads a start from $2 and, if the whole window "
                     "fits there, combines one window of $3 into $4.",
                     op, Count(scatter.indexing.TripCount(), "trip"), scatter.indexing.indices,
                     ListOfRefs(scatter.updates), ListOfRefs(scatter.inputs));
  return rewriter.Apply(
      is_empty ? kEmptyScatter : kScatterToLoop, op, std::move(why), [&](Edit& edit) {
        HloBuilder& b = edit.builder();
        Instructions results = is_empty ? scatter.inputs : BuildLoop(edit, scatter);
        const bool is_tuple = op->shape().is_tuple();
        for (size_t i = 0; i < results.size(); ++i) {
          const Shape& shape = is_tuple ? op->shape().element(i) : op->shape();
          results[i] = InLayoutOf(b, ConvertedTo(b, results[i], shape.element_type()), shape);
        }
        TakeOver(edit, op, is_tuple ? b.Tuple(results) : results[0]);
      });
}

}  // namespace

absl::Status ExpandScatters(Rewriter& rewriter) {
  const Enclosures enclosures(rewriter.module());
  for (const Op op : AllOf(rewriter, Opcode::kScatter)) {
    if (op->is_removed()) continue;
    const Scatter scatter(op);
    if (Obstacle obstacle = ScatterObstacle(rewriter, scatter, enclosures)) {
      rewriter.Decline(kScatterToLoop, op, *std::move(obstacle));
    } else {
      HLOSCOPE_RETURN_IF_ERROR(Expand(rewriter, scatter));
    }
  }
  return absl::OkStatus();
}

}  // namespace hloscope
