#include "core/passes/dynamic_padder/frontier.h"

#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>

#include "core/ir/op/custom_calls.h"
#include "core/passes/lowering/editing.h"

namespace hloscope::padder {
namespace {

constexpr ElementType kSizeType = ElementType::kS32;

Padded PadToStatic(HloBuilder& b, Op value) {
  const Shape& shape = value->shape();
  const Op all =
      b.Named("pad_to_static")
          .CustomCall(TargetOf(CustomCall::kPadToStatic), {value}, PadToStaticShape(shape));
  Padded padded{b.Named("padded").GetTupleElement(all, 0), Instructions(shape.rank())};
  for (int64_t d = 0; d < shape.rank(); ++d) {
    if (shape.is_dynamic_dimension(d))
      padded.sizes[d] = b.Named("size").GetTupleElement(all, 1 + d);
  }
  return padded;
}

// Builds, on demand, what the users of an op that has become static are to read instead.
class FrontierValue {
 public:
  FrontierValue(HloBuilder builder, Op op, const Shape& marks, SizeOf size_of)
      : b_(std::move(builder)),
        op_(op),
        marks_(marks),
        size_of_(size_of),
        elements_(marks.tuple_size()) {
    int64_t position = 0;
    for (const Shape& element : marks.elements()) {
      first_positions_.push_back(position);
      position += DynamicDimensionCount(element);
    }
  }

  Op Element(int64_t index) {
    if (elements_[index] == nullptr || elements_[index]->is_removed()) {
      elements_[index] =
          Build(b_.GetTupleElement(op_, index), marks_.element(index), first_positions_[index]);
    }
    return elements_[index];
  }

  Op Whole() {
    if (whole_ != nullptr) return whole_;
    if (marks_.is_array()) {
      return whole_ = Build(op_->shape().is_tuple() ? b_.GetTupleElement(op_, 0) : op_, marks_, 0);
    }
    for (int64_t i = 0; i < marks_.tuple_size(); ++i) Element(i);
    return whole_ = b_.Tuple(elements_);
  }

 private:
  Op Build(Op value, const Shape& marks, int64_t position) {
    return MapDynamicLeaves(b_, value, marks, [&](Op array, const Shape& leaf) {
      Padded padded{array, Instructions(leaf.rank())};
      for (int64_t d = 0; d < leaf.rank(); ++d) {
        if (leaf.is_dynamic_dimension(d)) padded.sizes[d] = size_of_(b_, position++, d);
      }
      return Wrap(b_, padded, op_->name());
    });
  }

  HloBuilder b_;
  Op op_;
  const Shape& marks_;
  SizeOf size_of_;
  Instructions elements_;
  std::vector<int64_t> first_positions_;
  Op whole_ = nullptr;
};

}  // namespace

Op Padded::SizeOrBound(HloBuilder& b, int64_t dimension) const {
  if (sizes[dimension] != nullptr) return sizes[dimension];
  return b.IntegerScalar(kSizeType, data->shape().dimension(dimension));
}

bool IsForeign(Op value) {
  return value->shape().is_array() && value->shape().is_dynamic() &&
         value->opcode() != Opcode::kSetDimensionSize;
}

Instructions SizesAtFrontier(Op value) {
  Instructions sizes(value->shape().rank());
  for (; value->opcode() == Opcode::kSetDimensionSize; value = value->operand(0)) {
    sizes[value->attributes<DimensionAttributes>().dimension] = value->operand(1);
  }
  return sizes;
}

Padded Unwrap(HloBuilder& b, Op value) {
  if (IsForeign(value)) return PadToStatic(b, value);
  Padded padded{value, SizesAtFrontier(value)};
  while (padded.data->opcode() == Opcode::kSetDimensionSize) padded.data = padded.data->operand(0);
  return padded;
}

Op Wrap(HloBuilder& b, const Padded& padded, absl::string_view name) {
  Op value = padded.data;
  for (int64_t d = 0; d < padded.sizes.size(); ++d) {
    if (padded.sizes[d] == nullptr) continue;
    value = b.Named(absl::StrCat(name, "_sized"))
                .Add(Opcode::kSetDimensionSize, {value, padded.sizes[d]}, DimensionAttributes{d},
                     value->shape().WithDynamicDimension(d));
  }
  return value;
}

Op MapDynamicLeaves(HloBuilder& b, Op value, const Shape& marks, LeafChange change) {
  if (!marks.is_dynamic()) return value;
  if (marks.is_array()) return change(value, marks);
  Instructions elements;
  for (int64_t i = 0; i < marks.tuple_size(); ++i) {
    elements.push_back(MapDynamicLeaves(b, ElementOf(b, value, i), marks.element(i), change));
  }
  return b.Tuple(elements);
}

void MoveFrontierPast(Edit& edit, Op op, const Shape& shape, const Shape& marks, SizeOf size_of) {
  const EntryLayoutKeeper keeper(edit, op);
  const std::vector<HloInstruction::Use> uses(op->uses().begin(), op->uses().end());
  edit.SetShape(op, shape);
  if (!marks.is_dynamic()) return;
  FrontierValue value(edit.builder().Before(op), op, marks, size_of);
  if (op->is_root()) edit.SetRoot(value.Whole());
  for (const auto& [user, index] : uses) {
    if (user->opcode() != Opcode::kGetTupleElement) {
      edit.SetOperand(user, index, value.Whole());
    } else if (marks.element(user->tuple_index()).is_dynamic()) {
      edit.Replace(user, value.Element(user->tuple_index()));
    }
  }
}

int64_t DynamicDimensionCount(const Shape& marks) {
  int64_t count = 0;
  if (!marks.is_dynamic()) return count;
  marks.ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
    for (int64_t d = 0; d < leaf.rank(); ++d) count += leaf.is_dynamic_dimension(d);
  });
  return count;
}

Op Compute(HloBuilder& b, Opcode opcode, Op lhs, Op rhs) {
  if (rhs->shape().rank() < lhs->shape().rank()) rhs = b.Broadcast(rhs, lhs->shape().dimensions());
  return b.Binary(opcode, lhs, rhs);
}

Op Compute(HloBuilder& b, Opcode opcode, Op lhs, int64_t rhs) {
  const bool scales = opcode == Opcode::kMultiply || opcode == Opcode::kDivide;
  if (scales ? rhs == 1 : opcode == Opcode::kAdd && rhs == 0) return lhs;
  return Compute(b, opcode, lhs, b.IntegerScalar(kSizeType, rhs));
}

Op Smaller(HloBuilder& b, Op lhs, Op rhs) {
  if (lhs == nullptr) return rhs;
  return rhs == nullptr || rhs == lhs ? lhs : b.Binary(Opcode::kMinimum, lhs, rhs);
}

Op ValidElements(HloBuilder& b, const Padded& padded, DimSpan dimensions) {
  const Dims& bounds = padded.data->shape().dimensions();
  Op valid = nullptr;
  for (const int64_t d : dimensions) {
    if (padded.sizes[d] == nullptr) continue;
    const Op position = b.Iota(Shape::Array(kSizeType, bounds), d);
    const Op size = b.Broadcast(padded.sizes[d], bounds);
    const Op here = b.Named("valid").Compare(ComparisonDirection::kLt, position, size);
    valid = valid == nullptr ? here : b.Named("valid").Binary(Opcode::kAnd, valid, here);
  }
  return valid;
}

Op Mask(HloBuilder& b, const Padded& padded, DimSpan dimensions, Op fill) {
  const Op valid = ValidElements(b, padded, dimensions);
  if (valid == nullptr) return padded.data;
  const Shape& shape = padded.data->shape();
  const Op filler = b.Broadcast(ConvertedTo(b, fill, shape.element_type()), shape.dimensions());
  return b.Named("masked").Select(valid, padded.data, filler);
}

}  // namespace hloscope::padder
