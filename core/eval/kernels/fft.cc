#include <bit>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include <unsupported/Eigen/FFT>

#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

using Complex = std::complex<double>;

// Eigen's time grows with the prime factors of the length. Past this one, a chirp is quicker.
constexpr int64_t kLargestDirectFactor = 61;

bool HasLargeFactor(int64_t length) {
  for (int64_t factor = 2; factor <= kLargestDirectFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

// Transforms lines of one length. An awkward length becomes a convolution with a chirp, padded to a
// power of two (Bluestein's algorithm).
class LineTransform {
 public:
  LineTransform(int64_t length, bool inverse) : length_(length), inverse_(inverse) {
    if (!HasLargeFactor(length)) return;
    std::vector<Complex> filter(std::bit_ceil<uint64_t>(2 * length));
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
      const double angle =
          std::numbers::pi * static_cast<double>(square) / static_cast<double>(length);
      chirp_.push_back(std::polar(1.0, inverse ? angle : -angle));
      filter[k] = filter[(filter.size() - k) % filter.size()] = conj(chirp_[k]);
    }
    fft_.fwd(filter_spectrum_, filter);
  }

  // Leaves `line` in any state. The first `length` values of `out` are the result.
  void Apply(std::vector<Complex>& line, std::vector<Complex>& out) {
    if (chirp_.empty()) return inverse_ ? fft_.inv(out, line) : fft_.fwd(out, line);
    for (int64_t k = 0; k < length_; ++k) line[k] *= chirp_[k];
    line.resize(filter_spectrum_.size());
    fft_.fwd(out, line);
    for (size_t k = 0; k < out.size(); ++k) line[k] = out[k] * filter_spectrum_[k];
    fft_.inv(out, line);
    const double scale = inverse_ ? 1 / static_cast<double>(length_) : 1;
    for (int64_t k = 0; k < length_; ++k) out[k] *= chirp_[k] * scale;
  }

 private:
  int64_t length_;
  bool inverse_;
  Eigen::FFT<double> fft_;
  std::vector<Complex> chirp_;  // Empty if the length needs none.
  std::vector<Complex> filter_spectrum_;
};

// Transforms every line of a c128 array along one dimension. The inverse divides by the length.
void Transform(Literal& array, int64_t dimension, bool inverse, const Op& op) {
  const int64_t length = array.shape().dimension(dimension);
  if (length == 1) return;
  const int64_t stride = RowMajorStrides(array.shape().dimensions())[dimension];
  const absl::Span<Complex> data = array.mutable_data<Complex>();
  LineTransform transform(length, inverse);
  std::vector<Complex> line;
  std::vector<Complex> transformed;
  for (int64_t number = 0; number < std::ssize(data) / length && !op.cancelled(); ++number) {
    Complex* first = &data[number / stride * stride * length + number % stride];
    line.resize(length);
    for (int64_t i = 0; i < length; ++i) line[i] = first[i * stride];
    transform.Apply(line, transformed);
    for (int64_t i = 0; i < length; ++i) first[i * stride] = transformed[i];
  }
}

// The spectrum of a real signal is symmetric, so only its first half is stored.
Literal WholeSpectrum(const Literal& half, DimSpan dimensions) {
  Literal whole = Literal::Uninitialized(Shape::Array(ElementType::kC128, dimensions));
  const int64_t length = dimensions.back();
  const int64_t stored = half.shape().dimensions().back();
  const absl::Span<Complex> data = whole.mutable_data<Complex>();
  const Complex* from = half.data<Complex>().data();
  for (Complex* line = data.begin(); line != data.end(); line += length, from += stored) {
    for (int64_t i = 0; i < length; ++i) line[i] = i < stored ? from[i] : conj(from[length - i]);
  }
  return whole;
}

}  // namespace

Literal Fft(const Op& op) {
  if (op.shape.element_count() == 0 || op.operands[0].element_count() == 0) {
    return Literal::Zeros(op.shape);
  }
  const auto& fft = op.attributes<FftAttributes>();
  const bool inverse = fft.type == FftType::kIfft || fft.type == FftType::kIrfft;
  const int64_t last = op.shape.rank() - 1;
  Literal array = Convert(std::move(op.operands[0]), ElementType::kC128);
  for (int64_t d = op.shape.rank() - std::ssize(fft.length); d < last; ++d) {
    Transform(array, d, inverse, op);
  }
  if (fft.type == FftType::kIrfft) array = WholeSpectrum(array, op.dimensions());
  Transform(array, last, inverse, op);
  if (fft.type != FftType::kRfft) return array;
  return ReadBox(array, View::RowMajor(array.shape().dimensions()), op.dimensions());
}

}  // namespace hloscope::eval
