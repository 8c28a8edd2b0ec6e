#include <cmath>
#include <utility>

#include "core/base/parallel.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

// The operands in double precision, and loops over the elements of the first.
class Batch {
 public:
  explicit Batch(const Op& op) : op_(op), attributes_(op.attributes<BatchNormAttributes>()) {
    for (Literal& operand : op.operands) operand = Convert(std::move(operand), ElementType::kF64);
    feature_count_ = op.operand_dimensions(0)[attributes_.feature_index];
    stride_ = RowMajorStrides(op.operand_dimensions(0))[attributes_.feature_index];
  }

  absl::Span<const double> operand(int index) const { return op_.operands[index].data<double>(); }
  double Deviation(double variance) const { return std::sqrt(variance + attributes_.epsilon); }
  double samples() const { return static_cast<double>(size()) / feature_count_; }

  // Both call `term(position, feature)` for each element.
  template <typename Term>
  Literal Each(const Term& term) const {
    Literal result = Literal::Uninitialized(op_.operands[0].shape());
    const absl::Span<double> data = result.mutable_data<double>();
    ParallelForBlocks(size(), 64, /*cost=*/8, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) data[i] = term(i, FeatureAt(i));
    });
    return result;
  }
  template <typename Term>
  Literal SumPerFeature(const Term& term) const {
    Literal result = Literal::Zeros(Shape::Array(ElementType::kF64, {feature_count_}));
    const absl::Span<double> sums = result.mutable_data<double>();
    for (int64_t i = 0; i < size(); ++i) sums[FeatureAt(i)] += term(i, FeatureAt(i));
    return result;
  }

  // Operands 0 to 2 are the input, the scale and the offset.
  Literal Normalized(absl::Span<const double> mean, absl::Span<const double> variance) const {
    const auto x = operand(0), scale = operand(1), offset = operand(2);
    return Each([&](int64_t i, int64_t f) {
      return (x[i] - mean[f]) / Deviation(variance[f]) * scale[f] + offset[f];
    });
  }

 private:
  int64_t size() const { return op_.operands[0].element_count(); }
  int64_t FeatureAt(int64_t position) const { return position / stride_ % feature_count_; }

  const Op& op_;
  const BatchNormAttributes& attributes_;
  int64_t feature_count_;
  int64_t stride_;
};

}  // namespace

Literal BatchNormInference(const Op& op) {
  const Batch batch(op);
  return batch.Normalized(batch.operand(3), batch.operand(4));
}

Literal BatchNormTraining(const Op& op) {
  const Batch batch(op);
  const auto x = batch.operand(0);
  const Literal means =
      batch.SumPerFeature([&](int64_t i, int64_t) { return x[i] / batch.samples(); });
  const auto mean = means.data<double>();
  const Literal variances = batch.SumPerFeature(
      [&](int64_t i, int64_t f) { return (x[i] - mean[f]) * (x[i] - mean[f]) / batch.samples(); });
  return Literal::Tuple({batch.Normalized(mean, variances.data<double>()), means, variances});
}

Literal BatchNormGrad(const Op& op) {
  const Batch batch(op);
  const auto x = batch.operand(0), scale = batch.operand(1), mean = batch.operand(2),
             variance = batch.operand(3), gradient = batch.operand(4);
  const auto normal = [&](int64_t i, int64_t f) {
    return (x[i] - mean[f]) / batch.Deviation(variance[f]);
  };
  const Literal of_scale =
      batch.SumPerFeature([&](int64_t i, int64_t f) { return gradient[i] * normal(i, f); });
  const Literal of_offset = batch.SumPerFeature([&](int64_t i, int64_t) { return gradient[i]; });
  const Literal of_input = batch.Each([&](int64_t i, int64_t f) {
    const double shared = of_offset.data<double>()[f] + normal(i, f) * of_scale.data<double>()[f];
    return scale[f] / batch.Deviation(variance[f]) * (gradient[i] - shared / batch.samples());
  });
  return Literal::Tuple({of_input, of_scale, of_offset});
}

}  // namespace hloscope::eval
