#include "core/ir/literal/literal.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/base/recycler.h"
#include "core/ir/literal/float_format.h"

namespace hloscope {
namespace {

static_assert(std::endian::native == std::endian::little);

uint64_t LowBits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

int64_t SignExtend(uint64_t bits, int width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

uint64_t SaturateToInteger(ElementType type, double value) {
  if (std::isnan(value)) return 0;
  const bool is_signed = IsSignedInteger(type);
  const int value_bits = BitWidth(type) - is_signed;
  const double limit = std::ldexp(1.0, value_bits);
  if (value >= limit) return LowBits(value_bits);
  if (!is_signed) return static_cast<uint64_t>(std::max(value, 0.0));
  return static_cast<uint64_t>(static_cast<int64_t>(std::max(value, -limit)));
}

std::shared_ptr<std::byte[]> Allocate(size_t size) {
  return {static_cast<std::byte*>(AllocateBlock(size)),
          [size](std::byte* bytes) { FreeBlock(bytes, size); }, BlockAllocator<std::byte>()};
}

// A loop makes the same few tuples on every trip, so their shapes are remembered.
Shape ShapeOfTuple(const std::vector<Literal>& elements) {
  constexpr size_t kMostRemembered = 256;
  thread_local absl::flat_hash_map<size_t, Shape> remembered;
  size_t hash = 0;
  for (const Literal& element : elements) {
    hash = hash * 31 + element.shape().hash() + element.shape().HasAnyLayout();
  }
  if (remembered.size() > kMostRemembered) remembered.clear();
  Shape& shape = remembered[hash];
  if (!std::ranges::equal(shape.elements(), elements, {}, {}, &Literal::shape)) {
    std::vector<Shape> shapes;
    shapes.reserve(elements.size());
    for (const Literal& element : elements) shapes.push_back(element.shape());
    shape = Shape::Tuple(std::move(shapes));
  }
  return shape;
}

}  // namespace

Literal Literal::Uninitialized(const Shape& shape) {
  Literal literal;
  literal.shape_ = shape;
  if (shape.is_array()) literal.bytes_ = Allocate(shape.ByteSize());
  for (const Shape& element : shape.elements()) literal.elements_.push_back(Uninitialized(element));
  return literal;
}

Literal Literal::Zeros(const Shape& shape) {
  if (shape.is_array()) {
    Literal array = Uninitialized(shape);
    std::ranges::fill(array.mutable_bytes(), std::byte{0});
    return array;
  }
  Literal literal;
  literal.shape_ = shape;
  for (const Shape& element : shape.elements()) literal.elements_.push_back(Zeros(element));
  return literal;
}

Literal Literal::Tuple(std::vector<Literal> elements) {
  Literal literal;
  literal.shape_ = ShapeOfTuple(elements);
  literal.elements_ = std::move(elements);
  return literal;
}

Literal Literal::Token() { return Zeros(Shape::Token()); }

Literal Literal::Scalar(ElementType type, double value) {
  return FromDoubles(Shape::Scalar(type), {value});
}

Literal Literal::IntegerScalar(ElementType type, int64_t value) {
  return FromIntegers(Shape::Scalar(type), {value});
}

Literal Literal::FromDoubles(const Shape& shape, absl::Span<const double> values) {
  assert(values.size() == shape.element_count());
  Literal literal = Uninitialized(shape);
  for (int64_t i = 0; i < std::ssize(values); ++i) literal.SetDouble(i, values[i]);
  return literal;
}

Literal Literal::FromIntegers(const Shape& shape, absl::Span<const int64_t> values) {
  assert(values.size() == shape.element_count());
  Literal literal = Uninitialized(shape);
  for (int64_t i = 0; i < std::ssize(values); ++i) literal.SetInteger(i, values[i]);
  return literal;
}

std::vector<Literal> Literal::Arrays() const {
  if (shape_.is_array()) return {*this};
  std::vector<Literal> arrays;
  for (const Literal& element : elements_) {
    for (Literal& array : element.Arrays()) arrays.push_back(std::move(array));
  }
  return arrays;
}

absl::Span<const std::byte> Literal::bytes() const {
  return {bytes_.get(), static_cast<size_t>(element_count() * ByteWidth(element_type()))};
}

absl::Span<std::byte> Literal::mutable_bytes() {
  const absl::Span<const std::byte> old = bytes();
  if (is_shared()) {
    std::shared_ptr<std::byte[]> own = Allocate(old.size());
    absl::c_copy(old, own.get());
    bytes_ = std::move(own);
  }
  return {bytes_.get(), old.size()};
}

Literal Literal::ViewAs(Shape shape) const& { return Literal(*this).ViewAs(std::move(shape)); }

Literal Literal::ViewAs(Shape shape) && {
  assert(shape.is_array() && shape.ByteSize() == shape_.ByteSize());
  if (!shape.is_dynamic() || shape.dimensions() != shape_.dimensions()) dynamic_sizes_.clear();
  shape_ = std::move(shape);
  return std::move(*this);
}

uint64_t Literal::GetBits(int64_t position) const {
  const int width = ByteWidth(element_type());
  assert(width <= 8 && position < element_count());
  uint64_t bits = 0;
  std::memcpy(&bits, bytes_.get() + position * width, width);
  return bits & LowBits(BitWidth(element_type()));
}

void Literal::SetBits(int64_t position, uint64_t bits) {
  const ElementType type = element_type();
  const int width = ByteWidth(type);
  assert(width <= 8 && position < element_count());
  bits = IsSignedInteger(type) ? SignExtend(bits, BitWidth(type)) : bits & LowBits(BitWidth(type));
  std::memcpy(mutable_bytes().data() + position * width, &bits, width);
}

int64_t Literal::GetInteger(int64_t position) const {
  const uint64_t bits = GetBits(position);
  return IsSignedInteger(element_type()) ? SignExtend(bits, BitWidth(element_type()))
                                         : static_cast<int64_t>(bits);
}

double Literal::GetDouble(int64_t position) const {
  const ElementType type = element_type();
  if (IsComplex(type)) return GetComplex(position).real();
  if (IsFloat(type)) return DecodeFloat(type, GetBits(position));
  return IsSignedInteger(type) ? static_cast<double>(GetInteger(position))
                               : static_cast<double>(GetBits(position));
}

std::complex<double> Literal::GetComplex(int64_t position) const {
  if (element_type() == ElementType::kC64) return data<std::complex<float>>()[position];
  if (element_type() == ElementType::kC128) return data<std::complex<double>>()[position];
  return GetDouble(position);
}

void Literal::SetDouble(int64_t position, double value) {
  const ElementType type = element_type();
  if (IsComplex(type)) return SetComplex(position, value);
  if (IsFloat(type)) return SetBits(position, EncodeFloat(type, value));
  SetBits(position, type == ElementType::kPred ? value != 0 : SaturateToInteger(type, value));
}

void Literal::SetInteger(int64_t position, int64_t value) {
  if (IsInteger(element_type())) return SetBits(position, static_cast<uint64_t>(value));
  SetDouble(position, static_cast<double>(value));
}

void Literal::SetComplex(int64_t position, std::complex<double> value) {
  if (element_type() == ElementType::kC64) {
    mutable_data<std::complex<float>>()[position] = std::complex<float>(value);
  } else if (element_type() == ElementType::kC128) {
    mutable_data<std::complex<double>>()[position] = value;
  } else {
    SetDouble(position, value.real());
  }
}

int64_t Literal::dynamic_size(int64_t dimension) const {
  return dynamic_sizes_.empty() ? shape_.dimension(dimension) : dynamic_sizes_[dimension];
}

void Literal::SetDynamicSize(int64_t dimension, int64_t size) {
  assert(0 <= size && size <= shape_.dimension(dimension));
  if (dynamic_sizes_.empty()) {
    dynamic_sizes_.assign(shape_.dimensions().begin(), shape_.dimensions().end());
  }
  dynamic_sizes_[dimension] = size;
  if (absl::c_equal(dynamic_sizes_, shape_.dimensions())) dynamic_sizes_.clear();
}

bool Literal::IsSplat() const {
  const absl::Span<const std::byte> all = bytes();
  const size_t width = ByteWidth(element_type());
  return !all.empty() && std::memcmp(all.data(), all.data() + width, all.size() - width) == 0;
}

bool Literal::operator==(const Literal& other) const {
  return EqualIgnoringLayout(shape_, other.shape_) && dynamic_sizes_ == other.dynamic_sizes_ &&
         elements_ == other.elements_ && (bytes_ == other.bytes_ || bytes() == other.bytes());
}

size_t Literal::Hash() const {
  const std::string_view raw(reinterpret_cast<const char*>(bytes().data()), bytes().size());
  size_t hash = shape_.hash() ^ std::hash<std::string_view>()(raw);
  for (const Literal& element : elements_) hash = hash * 31 + element.Hash();
  return hash;
}

}  // namespace hloscope
