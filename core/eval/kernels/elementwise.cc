#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/parallel.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

// A broadcast operand is built this many elements at a time.
constexpr int64_t kLanesAtOnce = 1 << 13;

// Takes over the memory of an operand that nothing else needs, if one fits.
Literal PlaceForResult(const Op& op) {
  for (Literal& operand : op.operands) {
    if (!operand.is_shared() && operand.element_count() == op.shape.element_count() &&
        ByteWidth(operand.element_type()) == ByteWidth(op.type())) {
      return std::move(operand).ViewAs(op.shape);
    }
  }
  return Literal::Uninitialized(op.shape);
}

// The operands and the result of an op on elements. An operand of one element is repeated.
class Lanes {
 public:
  explicit Lanes(const Op& op, absl::Span<const std::optional<View>> broadcasts = {})
      : op_(op), broadcasts_(broadcasts) {
    for (const Literal& operand : op.operands) {
      operands_.push_back({operand.bytes().data(),
                           operand.element_count() == 1 ? 0 : ByteWidth(operand.element_type())});
    }
    result_ = PlaceForResult(op);
    output_ = result_.mutable_bytes().data();
  }

  // Calls `apply(inputs, outputs, count)` over the elements from `begin` up to `end`.
  template <typename Function>
  void Apply(int64_t begin, int64_t end, const Function& apply) const {
    for (; begin < end && !op_.cancelled(); begin += kLanesAtOnce) {
      void* output = OutputAt(begin);
      apply(InputsAt(begin).data(), &output, std::min(end - begin, kLanesAtOnce));
    }
  }

  // The same over some of the runs of the result, building that much of each broadcast.
  void ApplyToRuns(const Runs& runs, int64_t begin, int64_t end, const LaneProgram& program) const {
    std::vector<Literal> built(operands_.size());
    const Dims strides = RowMajorStrides(op_.dimensions());
    for (int64_t index = begin; index < end && !op_.cancelled(); ++index) {
      const Runs::Box box = runs[index];
      const int64_t first = Offset(box.begin, strides);
      Inputs inputs = InputsAt(first);
      for (size_t i = 0; i < inputs.size(); ++i) {
        const std::optional<View>& view = broadcasts_[i];
        if (!view) continue;
        if (index == begin) {
          built[i] = Literal::Uninitialized(
              Shape::Array(op_.operands[i].element_type(), {runs.longest()}));
        }
        CopyBox(box.sizes, op_.operands[i], {Offset(box.begin, view->strides), view->strides},
                built[i], View::RowMajor(box.sizes));
        inputs[i] = built[i].bytes().data();
      }
      void* output = OutputAt(first);
      program.Run(inputs.data(), &output, Product(box.sizes));
    }
  }

  Literal Finish() && { return std::move(result_); }

 private:
  using Inputs = absl::InlinedVector<const void*, 6>;
  struct Operand {
    const std::byte* data;
    int64_t stride;
  };

  Inputs InputsAt(int64_t position) const {
    Inputs inputs(operands_.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (broadcasts_.empty() || !broadcasts_[i])
        inputs[i] = operands_[i].data + position * operands_[i].stride;
    }
    return inputs;
  }
  void* OutputAt(int64_t position) const { return output_ + position * ByteWidth(op_.type()); }

  const Op& op_;
  absl::Span<const std::optional<View>> broadcasts_;
  absl::InlinedVector<Operand, 6> operands_;
  Literal result_;
  std::byte* output_ = nullptr;
};

}  // namespace

Literal Elementwise(const Op& op, const LaneProgram& program,
                    absl::Span<const std::optional<View>> broadcasts) {
  Lanes lanes(op, broadcasts);
  if (absl::c_any_of(broadcasts, [](const auto& view) { return view.has_value(); })) {
    const Runs runs(op.dimensions(), kLanesAtOnce);
    ParallelForRanges(
        runs.size(), runs.longest() * program.cost(),
        [&](int64_t begin, int64_t end) { lanes.ApplyToRuns(runs, begin, end, program); });
  } else {
    ParallelForRanges(op.shape.element_count(), program.cost(), [&](int64_t begin, int64_t end) {
      lanes.Apply(begin, end, [&](auto... arguments) { program.Run(arguments...); });
    });
  }
  return std::move(lanes).Finish();
}

Literal Map(const Op& op) {
  const ScalarFunction& function = op.functions[0];
  for (size_t i = 0; i < op.operands.size(); ++i) {
    op.operands[i] = Convert(std::move(op.operands[i]), function.input_type(i));
  }
  const Shape shape =
      op.shape.WithElementType(op.instruction.callee()->root()->shape().element_type());
  const Op typed = {op.instruction, shape, op.operands, {}, op.cancellation};
  Lanes lanes(typed);
  lanes.Apply(0, shape.element_count(), [&](auto... arguments) { function.Apply(arguments...); });
  return std::move(lanes).Finish();
}

}  // namespace hloscope::eval
