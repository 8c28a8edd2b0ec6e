#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/random_bits.h"

namespace hloscope::eval {
namespace {

Literal UniformIntegers(const Op& op, uint64_t key) {
  const auto low = static_cast<uint64_t>(op.operands[0].GetInteger(0));
  const uint64_t range = static_cast<uint64_t>(op.operands[1].GetInteger(0)) - low;
  Literal result = Literal::Uninitialized(op.shape);
  for (int64_t i = 0; i < result.element_count() && !op.cancelled(); ++i) {
    result.SetBits(i, low + (range == 0 ? 0 : RandomBits(key, i) % range));
  }
  return result;
}

// A draw that rounds up to the upper bound, which is excluded, becomes the lower one.
Literal UniformFloats(const Op& op, uint64_t key) {
  const double low = op.operands[0].GetDouble(0);
  const double high = op.operands[1].GetDouble(0);
  Literal draws = Literal::Uninitialized(op.shape.WithElementType(ElementType::kF64));
  uint64_t place = 0;
  for (double& draw : draws.mutable_data<double>()) {
    draw = std::lerp(low, high, RandomFraction(key, place++));
  }
  draws = Convert(Convert(std::move(draws), op.type()), ElementType::kF64);
  std::ranges::replace(draws.mutable_data<double>(), high, low);
  return draws;
}

// By the Box-Muller transform.
Literal NormalFloats(const Op& op, uint64_t key) {
  const double mean = op.operands[0].GetDouble(0);
  const double deviation = op.operands[1].GetDouble(0);
  Literal result = Literal::Uninitialized(op.shape.WithElementType(ElementType::kF64));
  const absl::Span<double> draws = result.mutable_data<double>();
  for (size_t i = 0; i < draws.size() && !op.cancelled(); ++i) {
    const double radius = std::sqrt(-2 * std::log(1 - RandomFraction(key, 2 * i)));
    const double angle = 2 * std::numbers::pi * RandomFraction(key, 2 * i + 1);
    draws[i] = mean + deviation * radius * std::cos(angle);
  }
  return result;
}

}  // namespace

Literal Rng(const Op& op, uint64_t key) {
  if (op.attributes<RngAttributes>().distribution == RandomDistribution::kNormal) {
    return NormalFloats(op, key);
  }
  return IsFloat(op.type()) ? UniformFloats(op, key) : UniformIntegers(op, key);
}

// The bits depend on the whole state. Its last word counts what has been drawn.
Literal RngBitGenerator(const Op& op) {
  Literal state = std::move(op.operands[0]);
  uint64_t key = 0;
  for (int64_t i = 0; i < state.element_count(); ++i) key = RandomBits(key, state.GetBits(i));
  Literal bits = Literal::Uninitialized(op.shape.element(1));
  for (int64_t i = 0; i < bits.element_count() && !op.cancelled(); ++i) {
    bits.SetBits(i, RandomBits(key, i));
  }
  if (const int64_t last = state.element_count() - 1; last >= 0) {
    state.SetBits(last, state.GetBits(last) + bits.element_count());
  }
  return Literal::Tuple({std::move(state), std::move(bits)});
}

}  // namespace hloscope::eval
