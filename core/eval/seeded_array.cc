#include "core/eval/seeded_array.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <type_traits>
#include <utility>

#include "core/base/parallel.h"
#include "core/eval/kernels/random_bits.h"
#include "core/eval/lanes/lane_program.h"
#include "core/eval/lanes/uniform_numbers.h"
#include "core/ir/literal/float_format.h"

namespace hloscope {
namespace {

using eval::RandomBits;

constexpr InputStyleInfo kInputStyles[] = {
    {InputStyle::kOrdinary, "ordinary", "ordinary values"},
    {InputStyle::kPositive, "positive", "positive values"},
    {InputStyle::kNegative, "negative", "negative values"},
    {InputStyle::kTies, "ties", "ties and zeros"},
    {InputStyle::kNearConstants, "constants", "values around the module's constants"},
    {InputStyle::kLarge, "large", "large values"},
    {InputStyle::kWholeRange, "range", "values across their type"},
    {InputStyle::kOutOfRange, "indices", "indices out of range"},
    {InputStyle::kNonFinite, "non-finite", "non-finite and overflowing values"},
};

template <typename T, size_t kCount>
T OneOf(const std::array<T, kCount>& choices, uint64_t bits) {
  return choices[bits % kCount];
}

class SeededIntegers {
 public:
  explicit SeededIntegers(const SeededArray& array)
      : array_(array), style_(array.ShowsStyle() ? array.style : InputStyle::kOrdinary) {
    constexpr int64_t kLargestOrdinary = 100;
    const ValueNeeds& needs = array.needs;
    const ElementType type = array.shape.element_type();
    const bool is_signed = IsSignedInteger(type);
    const int64_t largest = (int64_t{1} << std::min(BitWidth(type) - is_signed, 62)) - 1;
    high_ = std::min(largest, needs.is_limited() ? needs.at_most : kLargestOrdinary);
    if (style_ == InputStyle::kTies) high_ = std::min<int64_t>(high_, 2);
    if (style_ == InputStyle::kLarge) high_ = std::min<int64_t>(largest, 100'000);
    low_ = is_signed && !needs.is_limited() ? -high_ : 0;
    if (needs.positive || style_ == InputStyle::kPositive) low_ = std::min(high_, 1 + high_ / 4);
    if (style_ == InputStyle::kNegative) high_ = std::max<int64_t>(low_, -1);
    if (style_ == InputStyle::kOutOfRange) {
      // Past either end, and past where a negative index is wrapped to.
      const int64_t reach = std::min(high_, largest / 4) + 2;
      low_ = is_signed ? -std::min(largest, 2 * reach) : 0;
      high_ = std::min(largest, 3 * reach);
    }
    if (type == ElementType::kPred) std::tie(low_, high_) = std::pair(0, 1);
  }

  // It is wrapped to the type afterwards.
  int64_t operator()(int64_t position) const {
    const uint64_t bits = RandomBits(array_.key, position);
    if (style_ == InputStyle::kWholeRange) return AcrossTheType(bits);
    if (style_ == InputStyle::kNearConstants) {
      const double constant = array_.constants[(bits >> 8) % array_.constants.size()];
      return std::llround(std::clamp(constant, -0x1p62, 0x1p62)) +
             OneOf<int64_t, 4>({-1, 0, 0, 1}, bits);
    }
    return low_ + static_cast<int64_t>(bits % (high_ - low_ + 1));
  }

 private:
  // Every length is as likely as any other, and the ends of the type come often.
  int64_t AcrossTheType(uint64_t bits) const {
    const int width = BitWidth(array_.shape.element_type());
    const uint64_t top = uint64_t{1} << (width - 1);
    if (bits % 8 == 0) return OneOf<uint64_t, 3>({top, top - 1, ~uint64_t{0}}, bits >> 8);
    return static_cast<int64_t>(RandomBits(bits, 0)) >> (63 - (bits >> 8) % width);
  }

  const SeededArray& array_;
  InputStyle style_;
  int64_t low_ = 0;
  int64_t high_ = 0;
};

// Real numbers, or the parts of complex ones.
class SeededFloats {
 public:
  explicit SeededFloats(const SeededArray& array)
      : array_(array),
        style_(array.ShowsStyle() ? array.style : InputStyle::kOrdinary),
        format_(FormatOf(ComponentType(array.shape.element_type()))),
        top_exponent_((1 << format_.exponent_bits) - 2 - format_.bias),
        positive_(array.needs.positive || !format_.has_sign || style_ == InputStyle::kPositive ||
                  (style_ == InputStyle::kNegative && array.needs.fan_in > 1)) {
    // Uniform weights within sqrt(3 / fan_in) keep the variance of what they multiply.
    const bool is_coarse = BitWidth(array.shape.element_type()) <= 8;
    constexpr double kLargest = 0.99;  // Not 1, or doubles would lie on a grid and add exactly.
    scale_ = std::min(kLargest, is_coarse ? 1 : std::sqrt(3.0 / array.needs.fan_in));
    if (style_ == InputStyle::kTies) scale_ = std::exp2(std::round(std::log2(scale_)));
  }

  // Whether the style leaves the uniform numbers as they are.
  bool is_uniform() const {
    return style_ == InputStyle::kOrdinary || style_ == InputStyle::kPositive;
  }
  eval::UniformNumbers uniform() const {
    return {array_.key, positive_ || style_ == InputStyle::kNegative ? 0.1 : -1, scale_};
  }

  double operator()(int64_t position) const {
    const double ordinary = uniform()(position);
    if (is_uniform()) return ordinary;
    const double styled = InStyle(ordinary, RandomBits(~array_.key, position));
    if (!positive_ || style_ == InputStyle::kNonFinite) return styled;
    return styled == 0 ? scale_ : std::abs(styled);
  }

 private:
  double InStyle(double ordinary, uint64_t bits) const {
    const auto scaled = [&](int least, int most) {
      most = std::min(most, top_exponent_);
      return std::ldexp(ordinary, least + static_cast<int>(bits % (most - least + 1)));
    };
    switch (style_) {
      case InputStyle::kNegative:
        return -ordinary;
      case InputStyle::kTies:
        return scale_ * OneOf<double, 5>({-1, -0.5, 0, 0.5, 1}, bits);
      case InputStyle::kNearConstants: {
        const double constant = array_.constants[(bits >> 8) % array_.constants.size()];
        const double step = std::ldexp(constant, -format_.mantissa_bits);
        return constant +
               OneOf<double, 7>({0, 0, step, -step, ordinary, constant * ordinary, -2 * constant},
                                bits);
      }
      case InputStyle::kLarge:
        return scaled(0, 7);
      case InputStyle::kWholeRange:
        return scaled(-std::min(format_.bias, 24), 42);
      default:
        return bits % 2 == 0 ? ordinary : Special(bits >> 8);
    }
  }

  double Special(uint64_t bits) const {
    constexpr double kInfinite = std::numeric_limits<double>::infinity();
    const double largest = std::ldexp(1.5, top_exponent_);
    return OneOf<double, 9>(
        {0.0, -0.0, kInfinite, -kInfinite, std::nan(""), largest, -largest, 200, -200}, bits);
  }

  const SeededArray& array_;
  InputStyle style_;
  FloatFormat format_;
  int top_exponent_;
  bool positive_;
  double scale_ = 1;
};

// `T` is what one number is made as; a complex element has two.
template <typename T, typename Number, typename PositionOf>
Literal MakeNumbers(const Shape& shape, ElementType made_as, const Number& number,
                    const PositionOf& position_of) {
  Literal made = Literal::Uninitialized(shape.WithElementType(made_as));
  T* const numbers = reinterpret_cast<T*>(made.mutable_bytes().data());
  const int parts = IsComplex(made_as) ? 2 : 1;
  ParallelForBlocks(made.element_count(), 64, /*cost=*/2, [&](int64_t begin, int64_t end) {
    if constexpr (std::is_floating_point_v<T> && std::is_same_v<PositionOf, std::identity>) {
      if (number.is_uniform()) {
        return number.uniform().Write(begin * parts, (end - begin) * parts,
                                      numbers + begin * parts);
      }
    }
    for (int64_t i = begin; i < end; ++i) {
      for (int part = 0; part < parts; ++part) {
        numbers[i * parts + part] = static_cast<T>(number(position_of(i) * parts + part));
      }
    }
  });
  return made;
}

template <typename PositionOf>
Literal MakeElements(const SeededArray& array, const Shape& shape, const PositionOf& position_of) {
  const ElementType type = array.shape.element_type();
  const ElementType wide = eval::ComputeType(type);
  if (IsInteger(wide)) {
    return eval::Convert(
        MakeNumbers<int64_t>(shape, ElementType::kS64, SeededIntegers(array), position_of), type);
  }
  Literal made = wide == ElementType::kF32
                     ? MakeNumbers<float>(shape, wide, SeededFloats(array), position_of)
                     : MakeNumbers<double>(shape, wide, SeededFloats(array), position_of);
  const Dims& sizes = array.shape.dimensions();
  const int64_t n = sizes.size() >= 2 && sizes.end()[-2] == sizes.back() ? sizes.back() : 0;
  for (int64_t i = 0; array.needs.dominant_diagonal && n > 0 && i < made.element_count(); ++i) {
    if (position_of(i) / n % n == position_of(i) % n) made.SetDouble(i, 1.0 + 2 * n);
  }
  return eval::Convert(std::move(made), type);
}

}  // namespace

absl::Span<const InputStyleInfo> AllInputStyles() { return kInputStyles; }

Literal SeededArray::Whole() const { return MakeElements(*this, shape, std::identity()); }

Literal SeededArray::At(absl::Span<const int64_t> positions) const {
  return MakeElements(*this, Shape::Array(shape.element_type(), {std::ssize(positions)}),
                      [&](int64_t i) { return positions[i]; });
}

bool SeededArray::ShowsStyle() const {
  const ElementType type = shape.element_type();
  if (type == ElementType::kPred || needs.dominant_diagonal) return false;
  const bool is_whole = IsInteger(type);
  // A size or a loop's bound must stay as it is, and weights keep their scale.
  const bool is_free = is_whole ? !needs.is_limited() && !needs.positive : needs.fan_in == 1;
  switch (style) {
    case InputStyle::kOrdinary:
      return false;
    case InputStyle::kPositive:
      return is_whole ? is_free : !needs.positive;
    case InputStyle::kNegative:
      return is_whole ? is_free && IsSignedInteger(type) : !needs.positive;
    case InputStyle::kTies:
      return !is_whole || is_free || needs.is_index();
    case InputStyle::kNearConstants:
      return is_free && !constants.empty();
    case InputStyle::kLarge:
    case InputStyle::kWholeRange:
      return is_free;
    case InputStyle::kOutOfRange:
      return is_whole && needs.is_index();
    case InputStyle::kNonFinite:
      return !is_whole && is_free;
  }
  return false;
}

}  // namespace hloscope
