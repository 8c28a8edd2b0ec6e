#include <complex>
#include <utility>
#include <vector>

#include <unsupported/Eigen/FFT>

#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

using Complex = std::complex<double>;

// Transforms every line of a c128 array along one dimension. The inverse divides by the length.
void Transform(Literal& array, int64_t dimension, bool inverse, const Op& op) {
  const int64_t length = array.shape().dimension(dimension);
  if (length == 1) return;
  const int64_t stride = RowMajorStrides(array.shape().dimensions())[dimension];
  const absl::Span<Complex> data = array.mutable_data<Complex>();
  Eigen::FFT<double> fft;
  std::vector<Complex> line(length);
  std::vector<Complex> transformed(length);
  for (int64_t number = 0; number < std::ssize(data) / length && !op.cancelled(); ++number) {
    Complex* first = &data[number / stride * stride * length + number % stride];
    for (int64_t i = 0; i < length; ++i) line[i] = first[i * stride];
    if (inverse) {
      fft.inv(transformed.data(), line.data(), length);
    } else {
      fft.fwd(transformed.data(), line.data(), length);
    }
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
