#include "core/ir/while_shape/follow/resized_op.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/strings/str_format.h>

#include "core/ir/inference/shape_agreement.h"
#include "core/ir/library/library_call.h"
#include "core/ir/while_shape/follow/fit_attributes.h"
#include "core/ir/while_shape/follow/resized_library_call.h"

namespace hloscope::while_shape {
namespace {

// A larger constant belongs in a parameter.
constexpr int64_t kMaxTableElements = 1 << 22;

ResizedOp Blocked(absl::string_view rule, std::string reason, bool adaptable = false) {
  return {.rule = rule, .reason = std::move(reason), .adaptable = adaptable};
}

// An array as rows along one dimension: `outer` blocks of `size` rows of `inner` elements.
struct Rows {
  Rows(const Shape& shape, int64_t dimension)
      : outer(Product(DimSpan(shape.dimensions()).first(dimension))),
        size(shape.dimension(dimension)),
        inner(Product(DimSpan(shape.dimensions()).subspan(dimension + 1))) {}

  int64_t At(int64_t block, int64_t row) const { return (block * size + row) * inner; }

  int64_t outer;
  int64_t size;
  int64_t inner;
};

// What a constant does along a dimension.
enum class Trend : uint8_t { kRepeats, kCounts, kVaries };

Trend TrendOf(const Literal& table, int64_t dimension) {
  const Rows rows(table.shape(), dimension);
  if (table.element_count() == 0) return Trend::kVaries;
  const int64_t width = ByteWidth(table.element_type());
  bool repeats = true;
  bool counts = rows.size > 2;
  for (int64_t i = 0; i < table.element_count() && (repeats || counts); ++i) {
    const int64_t row = i / rows.inner % rows.size;
    const int64_t first = i - row * rows.inner;
    repeats &=
        table.bytes().subspan(i * width, width) == table.bytes().subspan(first * width, width);
    counts &= table.GetComplex(i) == static_cast<double>(row);
  }
  return repeats ? Trend::kRepeats : counts ? Trend::kCounts : Trend::kVaries;
}

// Rows that are added go on with the trend, or else are zeros.
Literal WithRows(const Literal& table, int64_t dimension, int64_t size, Trend trend) {
  Literal result = Literal::Zeros(WithSize(table.shape(), dimension, size));
  const Rows from(table.shape(), dimension);
  const Rows to(result.shape(), dimension);
  const int64_t width = ByteWidth(table.element_type());
  for (int64_t block = 0; block < to.outer && to.inner > 0; ++block) {
    for (int64_t row = 0; row < size; ++row) {
      if (row < from.size || trend == Trend::kRepeats) {
        std::copy_n(table.bytes().data() + from.At(block, std::min(row, from.size - 1)) * width,
                    to.inner * width, result.mutable_bytes().data() + to.At(block, row) * width);
      } else if (trend == Trend::kCounts) {
        for (int64_t i = 0; i < to.inner; ++i) {
          result.SetDouble(to.At(block, row) + i, static_cast<double>(row));
        }
      }
    }
  }
  return result;
}

ResizedOp ResizeConstant(Op constant, const Shape& shape, bool adapt) {
  if (constant->IsElidedConstant()) {
    return {.guess = "The file leaves its values out, so others are taken to be at hand."};
  }
  if (!shape.is_array() || shape.element_count() > kMaxTableElements) {
    return Blocked("table",
                   absl::StrFormat("The constant %s is not made again as %s. Pass it in as "
                                   "a parameter.",
                                   constant->Ref(), Brief(shape)));
  }
  Literal table = *constant->literal();
  ResizedOp resized;
  // Cuts come first, so that nothing on the way is larger than both ends.
  for (const bool cuts : {true, false}) {
    for (int64_t d = 0; d < shape.rank(); ++d) {
      const int64_t old_size = table.shape().dimension(d);
      if (old_size == shape.dimension(d) || cuts != (shape.dimension(d) < old_size)) continue;
      const Trend trend = TrendOf(table, d);
      if (trend == Trend::kVaries && !adapt) {
        return Blocked(
            "table",
            absl::StrFormat("%s is a table of constants with %d entries along dimension %d, and "
                            "only the program's source knows what %d would be. Pass it in as a "
                            "parameter, or let an adapter %s.",
                            constant->Ref(), old_size, d, shape.dimension(d),
                            cuts ? "cut it" : "pad it with zeros"),
            true);
      }
      if (trend == Trend::kVaries) {
        resized.guess = cuts ? "Its table is cut." : "Its table is padded with zeros.";
      }
      table = WithRows(table, d, shape.dimension(d), trend);
    }
  }
  resized.attributes = ConstantAttributes{std::move(table).ViewAs(shape)};
  return resized;
}

// Why the sharding cannot cut the new shape as evenly as the old, if it cannot.
std::string UnevenTiles(Op op, const Shape& shape) {
  const Sharding* whole = op->annotations().sharding.get();
  if (whole == nullptr || !whole->Fits(op->shape())) return "";
  std::string reason;
  size_t leaf = 0;
  op->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& before) {
    const size_t number = leaf++;
    const Sharding& sharding = number < whole->leaves.size() ? whole->leaves[number] : *whole;
    if (sharding.kind != Sharding::Kind::kTiled) return;
    const Dims& tiles = sharding.tiles.dimensions;
    for (int64_t d = 0; d < std::min<int64_t>(before.rank(), std::ssize(tiles)); ++d) {
      const int64_t size = shape.Subshape(index).dimension(d);
      if (tiles[d] <= 1 || before.dimension(d) % tiles[d] != 0 || size % tiles[d] == 0) continue;
      reason = absl::StrFormat(
          "Dimension %d of %s is sharded over %d devices, which do not divide %d. Choose a size "
          "that makes it a multiple of %d.",
          d, NamePart(op, index), tiles[d], size, tiles[d]);
    }
  });
  return reason;
}

OpShapes NewShapesOf(SizeSolver& solver, SizeFrame& frame, Op op) {
  OpShapes shapes = OpShapes::Of(*op, /*allow_mixed_float_widths=*/true);
  shapes.declared = frame.ShapeOf(op);
  for (int32_t i = 0; i < op->operand_count(); ++i) {
    shapes.operands[i] = OperandShape(solver, frame, op, i);
  }
  for (int32_t k = 0; k < std::ssize(op->callees()); ++k) {
    const SizeFrame* callee = solver.frames().FindChild(frame, {op, k});
    if (callee == nullptr) continue;
    for (int64_t i = 0; i < callee->computation->parameter_count(); ++i) {
      shapes.callees[k].parameters[i] = callee->ShapeOf(callee->computation->parameter(i));
    }
    shapes.callees[k].result = callee->ShapeOf(callee->computation->root());
  }
  if (const auto* call = op->attributes().get_if<CustomCallAttributes>();
      call != nullptr && call->operand_layout_constraints) {
    CustomCallAttributes constrained = *call;
    for (size_t i = 0; i < shapes.operands.size(); ++i) {
      Shape& wanted = constrained.operand_layout_constraints->at(i);
      for (int64_t d = 0; d < wanted.rank(); ++d) {
        wanted = WithSize(wanted, d, shapes.operands[i].dimension(d));
      }
    }
    shapes.attributes = std::move(constrained);
  }
  return shapes;
}

// Gives whether padding had to make up a difference.
bool FitToRelations(SizeSolver& solver, SizeFrame& frame, Op op, OpShapes& shapes) {
  const auto split_start = [&](int32_t dimension) -> std::optional<int64_t> {
    if (!solver.ChangesSplit(frame, op->operand(0), dimension)) return std::nullopt;
    int64_t start = 0;
    for (const Op piece : SplitPieces(op, dimension)) {
      if (piece == op) return start;
      start += frame.ShapeOf(piece).dimension(dimension);
    }
    return std::nullopt;
  };
  return FitAttributes(*op, *solver.RelationsOf(op), split_start, shapes);
}

ResizedOp ResizeLibraryCall(SizeSolver& solver, SizeFrame& frame, Op call, OpShapes shapes) {
  if (FitToRelations(solver, frame, call, shapes)) {
    return Blocked("size", absl::StrFormat("The library call %s would need other padding. Choose a "
                                           "size that its strides divide in the same way.",
                                           call->Ref()));
  }
  const auto scratch = [](const Shape& results) { return results.elements().back(); };
  if (HasScratch(*call) && scratch(*shapes.declared) != scratch(call->shape())) {
    return Blocked(
        "kernel",
        absl::StrFormat("Only its library knows how much scratch space %s needs.", call->Ref()));
  }
  absl::StatusOr<std::string> config = ConfigOfResizedCall(*call, shapes);
  if (!config.ok()) {
    return Blocked("size", absl::StrFormat("At the new size, the library call %s %s.", call->Ref(),
                                           config.status().message()));
  }
  ResizedOp resized;
  if (shapes.attributes != call->attributes()) resized.attributes = std::move(shapes.attributes);
  if (*config != call->annotations().backend_config) resized.backend_config = *std::move(config);
  if (HasScratch(*call)) {
    resized.guess =
        "Its scratch space, and any algorithm that was chosen, are taken to suit the new size.";
  }
  return resized;
}

}  // namespace

Shape OperandShape(SizeSolver& solver, SizeFrame& frame, Op user, int32_t operand) {
  Shape shape = frame.ShapeOf(user->operand(operand));
  if (!IsSharedFiller(user->operand(operand))) return shape;
  for (int32_t d = 0; d < shape.rank(); ++d) {
    if (const auto number = solver.ChangeOf(Axis::OfOperand(&frame, user, operand, d))) {
      shape = solver.Resized(shape, d, solver.changes()[*number].size);
    }
  }
  return shape;
}

ResizedOp ResizeOp(SizeSolver& solver, SizeFrame& frame, Op op, bool adapt) {
  const bool has_relations = solver.RelationsOf(op) != nullptr;
  if (!has_relations && (op->HasUnknownParts() || !IsSound(op))) {
    return Blocked("invalid", WhyUnsound(op));
  }
  const bool hands_on = OnlyHandsOn(*op, 0) || ArgumentNumber({op, 0}, 0) || IsCallLike(*op);
  if (!has_relations && !hands_on) {
    return Blocked("kernel",
                   absl::StrFormat("What %s %s does with another size is known only to its "
                                   "backend. Resize the module from before it appears.",
                                   op->opcode_spelling(), op->Ref()));
  }
  const Shape shape = frame.ShapeOf(op);
  if (std::string reason = UnevenTiles(op, shape); !reason.empty()) {
    return Blocked("sharding", std::move(reason));
  }
  if (op->opcode() == Opcode::kConstant) return ResizeConstant(op, shape, adapt);

  ResizedOp resized;
  if (const RuleOutcome* outcome = solver.OutcomeOf(frame, op)) {
    if (!outcome->obstacle.empty()) {
      return Blocked("size", absl::StrFormat("The %s %s %s.", op->opcode_spelling(), op->Ref(),
                                             outcome->obstacle));
    }
    resized.guess = std::string(outcome->guess);
    resized.broadcasts_along = outcome->broadcasts_along;
    resized.reads_first_element = outcome->reads_first_element;
  }
  if (resized.reads_first_element) return resized;
  OpShapes shapes = NewShapesOf(solver, frame, op);
  if (IsLibraryCall(*op)) return ResizeLibraryCall(solver, frame, op, std::move(shapes));
  if (IsKernel(*op)) resized.guess = "The backend is taken to have this fusion at any size.";
  if (!resized.broadcasts_along.empty()) {
    for (const int64_t d : resized.broadcasts_along)
      shapes.declared = WithSize(*shapes.declared, d, 1);
    const absl::Status reshapes = InferShape(shapes).status();
    return reshapes.ok() ? resized : Blocked("conflict", Objection(op, reshapes));
  }
  if (has_relations && FitToRelations(solver, frame, op, shapes)) {
    resized.guess = "Its padding is taken to make up the difference.";
  }
  const absl::StatusOr<Shape> inferred = InferShape(shapes);
  if (!inferred.ok()) return Blocked("conflict", Objection(op, inferred.status()));
  if (!ShapesAgree(*inferred, shape, true)) {
    return Blocked("conflict", absl::StrFormat("Two sizes meet at %s: %s.", op->Ref(),
                                               Disagreement("what it gives", *inferred,
                                                            "what is needed", shape)));
  }
  if (shapes.attributes != op->attributes()) resized.attributes = std::move(shapes.attributes);
  return resized;
}

}  // namespace hloscope::while_shape
