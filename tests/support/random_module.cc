#include "tests/support/random_module.h"

#include <algorithm>
#include <initializer_list>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/ir/build/builder.h"
#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using ElementType::kBF16, ElementType::kF32, ElementType::kF64, ElementType::kPred,
    ElementType::kS32, ElementType::kS8, ElementType::kU8;
using enum Opcode;

// The standard distributions differ between libraries; the engine does not.
class Dice {
 public:
  explicit Dice(uint32_t seed) : engine_(seed) {}

  int64_t Below(int64_t limit) { return static_cast<int64_t>(engine_() % limit); }
  int64_t Between(int64_t low, int64_t high) { return low + Below(high - low + 1); }
  bool OneIn(int64_t count) { return Below(count) == 0; }
  template <typename T>
  T Among(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }
  Dims Permutation(int64_t size) {
    Dims order = IotaDims(size);
    for (int64_t i = 1; i < size; ++i) std::swap(order[i], order[Below(i + 1)]);
    return order;
  }
  Dims Subset(int64_t size) {
    Dims subset;
    absl::c_copy_if(IotaDims(size), std::back_inserter(subset), [&](int64_t) { return OneIn(2); });
    return subset;
  }
  ElementType Type() { return Among({kF32, kF32, kF32, kS32, kS32, kBF16, kF64, kS8, kU8}); }

 private:
  std::mt19937 engine_;
};

// Grows one computation. Each step makes a new array from one that is there.
class Grower {
 public:
  Grower(HloModule& module, HloBuilder builder, Dice& dice, Computations& callees, int depth)
      : module_(module), b_(std::move(builder)), dice_(dice), callees_(callees), depth_(depth) {}

  HloBuilder& builder() { return b_; }
  Op Keep(Op value) { return values_.emplace_back(value); }

  void Grow(int steps) {
    using Step = Op (Grower::*)(Op);
    for (int i = 0; i < steps; ++i) {
      const Op x = dice_.OneIn(4) ? Any() : values_.back();
      Step step = dice_.Among<Step>(
          {&Grower::Unary,     &Grower::Binary,    &Grower::Binary,      &Grower::Binary,
           &Grower::Select,    &Grower::Convert,   &Grower::Convert,     &Grower::Reshape,
           &Grower::Reshape,   &Grower::Transpose, &Grower::Transpose,   &Grower::Broadcast,
           &Grower::Broadcast, &Grower::Slice,     &Grower::Slice,       &Grower::DynamicSlice,
           &Grower::Pad,       &Grower::Pad,       &Grower::Concatenate, &Grower::Reverse,
           &Grower::Reduce,    &Grower::Reduce,    &Grower::Twins,       &Grower::Constant,
           &Grower::Twins,     &Grower::CallAgain});
      if (depth_ < 2 && dice_.OneIn(5 + 5 * depth_)) {
        step = dice_.Among<Step>({&Grower::Dot, &Grower::FlatDot, &Grower::Convolution,
                                  &Grower::Gather, &Grower::Scatter, &Grower::Call, &Grower::Loop,
                                  &Grower::Loop, &Grower::Conditional, &Grower::Fusion,
                                  &Grower::Empty, &Grower::DynamicSum, &Grower::Call,
                                  &Grower::WindowSum, &Grower::Bitcast});
      }
      const Op made = (this->*step)(x);
      if (made == x || made->shape().element_count() > 200) continue;
      if (made->opcode() != kGetTupleElement && dice_.OneIn(40)) {
        module_.Mutable(made).AddControlPredecessor(Any());
      }
      Keep(made);
    }
  }

  void CallALibrary() {
    const Op x = b_.Convert(b_.Convert(values_.back(), kS32), ElementType::kU32);
    const Op key = Noise(ElementType::kU32, x->shape().dimensions());
    const Op bits = b_.CustomCall("cu_threefry2x32_ffi", {key, x, x, key},
                                  Shape::Tuple({x->shape(), x->shape()}));
    Keep(b_.GetTupleElement(bits, 1));
  }

  // A value of the shape that depends on the latest one.
  Op Result(const Shape& shape) {
    const Op all = ReduceBy(kMaximum, values_.back(), IotaDims(values_.back()->shape().rank()));
    const Op spread = b_.Broadcast(b_.Convert(all, shape.element_type()), shape.dimensions());
    return b_.Binary(kAdd, spread, Like(shape));
  }

  // Most of what nothing uses, the rest being dead code; and some values along the way, where a
  // small mistake is not yet hidden by what follows.
  Instructions Ends() {
    Instructions ends;
    absl::c_copy_if(values_, std::back_inserter(ends), [&](Op each) {
      return each == values_.back() || (each->uses().empty() ? !dice_.OneIn(6) : dice_.OneIn(4));
    });
    return ends;
  }

 private:
  Op Any() { return values_[dice_.Below(std::ssize(values_))]; }
  static ElementType TypeOf(Op x) { return x->shape().element_type(); }
  Op Scalar(ElementType type) {
    return b_.Scalar(type, dice_.Among({0.0, 0.0, -0.0, 1.0, 1.0, 2.0, 3.0}));
  }

  // Some value of this type and these dimensions.
  Op Like(const Shape& shape) {
    Instructions fitting;
    absl::c_copy_if(values_, std::back_inserter(fitting),
                    [&](Op each) { return each->shape().dimensions() == shape.dimensions(); });
    if (!fitting.empty() && !dice_.OneIn(3)) {
      const Op found = fitting[dice_.Below(std::ssize(fitting))];
      return TypeOf(found) == shape.element_type() ? found
                                                   : b_.Convert(found, shape.element_type());
    }
    if (!dice_.OneIn(3)) return b_.Broadcast(Scalar(shape.element_type()), shape.dimensions());
    return Noise(shape.element_type(), shape.dimensions());
  }

  Op Noise(ElementType type, DimSpan sizes) {
    Literal literal = Literal::Zeros(Shape::Array(type, sizes));
    for (int64_t i = 0; i < literal.element_count(); ++i)
      literal.SetDouble(i, dice_.Between(-2, 5));
    return b_.Constant(std::move(literal));
  }

  Op WithAnyLayout(Op made) {
    if (made->shape().layout() && !module_.header().is_scheduled && dice_.OneIn(3)) {
      module_.Mutable(made).set_shape(
          made->shape().WithLayout(Layout{dice_.Permutation(made->shape().rank())}));
    }
    return made;
  }

  Op Constant(Op x) {
    if (x->shape().is_scalar() || dice_.OneIn(2)) return Noise(TypeOf(x), x->shape().dimensions());
    return b_.Iota(x->shape(), dice_.Below(x->shape().rank()));
  }

  // The same op several times over, in several layouts.
  Op Twins(Op x) {
    if (x->opcode() == kParameter || x->opcode() == kFusion) return x;
    Op all = x;
    for (int64_t i = dice_.Between(1, 4); i > 0; --i) {
      const Op twin = b_.CloneWithOperands(x, x->operands());
      const bool is_free =
          IsElementwise(x->opcode()) || Info(x->opcode()).category == OpCategory::kMovement;
      all = b_.Binary(kMaximum, all, is_free ? WithAnyLayout(twin) : twin);
    }
    return all;
  }

  // Flattens in the order of memory, so that a pass that changes the operand's layout is found out.
  Op Bitcast(Op x) {
    if (!x->shape().layout() || !dice_.OneIn(2)) return x;
    return b_.Add(kBitcast, {x}, NoAttributes{},
                  Shape::Array(TypeOf(x), {x->shape().element_count()}, Layout::Default(1)));
  }

  Op Unary(Op x) {
    if (IsFloat(TypeOf(x))) return b_.Unary(dice_.Among({kNegate, kNegate, kAbs, kTanh, kCopy}), x);
    return b_.Unary(IsSignedInteger(TypeOf(x)) ? dice_.Among({kNegate, kAbs, kNot}) : kNot, x);
  }

  Op Binary(Op x) {
    const Opcode opcode =
        IsInteger(TypeOf(x)) && dice_.OneIn(3)
            ? dice_.Among({kAnd, kOr, kXor, kShiftLeft})
            : dice_.Among({kAdd, kAdd, kSubtract, kMultiply, kMultiply, kDivide, kMinimum});
    const Op y = Like(x->shape());
    return WithAnyLayout(dice_.OneIn(4) ? b_.Binary(opcode, y, x) : b_.Binary(opcode, x, y));
  }

  Op Select(Op x) {
    const auto direction = static_cast<ComparisonDirection>(dice_.Below(6));
    Op predicate = b_.Compare(direction, x, Like(x->shape()));
    if (dice_.OneIn(3)) predicate = b_.Unary(kNot, predicate);
    return b_.Select(predicate, x, Like(x->shape()));
  }

  Op Convert(Op x) { return b_.Convert(x, dice_.Type()); }

  Op Reshape(Op x) {
    Dims sizes;
    int64_t left = x->shape().element_count();
    for (int64_t i = dice_.Below(3); i > 0; --i) {
      sizes.push_back(std::gcd(left, dice_.Between(1, 4)));
      left /= sizes.back();
    }
    sizes.push_back(left);
    if (dice_.OneIn(3)) {
      sizes = x->shape().dimensions();
      if (sizes.size() < 4) sizes.insert(sizes.begin() + dice_.Between(0, std::ssize(sizes)), 1);
    }
    return WithAnyLayout(b_.Reshape(x, sizes));
  }

  Op Transpose(Op x) {
    return WithAnyLayout(b_.Transpose(x, dice_.Permutation(x->shape().rank())));
  }
  Op Reverse(Op x) { return b_.Reverse(x, dice_.Subset(x->shape().rank())); }

  Op Broadcast(Op x) {
    if (x->shape().rank() > 3) return x;
    Dims sizes = x->shape().dimensions();
    const int64_t place = dice_.Between(0, x->shape().rank());
    sizes.insert(sizes.begin() + place, dice_.Between(1, 3));
    return b_.Broadcast(x, sizes, OtherDims(std::ssize(sizes), {place}));
  }

  Op Slice(Op x) {
    std::vector<SliceRange> ranges;
    for (const int64_t size : x->shape().dimensions()) {
      const int64_t start = dice_.Below(size);
      const SliceRange part = {start, dice_.Between(start + 1, size), dice_.Between(1, 2)};
      ranges.push_back(dice_.OneIn(2) ? SliceRange{0, size} : part);
    }
    return b_.Slice(x, std::move(ranges));
  }

  Op DynamicSlice(Op x) {
    if (x->shape().is_scalar()) return x;
    Instructions starts;
    Dims sizes;
    for (const int64_t size : x->shape().dimensions()) {
      starts.push_back(dice_.OneIn(4) ? Like(Shape::Scalar(kS32)) : Noise(kS32, {}));
      sizes.push_back(dice_.Between(1, size));
    }
    if (dice_.OneIn(2)) return b_.DynamicSlice(x, starts, sizes);
    return b_.DynamicUpdateSlice(x, Like(Shape::Array(TypeOf(x), sizes)), starts);
  }

  Op Pad(Op x) {
    if (x->shape().is_scalar()) return x;
    std::vector<PaddingDimension> padding(x->shape().rank());
    const int64_t axis = dice_.Below(x->shape().rank());
    const int64_t least = x->shape().dimension(axis) > 2 ? -1 : 0;
    padding[axis] = {dice_.Between(least, 1), dice_.Between(least, 2), dice_.OneIn(4)};
    return b_.Pad(x, Scalar(TypeOf(x)), std::move(padding));
  }

  Op Concatenate(Op x) {
    if (x->shape().is_scalar()) return x;
    const int64_t axis = dice_.Below(x->shape().rank());
    const int64_t size = x->shape().dimension(axis);
    const int64_t cut = dice_.Between(0, size);
    if (dice_.OneIn(3)) {
      return b_.Concatenate(
          {b_.SliceInDimension(x, axis, 0, cut), b_.SliceInDimension(x, axis, cut, size)}, axis);
    }
    return b_.Concatenate({x, Like(x->shape())}, axis);
  }

  Op ReduceBy(Opcode reducer, Op x, DimSpan dimensions) {
    const Op init = Scalar(TypeOf(x));
    return b_.Reduce({x}, {init}, dimensions, b_.ScalarComputation(reducer, TypeOf(x)));
  }

  // Narrow floats are not summed: the order of the sum would show.
  static bool SumsWell(Op x) { return TypeOf(x) != kBF16; }

  Op Reduce(Op x) {
    const Opcode reducer = SumsWell(x) && !dice_.OneIn(4) ? kAdd : kMaximum;
    return ReduceBy(reducer, x, dice_.Subset(x->shape().rank()));
  }

  static PrecisionConfig Careful() { return {{Precision::kHighest, Precision::kHigh}}; }

  // In integers, so that a later comparison does not depend on the order of the sums.
  Op Dot(Op x) {
    const Op lhs = Transpose(b_.Convert(x, kS32));
    const Dims order = dice_.Permutation(lhs->shape().rank());
    DotDimensionNumbers numbers;
    Dims sizes = {2};
    for (const int64_t each : order) {
      if (dice_.OneIn(3)) continue;
      const bool is_batch = dice_.OneIn(3);
      (is_batch ? numbers.lhs_batch : numbers.lhs_contracting).push_back(each);
      (is_batch ? numbers.rhs_batch : numbers.rhs_contracting).push_back(std::ssize(sizes));
      sizes.push_back(lhs->shape().dimension(each));
    }
    return Transpose(b_.Dot(lhs, Noise(kS32, sizes), {numbers, Careful()}));
  }

  Op FlatDot(Op x) {
    const int64_t count = x->shape().element_count();
    const Op batch = b_.Broadcast(b_.Reshape(b_.Convert(x, kS32), {count}), {2, 3, count}, {2});
    const Op flat = b_.Reshape(batch, {6, count});
    const Op product = b_.Dot(flat, Noise(kS32, {count, 2}), {{{}, {1}, {}, {0}}, Careful()});
    return b_.Reshape(product, dice_.OneIn(4) ? Dims{3, 2, 2} : Dims{2, 3, 2});
  }

  Op Convolution(Op x) {
    const int64_t count = x->shape().element_count();
    const Op rows = b_.Broadcast(b_.Reshape(b_.Convert(x, kS32), {count}), {1, 2, count}, {2});
    const Op input = b_.Transpose(rows, {0, 2, 1});
    const ConvolutionDimensionNumbers labels = {0, 2, {1}, 1, 2, {0}, 0, 2, {1}};
    return b_.Convolution(input, Noise(kS32, {2, 1, 2}),
                          {{{.size = 2, .padding_low = 1}}, labels, 2, 1, Careful()});
  }

  // Some of the indices are out of range.
  Op Gather(Op x) {
    if (x->shape().is_scalar()) return x;
    Dims sizes = x->shape().dimensions();
    sizes[0] = 1;
    return b_.Gather(x, Noise(kS32, {3, 1}),
                     {.offset_dims = OtherDims(x->shape().rank(), {0}),
                      .collapsed_slice_dims = {0},
                      .start_index_map = {0},
                      .index_vector_dim = 1,
                      .slice_sizes = sizes});
  }

  Op Scatter(Op x) {
    if (x->shape().is_scalar()) return x;
    const Op updates = Like(x->shape().WithDimension(0, 3));
    const Op indices = Noise(kS8, {3});
    return b_.Scatter({x}, indices, {updates},
                      {.update_window_dims = OtherDims(x->shape().rank(), {0}),
                       .inserted_window_dims = {0},
                       .scatter_dims_to_operand_dims = {0},
                       .index_vector_dim = 1},
                      b_.ScalarComputation(SumsWell(x) ? kAdd : kMaximum, TypeOf(x)));
  }

  Op Empty(Op x) {
    if (x->shape().is_scalar()) return x;
    return ReduceBy(kMaximum, b_.SliceInDimension(x, 0, 0, 0), {0});
  }

  // Over a dynamic size at times, and from an initial value that may be no identity.
  Op WindowSum(Op x) {
    if (x->shape().is_scalar()) return x;
    Op input = b_.Convert(x, kS32);
    if (depth_ == 0 && dice_.OneIn(2)) input = b_.SetDimensionSize(input, SomeSize(x), 0);
    std::vector<WindowDimension> window(x->shape().rank());
    window[0] = {.size = 2,
                 .padding_low = 1,
                 .padding_high = dice_.Below(3),
                 .base_dilation = dice_.Between(1, 2)};
    const HloComputation* add = b_.ScalarComputation(kAdd, kS32);
    const Op sums =
        b_.Add(kReduceWindow, {input, Scalar(kS32)}, WindowAttributes{window}, {}, {add});
    return b_.Reduce({sums}, {b_.IntegerScalar(kS32, 0)}, {0}, add);
  }

  Op SomeSize(Op x) {
    return b_.Unary(kAbs, b_.IntegerScalar(kS32, dice_.Between(1, x->shape().dimension(0))));
  }

  Op DynamicSum(Op x) {
    if (x->shape().is_scalar() || depth_ > 0) return x;
    const Op size = SomeSize(x);
    const Op dynamic = b_.SetDimensionSize(b_.Convert(x, kS32), size, 0);
    const Op zero = b_.IntegerScalar(kS32, 0);
    return b_.Reduce({dynamic}, {zero}, {0}, b_.ScalarComputation(kAdd, kS32));
  }

  Grower Nested(absl::string_view name) {
    return {module_, b_.NewComputation(name), dice_, callees_, depth_ + 1};
  }

  Op Call(Op x) {
    Grower callee = Nested("callee");
    callee.Keep(callee.b_.Parameter(x->shape()));
    callee.Grow(dice_.Below(5));
    const HloComputation* body = callee.b_.Finish(callee.values_.back());
    if (dice_.OneIn(2)) Keep(b_.Call(body, {Like(x->shape())}));
    callees_.push_back(body);
    return b_.Call(body, {x});
  }

  // Shares a computation that was made for another caller, as a callee or as both branches.
  Op CallAgain(Op x) {
    if (callees_.empty()) return x;
    const HloComputation* callee = callees_[dice_.Below(std::ssize(callees_))];
    const Shape& takes = callee->parameter(0)->shape();
    const Op argument = Like(takes);
    if (!dice_.OneIn(3)) return b_.Call(callee, {argument});
    const Op other = Like(takes);
    return b_.Conditional(b_.Convert(Like(Shape::Scalar(kS32)), kPred), {callee, callee},
                          {argument, other});
  }

  Op Fusion(Op x) {
    if (!dice_.OneIn(2)) return x;
    HloBuilder fused = b_.NewComputation("fused");
    const Op p = fused.Parameter(x->shape());
    const HloComputation* body = fused.Finish(fused.Binary(kMultiply, fused.Binary(kAdd, p, p), p));
    return b_.Add(kFusion, {x}, FusionAttributes{}, x->shape(), {body});
  }

  // The state is a counter, a value that changes, and two that do not.
  Op Loop(Op x) {
    const Op start = b_.Tuple({b_.IntegerScalar(kS32, 0), x, Any(), Scalar(TypeOf(x))});
    HloBuilder test = b_.NewComputation("condition");
    const Op counter = test.GetTupleElement(test.Parameter(start->shape()), 0);
    const Op more =
        test.Compare(ComparisonDirection::kLt, counter, test.IntegerScalar(kS32, dice_.Below(5)));

    Grower body = Nested("body");
    const Op state = body.b_.Parameter(start->shape());
    Instructions next;
    for (int64_t i = 0; i < 4; ++i) next.push_back(body.b_.GetTupleElement(state, i));
    for (const int i : {0, 3, 1, 2}) body.Keep(next[i]);
    body.Grow(dice_.Between(1, 5));
    next[0] = body.b_.Binary(kAdd, next[0], body.b_.IntegerScalar(kS32, dice_.Between(1, 2)));
    next[1] = body.b_.Binary(kSubtract, next[1], body.Result(x->shape()));
    const Op loop = b_.While(test.Finish(more), body.b_.Finish(body.b_.Tuple(next)), start);
    const Op result = b_.GetTupleElement(loop, 1);
    if (!dice_.OneIn(3)) return result;
    // A second loop shares the condition and the body, but starts from other values.
    const Op again = b_.Tuple(
        {b_.IntegerScalar(kS32, dice_.Below(3)), result, start->operand(2), Scalar(TypeOf(x))});
    return b_.GetTupleElement(b_.While(loop->while_condition(), loop->while_body(), again), 1);
  }

  const HloComputation* Branch(const Shape& argument, const Shape& result) {
    Grower branch = Nested("branch");
    branch.Keep(branch.b_.GetTupleElement(branch.b_.Parameter(argument), dice_.Below(2)));
    branch.Grow(dice_.Below(3));
    return branch.b_.Finish(branch.b_.Tuple({branch.Result(result), branch.Like(result)}));
  }

  Op Conditional(Op x) {
    const Op argument = b_.Tuple({x, Any()});
    const HloComputation* first = Branch(argument->shape(), x->shape());
    const HloComputation* second = dice_.OneIn(4) ? first : Branch(argument->shape(), x->shape());
    const ElementType type = dice_.Among({kPred, kS32});
    const Op selector =
        dice_.OneIn(2) ? Noise(type, {}) : b_.Convert(Like(Shape::Scalar(kS32)), type);
    const Op both = b_.Conditional(selector, {first, second}, {argument, argument});
    if (dice_.OneIn(3)) {
      const Op again = b_.Tuple({b_.GetTupleElement(both, 0), b_.GetTupleElement(both, 1)});
      return b_.GetTupleElement(again, 1);
    }
    return b_.GetTupleElement(both, dice_.Below(2));
  }

  HloModule& module_;
  HloBuilder b_;
  Dice& dice_;
  Computations& callees_;  // From one array to another, and free for any computation to call.
  int depth_;
  Instructions values_;  // Arrays with elements, and not of pred.
};

}  // namespace

std::unique_ptr<HloModule> RandomModule(uint32_t seed) {
  Dice dice(seed);
  auto module = std::make_unique<HloModule>("random");
  const bool with_layouts = seed % 2 == 1;
  module->mutable_header().is_scheduled = seed % 8 == 7;
  Computations callees;
  Grower entry(*module, HloBuilder(*module, "main"), dice, callees, 0);
  for (int rank = 0; rank < 4; ++rank) {
    Dims sizes;
    for (int i = 0; i < rank; ++i) sizes.push_back(dice.Between(1, 4));
    const Shape shape = Shape::Array(dice.Type(), sizes);
    entry.Keep(entry.builder().Parameter(with_layouts ? shape.WithDefaultLayouts() : shape));
  }
  entry.Grow(25);
  if (seed % 16 == 2) entry.CallALibrary();
  Must(entry.builder().FinishAsEntry(entry.builder().Tuple(entry.Ends())));
  return module;
}

}  // namespace hloscope
