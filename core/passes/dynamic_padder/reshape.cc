// A reshape keeps the valid elements in row-major order. Where padding lies between them, before or
// after, a gather moves them to their new places:
//
//   split    [<=6] to [2,<=3]   a b c d _ _      becomes  a b _ / c d _
//   combine  [2,<=3] to [<=6]   a b _ / c d _    becomes  a b c d _ _
//
// Each place of the result works out which element it wants, counting the valid ones alone, and
// then where that one lies in the operand. A split needs only the first step, a combine the second.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/analysis/dynamic/dimension_flow.h"
#include "core/ir/shape/reshape_groups.h"
#include "core/passes/dynamic_padder/lowering.h"
#include "core/passes/lowering/editing.h"

namespace hloscope::padder {
namespace {

// Some neighbouring dimensions of an array.
struct Extent {
  // Whether the valid elements lie together at the front.
  bool IsDense() const {
    bool has_rows = false;
    for (size_t d = 0; d < bounds.size(); ++d) {
      if (has_rows && sizes[d] != nullptr) return false;
      has_rows = has_rows || bounds[d] > 1;
    }
    return true;
  }
  bool IsStatic() const { return absl::c_count(sizes, nullptr) == sizes.size(); }
  bool operator==(const Extent&) const = default;

  Dims bounds;
  Instructions sizes;  // Null where static.
};

Extent ExtentOf(const Shape& shape, InstructionSpan sizes, DimSpan dimensions) {
  Extent extent{SelectDims(shape.dimensions(), dimensions)};
  for (const int64_t d : dimensions) extent.sizes.push_back(sizes[d]);
  return extent;
}

// The dimensions between which data may move: all but the groups at either end that stay as they
// are.
ReshapeGroup MovingPart(const Shape& from, InstructionSpan from_sizes, const Shape& to,
                        InstructionSpan to_sizes) {
  const std::vector<ReshapeGroup> groups = ReshapeGroups(from.dimensions(), to.dimensions());
  const auto stays = [&](const ReshapeGroup& group) {
    const Extent before = ExtentOf(from, from_sizes, group.from);
    const Extent after = ExtentOf(to, to_sizes, group.to);
    return before == after || (before.IsStatic() && after.IsStatic());
  };
  const auto first = absl::c_find_if_not(groups, stays);
  const auto last = std::find_if_not(groups.rbegin(), groups.rend(), stays).base();
  ReshapeGroup moving;
  for (auto group = first; group < last; ++group) {
    moving.from.insert(moving.from.end(), group->from.begin(), group->from.end());
    moving.to.insert(moving.to.end(), group->to.begin(), group->to.end());
  }
  return moving;
}

// Reads `positions` as row-major in one set of sizes, and gives them as row-major in another.
// `to_real` goes from the bounds to the real sizes; otherwise it is the other way.
Op Renumber(HloBuilder& b, Op positions, const Extent& extent, bool to_real) {
  if (extent.IsDense()) return positions;
  const auto size_of = [&](size_t d, bool is_real) {
    const Op size = is_real && extent.sizes[d] != nullptr
                        ? Compute(b, Opcode::kMaximum, extent.sizes[d], 1)  // It may be a divisor.
                        : b.IntegerScalar(ElementType::kS32, extent.bounds[d]);
    return b.Broadcast(size, positions->shape().dimensions());
  };
  Instructions coordinates(extent.bounds.size());
  for (size_t d = coordinates.size() - 1; d > 0; --d) {
    const Op size = size_of(d, !to_real);
    coordinates[d] = b.Named("coordinate").Binary(Opcode::kRemainder, positions, size);
    positions = b.Binary(Opcode::kDivide, positions, size);
  }
  for (size_t d = 1; d < coordinates.size(); ++d) {
    const Op row_start = b.Binary(Opcode::kMultiply, positions, size_of(d, to_real));
    positions = b.Binary(Opcode::kAdd, row_start, coordinates[d]);
  }
  return positions;
}

// Flattens the moving dimensions into one, and gathers along that.
Op MoveData(HloBuilder& b, Op data, DimSpan moving, const Extent& before, const Extent& after) {
  const int64_t count = Product(before.bounds);
  const Dims& bounds = data->shape().dimensions();
  const int64_t axis = moving.front();
  Dims flat(bounds.begin(), bounds.begin() + axis);
  flat.push_back(count);
  flat.insert(flat.end(), bounds.begin() + moving.back() + 1, bounds.end());

  const Op places = b.Named("place").Iota(Shape::Array(ElementType::kS32, {count}), 0);
  const Op sources = Renumber(b, Renumber(b, places, after, true), before, false);
  GatherAttributes gather{.offset_dims = OtherDims(flat.size(), {axis}),
                          .collapsed_slice_dims = {axis},
                          .start_index_map = {axis},
                          .index_vector_dim = 1,
                          .slice_sizes = flat};
  gather.slice_sizes[axis] = 1;
  const Op flattened = ReshapedTo(b, data, flat);
  return b.Named("moved").Gather(flattened, sources, std::move(gather));
}

// A plain reshape does not give its sizes. In each group, one dimension takes what is left.
void InferSizes(Lowering& l) {
  const Padded& operand = l.operands[0];
  const Shape& from = operand.data->shape();
  const Shape& to = l.op->shape();
  const std::vector<DimensionFlow> flows =
      DimensionFlows(*l.op, {l.op->operand(0)->shape()}).value_or(std::vector<DimensionFlow>());
  for (const ReshapeGroup& group : ReshapeGroups(from.dimensions(), to.dimensions())) {
    const auto flow = absl::c_find_if(flows, [&](const DimensionFlow& each) {
      return each.is_resized && absl::c_linear_search(group.from, each.from);
    });
    if (flow == flows.end()) continue;
    Op count = nullptr;
    int64_t static_count = 1;
    for (const int64_t d : group.from) {
      if (operand.sizes[d] == nullptr) {
        static_count *= from.dimension(d);
      } else {
        count = count == nullptr ? operand.sizes[d]
                                 : l.b.Binary(Opcode::kMultiply, count, operand.sizes[d]);
      }
    }
    int64_t others = 1;
    for (const int64_t d : group.to)
      others *= d == flow->to ? 1 : std::max<int64_t>(to.dimension(d), 1);
    l.sizes[flow->to] =
        Compute(l.b, Opcode::kDivide, Compute(l.b, Opcode::kMultiply, count, static_count), others);
  }
}

Instructions GivenSizes(Op reshape) {
  const Shape& shape = reshape->shape();
  Instructions sizes(shape.rank());
  for (int64_t d = 0; d < shape.rank(); ++d) {
    const Op size = reshape->operand(1 + d);
    if (shape.is_dynamic_dimension(d) && !IsConstantBound(*size, shape.dimension(d)))
      sizes[d] = size;
  }
  return sizes;
}

// The extents of the moving part, before and after.
struct Move {
  Move(Op op, InstructionSpan from_sizes, InstructionSpan to_sizes)
      : part(MovingPart(op->operand(0)->shape(), from_sizes, op->shape(), to_sizes)),
        before(ExtentOf(op->operand(0)->shape(), from_sizes, part.from)),
        after(ExtentOf(op->shape(), to_sizes, part.to)),
        is_needed(op->shape().element_count() > 1 && !(before.IsDense() && after.IsDense())) {}

  ReshapeGroup part;
  Extent before;
  Extent after;
  bool is_needed;
};

void Reshape(Lowering& l) {
  if (l.op->opcode() == Opcode::kDynamicReshape) {
    l.sizes = GivenSizes(l.op);
  } else {
    InferSizes(l);
  }
  const Op data = l.operands[0].data;
  const Dims& bounds = l.op->shape().dimensions();
  const Move move(l.op, l.operands[0].sizes, l.sizes);
  l.result =
      move.is_needed
          ? ReshapedTo(l.b, MoveData(l.b, data, move.part.from, move.before, move.after), bounds)
          : l.b.Reshape(data, bounds);
}

// For choosing the words before anything is built. The op stands in for sizes yet to be computed.
Move ForeseeMove(Op op) {
  const Instructions from = SizesAtFrontier(op->operand(0));
  if (op->opcode() == Opcode::kDynamicReshape) return Move(op, from, GivenSizes(op));
  Instructions to(op->shape().rank());
  for (const DimensionFlow& flow :
       DimensionFlows(*op, {op->operand(0)->shape()}).value_or(std::vector<DimensionFlow>())) {
    to[flow.to] = flow.is_resized ? op : from[flow.from];
  }
  return Move(op, from, to);
}

constexpr Method kInPlace{
    {"reshape-in-place"},
    "The valid elements already lie where $0 wants them, so a static reshape does the same.",
    Reshape};
constexpr Method kSplit{{"reshape-split"},
                        "$0 splits a run of valid elements into rows that each end in padding, so "
                        "a gather spreads them "
                        "out before a static reshape.",
                        Reshape};
constexpr Method kCombine{
    {"reshape-combine"},
    "$0 joins rows of $1 that each end in padding, so a gather closes the gaps before a static "
    "reshape.",
    Reshape};
constexpr Method kManyToMany{
    {"reshape-many-to-many"},
    "The rows of $1 end in padding, and so do the different rows of $0. One gather closes the old "
    "gaps and opens the new ones, before a static reshape.",
    Reshape};

}  // namespace

std::optional<Method> ReshapeMethod(Op op) {
  if (op->opcode() != Opcode::kDynamicReshape &&
      (op->opcode() != Opcode::kReshape || !op->operand(0)->shape().is_dynamic())) {
    return std::nullopt;
  }
  const Move move = ForeseeMove(op);
  if (!move.is_needed) return kInPlace;
  return move.before.IsDense() ? kSplit : move.after.IsDense() ? kCombine : kManyToMany;
}

}  // namespace hloscope::padder
