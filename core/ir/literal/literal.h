#pragma once

#include <algorithm>
#include <cassert>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <absl/types/span.h>

#include "core/ir/shape/shape.h"

namespace hloscope {

// A value: an array, a tuple of values, or a token. Copies share their data until one is written.
//
// An array is stored in logical row-major order whatever its shape's layout, ByteWidth(type) bytes
// an element, and to its full bounds if it is dynamic. pred is 0 or 1; integers narrower than a
// byte are extended to one, by their sign if they have one; narrow floats are their raw bits.
class Literal {
 public:
  Literal() = default;  // The empty tuple.
  // Both take any shape without `?`. The caller checks first that ByteSize() is affordable.
  static Literal Zeros(const Shape& shape);
  static Literal Uninitialized(const Shape& shape);
  static Literal Tuple(std::vector<Literal> elements);
  static Literal Token();
  // Converts as SetDouble and SetInteger do.
  static Literal Scalar(ElementType type, double value);
  static Literal IntegerScalar(ElementType type, int64_t value);
  static Literal FromDoubles(const Shape& shape, absl::Span<const double> values);
  static Literal FromIntegers(const Shape& shape, absl::Span<const int64_t> values);

  const Shape& shape() const { return shape_; }
  ElementType element_type() const { return shape_.element_type(); }
  int64_t element_count() const { return shape_.element_count(); }

  const std::vector<Literal>& elements() const { return elements_; }
  // Takes a tuple apart without sharing its arrays, so that they can be written in place.
  std::vector<Literal> TakeElements() && { return std::move(elements_); }
  // The arrays, depth first. Tokens are left out.
  std::vector<Literal> Arrays() const;

  // `T` is any type of the element's size.
  template <typename T>
  absl::Span<const T> data() const {
    assert(sizeof(T) == ByteWidth(element_type()));
    return {reinterpret_cast<const T*>(bytes_.get()), static_cast<size_t>(element_count())};
  }
  template <typename T>
  absl::Span<T> mutable_data() {
    assert(sizeof(T) == ByteWidth(element_type()));
    return {reinterpret_cast<T*>(mutable_bytes().data()), static_cast<size_t>(element_count())};
  }
  absl::Span<const std::byte> bytes() const;
  absl::Span<std::byte> mutable_bytes();  // Copies the data first if it is shared.
  bool is_shared() const { return bytes_.use_count() > 1; }

  // The same bytes as an array of another shape, of the same size. Does not copy.
  Literal ViewAs(Shape shape) const&;
  Literal ViewAs(Shape shape) &&;

  // One element of any type, by its row-major position. For convenience, not for inner loops.
  double GetDouble(int64_t position) const;    // The real part of a complex number.
  int64_t GetInteger(int64_t position) const;  // Integers and pred. A large u64 wraps.
  std::complex<double> GetComplex(int64_t position) const;
  uint64_t GetBits(int64_t position) const;          // The low BitWidth bits. Not for c128.
  void SetDouble(int64_t position, double value);    // Rounds; integers saturate, NaN giving 0.
  void SetInteger(int64_t position, int64_t value);  // Integers wrap.
  void SetComplex(int64_t position, std::complex<double> value);
  void SetBits(int64_t position, uint64_t bits);

  // The real size of a dimension: its bound, unless it is dynamic and was set.
  int64_t dynamic_size(int64_t dimension) const;
  void SetDynamicSize(int64_t dimension, int64_t size);

  // Whether it is an array with elements, all of the same bits.
  bool IsSplat() const;

  // Bit for bit, so 0 is not -0 and a NaN equals itself. Layouts do not count.
  bool operator==(const Literal& other) const;
  size_t Hash() const;

 private:
  Shape shape_;
  std::shared_ptr<std::byte[]> bytes_;
  std::vector<Literal> elements_;
  std::vector<int64_t> dynamic_sizes_;  // Empty if every dimension is at its bound.
};

}  // namespace hloscope
