// A convolution is a matrix product: each row of the left matrix is the patch of the input that one
// output position sees. Patches repeat their input many times over, so they are made in batches.

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/base/parallel.h"
#include "core/eval/array_view.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/matrix_product.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/lanes/scratch.h"

namespace hloscope::eval {
namespace {

constexpr int64_t kPatchElementsAtOnce = 1 << 16;

// Which of `size` elements is under a tap at a position of the window; -1 for padding and holes.
inline int64_t ElementUnder(const WindowDimension& window, int64_t position, int64_t tap,
                            int64_t size) {
  if (window.reversed) tap = window.size - 1 - tap;
  const __int128_t place = __int128_t{position} * window.stride +
                           __int128_t{tap} * window.window_dilation - window.padding_low;
  if (place < 0 || place > __int128_t{size - 1} * window.base_dilation) return -1;
  const auto dilated = static_cast<int64_t>(place);
  if (window.base_dilation == 1) return dilated;
  return dilated % window.base_dilation == 0 ? dilated / window.base_dilation : -1;
}

// The patches of an input that is [batch, spatial..., feature].
class Patches {
 public:
  // `positions` has the batch and the spatial dimensions of the result.
  Patches(const Window& window, const Literal& input, DimSpan positions)
      : window_(window),
        input_(input.bytes().data()),
        sizes_(input.shape().dimensions()),
        strides_(RowMajorStrides(sizes_)),
        positions_(positions),
        width_(ByteWidth(input.element_type())),
        last_(window.empty() ? WindowDimension() : window.back()) {
    for (size_t d = 0; d + 1 < window.size(); ++d) outer_taps_.push_back(window[d].size);
  }

  // Those of `count` positions from `first` on, in row-major order.
  void Write(int64_t first, int64_t count, std::byte* to) const {
    const int64_t line_bytes = last_.size * sizes_.back() * width_;
    const int64_t patch_bytes = Product(outer_taps_) * line_bytes;
    while (count > 0) {
      const Dims position = IndexAt(positions_, first);
      const int64_t run = std::min(count, positions_.back() - position.back());
      Dims tap(outer_taps_.size(), 0);
      std::byte* line = to;
      do {
        WriteLines(LineUnder(position, tap), position.back(), run, line, patch_bytes);
        line += line_bytes;
      } while (NextIndex(outer_taps_, tap));
      first += run;
      count -= run;
      to += run * patch_bytes;
    }
  }

 private:
  // The input along the last dimension of the positions, or null if the tap misses it.
  const std::byte* LineUnder(DimSpan position, DimSpan tap) const {
    int64_t offset = window_.empty() ? 0 : position[0] * strides_[0];
    for (size_t d = 0; d < tap.size(); ++d) {
      const int64_t element = ElementUnder(window_[d], position[d + 1], tap[d], sizes_[d + 1]);
      if (element < 0) return nullptr;
      offset += element * strides_[d + 1];
    }
    return input_ + offset * width_;
  }

  // What the window's last dimension sees of `line` at each of `count` positions.
  void WriteLines(const std::byte* line, int64_t first, int64_t count, std::byte* to,
                  int64_t to_step) const {
    const WindowDimension window = last_;
    const int64_t size = line == nullptr ? 0 : sizes_[positions_.size() - 1];
    const int64_t bytes = sizes_.back() * width_;
    const bool is_dense =
        window.base_dilation == 1 && window.window_dilation == 1 && !window.reversed;
    for (int64_t position = first; position < first + count; ++position, to += to_step) {
      const int64_t begin = is_dense ? ElementUnder(window, position, 0, size) : -1;
      if (begin >= 0 && window.size <= size - begin) {
        std::memcpy(to, line + begin * bytes, window.size * bytes);
        continue;
      }
      std::memset(to, 0, window.size * bytes);
      for (int64_t tap = 0; line != nullptr && tap < window.size; ++tap) {
        const int64_t element = ElementUnder(window, position, tap, size);
        if (element >= 0) std::memcpy(to + tap * bytes, line + element * bytes, bytes);
      }
    }
  }

  const Window& window_;
  const std::byte* input_;
  const Dims& sizes_;
  Dims strides_;
  DimSpan positions_;
  int64_t width_;
  WindowDimension last_;  // Over the batch, if there is no spatial dimension.
  Dims outer_taps_;
};

// Convolves [batch, spatial..., feature] with [spatial..., feature, output feature], into `sums`,
// which are some columns of a result of these sizes.
void ConvolveGroup(const Op& op, const Literal& input, const Literal& kernel, DimSpan sizes,
                   std::byte* sums) {
  const ElementType type = input.element_type();
  const int64_t columns = kernel.shape().dimensions().back();
  const int64_t depth = kernel.element_count() / columns;
  const DimSpan positions = sizes.first(sizes.size() - 1);
  const int64_t count = Product(positions);
  const Patches patches(op.attributes<ConvolutionAttributes>().window, input, positions);
  // Packing the kernel for a product pays only over a few hundred rows.
  const int64_t most_rows =
      std::max(kPatchElementsAtOnce / depth, std::clamp<int64_t>((1 << 22) / depth, 1, 256));
  const int64_t rows = PartsOf(count, PartsOf(count, most_rows));
  const double cost = static_cast<double>(depth) * (0.2 + static_cast<double>(columns) / 40);
  ParallelForBlocks(count, rows, cost, [&](int64_t begin, int64_t end) {
    const Scratch batch(rows * depth * ByteWidth(type));
    for (; begin < end && !op.cancelled(); begin += rows) {
      const MatrixProduct product = {.type = type,
                                     .rows = std::min(rows, end - begin),
                                     .depth = depth,
                                     .columns = columns,
                                     .result_stride = sizes.back()};
      patches.Write(begin, product.rows, batch.data());
      product.Run(batch.data(), kernel.bytes().data(),
                  sums + begin * sizes.back() * ByteWidth(type), op.cancellation);
    }
  });
}

// The same where each feature is a group, and gives one feature: a patch then lies as the kernel
// does, and its taps are summed for all features at once.
void ConvolveEachFeature(const Op& op, const Literal& input, const Literal& kernel, DimSpan sizes,
                         std::byte* sums) {
  const ElementType type = input.element_type();
  const LaneProgram multiply = *LaneProgram::ForBinary(Opcode::kMultiply, type);
  const LaneProgram add = *LaneProgram::ForBinary(Opcode::kAdd, type);
  const DimSpan positions = sizes.first(sizes.size() - 1);
  const Patches patches(op.attributes<ConvolutionAttributes>().window, input, positions);
  const int64_t size = kernel.element_count();
  const int64_t at_once = PartsOf(kPatchElementsAtOnce / 16, size);
  const auto convolve = [&](int64_t begin, int64_t end) {
    const Scratch batch(at_once * size * ByteWidth(type));
    for (; begin < end && !op.cancelled(); begin += at_once) {
      const int64_t count = std::min(at_once, end - begin);
      patches.Write(begin, count, batch.data());
      for (int64_t i = 0; i < count; ++i) {
        std::byte* const patch = batch.data() + i * size * ByteWidth(type);
        multiply.RunInto(patch, kernel.bytes().data(), size);
        FoldRows(add, type, patch, size / sizes.back(), sizes.back(), patch,
                 sums + (begin + i) * sizes.back() * ByteWidth(type));
      }
    }
  };
  ParallelForBlocks(Product(positions), at_once, 50 + 0.4 * static_cast<double>(size), convolve);
}

// Each group has its own part of the output features, and of the input's features or batch.
void ConvolveGroups(const Op& op, const Literal& input, const Literal& kernel, DimSpan sizes,
                    std::byte* sums) {
  const auto& convolution = op.attributes<ConvolutionAttributes>();
  const int64_t last = op.shape.rank() - 1;
  const int64_t groups = convolution.feature_group_count * convolution.batch_group_count;
  const int64_t grouped = convolution.batch_group_count > 1 ? 0 : last;
  if (groups > 1 && grouped == last && groups == input.shape().dimension(last) &&
      groups == sizes.back()) {
    return ConvolveEachFeature(op, input, kernel, sizes, sums);
  }
  const int64_t group_bytes = sizes.back() / groups * ByteWidth(input.element_type());
  const double cost = static_cast<double>(Product(sizes.first(last))) *
                      static_cast<double>(kernel.element_count()) / static_cast<double>(4 * groups);
  // A few groups would leave cores idle, which one group's own batches do not.
  const bool has_many = groups >= int64_t{4} * AvailableThreads();
  ParallelForRanges(groups, has_many ? cost : 0, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end && !op.cancelled(); ++group) {
      ConvolveGroup(op, BlockOf(input, grouped, group, groups),
                    BlockOf(kernel, last, group, groups), sizes, sums + group * group_bytes);
    }
  });
}

}  // namespace

Literal Convolution(const Op& op) {
  if (op.shape.element_count() == 0 || op.operands[0].element_count() == 0 ||
      op.operands[1].element_count() == 0) {
    return Literal::Zeros(op.shape);
  }
  const ConvolutionDimensionNumbers& labels = op.attributes<ConvolutionAttributes>().dimensions;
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
  ConvolveGroups(op, input, kernel, result.shape().dimensions(), result.mutable_bytes().data());
  return Transposed(std::move(result), InversePermutation(order));
}

}  // namespace hloscope::eval
