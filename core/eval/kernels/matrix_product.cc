#include "core/eval/kernels/matrix_product.h"

#include <cblas.h>
#include <dlfcn.h>

#include <algorithm>
#include <complex>
#include <limits>

#include <absl/base/config.h>

#include "core/eval/lanes/loops.h"

namespace hloscope::eval {
namespace {

constexpr double kLargestPlainProduct = 4096;  // In multiplications.
constexpr double kMultiplicationsBetweenPolls = 2e9;

// Looking for its thousands of symbols in itself first halves the time that loading takes.
#if defined(ABSL_HAVE_ADDRESS_SANITIZER) || defined(ABSL_HAVE_THREAD_SANITIZER)
constexpr int kLoadFlags = RTLD_LAZY;  // The sanitizers forbid that.
#else
constexpr int kLoadFlags = RTLD_LAZY | RTLD_DEEPBIND;
#endif

// Loading OpenBLAS and starting its threads takes longer than most commands do altogether, so it
// waits until a product needs it.
struct OpenBlas {
  // Null if it is not installed.
  static const OpenBlas* Get() {
    static void* const library = dlopen("libopenblas.so.0", kLoadFlags);
    if (library == nullptr) return nullptr;
    static const OpenBlas blas = {reinterpret_cast<decltype(sgemm)>(dlsym(library, "cblas_sgemm")),
                                  reinterpret_cast<decltype(dgemm)>(dlsym(library, "cblas_dgemm")),
                                  reinterpret_cast<decltype(zgemm)>(dlsym(library, "cblas_zgemm"))};
    return &blas;
  }

  decltype(&cblas_sgemm) sgemm;
  decltype(&cblas_dgemm) dgemm;
  decltype(&cblas_zgemm) zgemm;
};

template <typename T, typename Gemm, typename Factor>
void CallGemm(Gemm gemm, Factor one, Factor zero, const MatrixProduct& p, const void* lhs,
              const void* rhs, void* result) {
  gemm(CblasRowMajor, p.lhs_transposed ? CblasTrans : CblasNoTrans,
       p.rhs_transposed ? CblasTrans : CblasNoTrans, p.rows, p.columns, p.depth, one,
       static_cast<const T*>(lhs), p.lhs_stride, static_cast<const T*>(rhs), p.rhs_stride, zero,
       static_cast<T*>(result), p.result_stride);
}

void RunInBlas(const OpenBlas& blas, const MatrixProduct& p, const void* lhs, const void* rhs,
               void* result) {
  if (p.type == ElementType::kF32)
    return CallGemm<float>(blas.sgemm, 1.F, 0.F, p, lhs, rhs, result);
  if (p.type == ElementType::kF64) return CallGemm<double>(blas.dgemm, 1., 0., p, lhs, rhs, result);
  const std::complex<double> one = 1;
  const std::complex<double> zero = 0;
  CallGemm<void>(blas.zgemm, &one, &zero, p, lhs, rhs, result);
}

template <typename T>
void Multiply(const MatrixProduct& p, const void* lhs, const void* rhs, void* result) {
  const int64_t column_step = p.rhs_transposed ? p.rhs_stride : 1;
  for (int64_t row = 0; row < p.rows; ++row) {
    T* sums = static_cast<T*>(result) + row * p.result_stride;
    std::fill_n(sums, p.columns, T{0});
    for (int64_t k = 0; k < p.depth; ++k) {
      const int64_t position = p.lhs_transposed ? k * p.lhs_stride + row : row * p.lhs_stride + k;
      const T x = static_cast<const T*>(lhs)[position];
      const T* y = static_cast<const T*>(rhs) + (p.rhs_transposed ? k : k * p.rhs_stride);
      for (int64_t column = 0; column < p.columns; ++column) {
        sums[column] += x * y[column * column_step];
      }
    }
  }
}

}  // namespace

ElementType ProductType(ElementType lhs, ElementType rhs, ElementType result) {
  const auto any = [&](auto is) { return is(lhs) || is(rhs) || is(result); };
  if (any(IsComplex)) return ElementType::kC128;
  if (any([](ElementType type) { return type == ElementType::kF64; })) return ElementType::kF64;
  return any(IsFloat) ? ElementType::kF32 : ComputeType(result);
}

void MatrixProduct::Run(const std::byte* lhs, const std::byte* rhs, std::byte* result,
                        const Cancellation& cancellation) const {
  const double row_cost = static_cast<double>(depth) * static_cast<double>(columns);
  const bool suits_blas = !IsInteger(type) && row_cost * rows > kLargestPlainProduct &&
                          std::max({rows, depth, columns, lhs_stride, rhs_stride, result_stride}) <=
                              std::numeric_limits<blasint>::max();
  const OpenBlas* blas = suits_blas ? OpenBlas::Get() : nullptr;
  const double panel_cost = kMultiplicationsBetweenPolls / (blas != nullptr ? 1 : 32);
  const auto panel_rows = static_cast<int64_t>(panel_cost / row_cost) + 1;
  const int width = ByteWidth(type);
  MatrixProduct panel = *this;
  for (int64_t top = 0; top < rows && !cancellation.cancelled(); top += panel_rows) {
    panel.rows = std::min(panel_rows, rows - top);
    const std::byte* from = lhs + top * (lhs_transposed ? 1 : lhs_stride) * width;
    std::byte* to = result + top * result_stride * width;
    if (blas != nullptr) {
      RunInBlas(*blas, panel, from, rhs, to);
    } else {
      panel.RunPlainly(from, rhs, to);
    }
  }
}

void MatrixProduct::RunPlainly(const std::byte* lhs, const std::byte* rhs,
                               std::byte* result) const {
  if (type == ElementType::kF32) return Multiply<float>(*this, lhs, rhs, result);
  if (type == ElementType::kF64) return Multiply<double>(*this, lhs, rhs, result);
  if (IsComplex(type)) return Multiply<std::complex<double>>(*this, lhs, rhs, result);
  if (BitWidth(type) == 32) return Multiply<uint32_t>(*this, lhs, rhs, result);
  Multiply<uint64_t>(*this, lhs, rhs, result);
}

}  // namespace hloscope::eval
