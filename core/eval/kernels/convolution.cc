// A convolution is a matrix product: each row of the left matrix is the patch of the input that one
// output position sees. Patches repeat their input many times over, so they are made in batches.

#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/matrix_product.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

constexpr int64_t kPatchElementsAtOnce = 1 << 16;

// Convolves [batch, spatial..., feature] with [spatial..., feature, output feature], into the
// columns of `result` from `first_column` on. `window` has the batch and the features too.
void ConvolveGroup(const Op& op, const Window& window, const Literal& input, const Literal& kernel,
                   Literal& result, int64_t first_column) {
  const ElementType type = input.element_type();
  const int64_t features = input.shape().dimensions().back();
  const int64_t columns = kernel.shape().dimensions().back();
  const int64_t depth = kernel.element_count() / columns;
  const DimSpan positions = DimSpan(result.shape().dimensions()).first(window.size() - 1);
  const Dims result_strides = RowMajorStrides(result.shape().dimensions());
  // Packing the kernel for a product pays only over a few hundred rows.
  const Runs runs(positions, std::max<int64_t>(kPatchElementsAtOnce / depth,
                                               std::min<int64_t>(256, (1 << 22) / depth)));
  std::byte* const sums = result.mutable_bytes().data();
  Dims taps;
  for (const WindowDimension& dimension : window) taps.push_back(dimension.size);

  const auto convolve = [&](const Runs::Box& box, Literal& patches) {
    const Dims begin = Joined({box.begin, {0}});
    Dims end = Joined({box.sizes, {features}});
    for (size_t d = 0; d < end.size(); ++d) end[d] += begin[d];
    std::ranges::fill(patches.mutable_bytes(), std::byte{0});
    View column = View::RowMajor(Joined({box.sizes, {depth}}));
    Dims tap(window.size(), 0);
    do {
      Dims place = tap;
      for (size_t d = 0; d < window.size(); ++d) {
        if (window[d].reversed) place[d] = window[d].size - 1 - tap[d];
      }
      CopyTap(window, place, input, begin, end, patches, column, [] {});
      column.offset += features;
    } while (NextIndex(taps, tap));

    const MatrixProduct product = {.type = type,
                                   .rows = Product(box.sizes),
                                   .depth = depth,
                                   .columns = columns,
                                   .result_stride = result.shape().dimensions().back()};
    const int64_t offset = Offset(begin, result_strides) + first_column;
    product.Run(patches.bytes().data(), kernel.bytes().data(), sums + offset * ByteWidth(type),
                op.cancellation);
  };
  const double cost =
      static_cast<double>(runs.longest() * depth) * (0.5 + static_cast<double>(columns) / 40);
  ParallelForRanges(runs.size(), cost, [&](int64_t begin, int64_t end) {
    Literal patches = Literal::Uninitialized(Shape::Array(type, {runs.longest(), depth}));
    for (int64_t i = begin; i < end && !op.cancelled(); ++i) convolve(runs[i], patches);
  });
}

}  // namespace

Literal Convolution(const Op& op) {
  if (op.shape.element_count() == 0 || op.operands[0].element_count() == 0 ||
      op.operands[1].element_count() == 0) {
    return Literal::Zeros(op.shape);
  }
  const auto& convolution = op.attributes<ConvolutionAttributes>();
  const ConvolutionDimensionNumbers& labels = convolution.dimensions;
  const ElementType type =
      ProductType(op.operands[0].element_type(), op.operands[1].element_type(), op.type());
  const Literal input =
      Transposed(Convert(op.operands[0], type),
                 Joined({{labels.input_batch}, labels.input_spatial, {labels.input_feature}}));
  const Literal kernel = Transposed(
      Convert(op.operands[1], type),
      Joined({labels.kernel_spatial, {labels.kernel_input_feature, labels.kernel_output_feature}}));
  const Dims order =
      Joined({{labels.output_batch}, labels.output_spatial, {labels.output_feature}});
  Literal result = Literal::Uninitialized(Shape::Array(type, SelectDims(op.dimensions(), order)));

  Window window = convolution.window;
  window.insert(window.begin(), WindowDimension{});
  window.emplace_back();
  // Each group has its own part of the output features, and of the input's features or batch.
  const int64_t last = op.shape.rank() - 1;
  const int64_t groups = convolution.feature_group_count * convolution.batch_group_count;
  const int64_t grouped = convolution.batch_group_count > 1 ? 0 : last;
  for (int64_t group = 0; group < groups && !op.cancelled(); ++group) {
    ConvolveGroup(op, window, BlockOf(input, grouped, group, groups),
                  BlockOf(kernel, last, group, groups), result,
                  group * (kernel.shape().dimension(last) / groups));
  }
  return Transposed(std::move(result), InversePermutation(order));
}

}  // namespace hloscope::eval
