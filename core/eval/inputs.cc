#include "core/eval/inputs.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/engine/dynamic_sizes.h"
#include "core/eval/kernels/random_bits.h"
#include "core/io/npy.h"

namespace hloscope {
namespace {

using eval::RandomBits;
using eval::RandomFraction;

constexpr int64_t kLargestInteger = 100;

Literal Integers(const Shape& shape, const ValueNeeds& needs, uint64_t key) {
  const ElementType type = shape.element_type();
  const bool is_signed = IsSignedInteger(type);
  const int64_t largest = (int64_t{1} << std::min(BitWidth(type) - is_signed, 62)) - 1;
  const bool is_limited = needs.at_most != ValueNeeds().at_most;
  int64_t high = std::min(largest, is_limited ? needs.at_most : kLargestInteger);
  int64_t low = is_signed && !is_limited ? -high : 0;
  if (needs.positive) low = std::min(high, 1 + high / 4);
  if (type == ElementType::kPred) std::tie(low, high) = std::pair(0, 1);
  Literal wide = Literal::Uninitialized(shape.WithElementType(ElementType::kS64));
  uint64_t place = 0;
  for (int64_t& x : wide.mutable_data<int64_t>()) {
    x = low + static_cast<int64_t>(RandomBits(key, place++) % (high - low + 1));
  }
  return eval::Convert(std::move(wide), type);
}

// `T` is the type of a real number, or of either part of a complex one.
template <typename T>
Literal Floats(const Shape& shape, ElementType made_as, const ValueNeeds& needs, uint64_t key) {
  Literal array = Literal::Uninitialized(shape.WithElementType(made_as));
  const absl::Span<T> parts(reinterpret_cast<T*>(array.mutable_bytes().data()),
                            array.bytes().size() / sizeof(T));
  // Uniform weights within sqrt(3 / fan_in) keep the variance of what they multiply.
  const bool is_coarse = BitWidth(shape.element_type()) <= 8;
  constexpr double kLargest = 0.99;  // Not 1, or doubles would lie on a grid and add exactly.
  const double scale = std::min(kLargest, is_coarse ? 1 : std::sqrt(3.0 / needs.fan_in));
  const bool positive = needs.positive || shape.element_type() == ElementType::kF8E8M0FNU;
  const double low = positive ? 0.1 : -1;
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = static_cast<T>(scale * (low + (1 - low) * RandomFraction(key, i)));
  }
  const int64_t n = shape.rank() >= 2 ? shape.dimensions().back() : 0;
  if (needs.dominant_diagonal && n > 0 && shape.dimensions().end()[-2] == n) {
    for (int64_t row = 0; row < array.element_count() / n; ++row) {
      array.SetDouble(row * n + row % n, 1.0 + 2 * n);
    }
  }
  return eval::Convert(std::move(array), shape.element_type());
}

Literal Array(const Shape& shape, const ValueNeeds& needs, uint64_t key) {
  const ElementType wide = eval::ComputeType(shape.element_type());
  if (IsInteger(wide)) return Integers(shape, needs, key);
  return (wide == ElementType::kF32 ? Floats<float> : Floats<double>)(shape, wide, needs, key);
}

// A value whose arrays are made, depth first, by `make`.
absl::StatusOr<Literal> Assemble(
    const Shape& shape, ShapeIndex& index,
    absl::FunctionRef<absl::StatusOr<Literal>(const Shape&, const ShapeIndex&)> make) {
  if (shape.is_array()) return make(shape, index);
  if (!shape.is_tuple()) return Literal::Zeros(shape);
  std::vector<Literal> elements(shape.tuple_size());
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    index.push_back(i);
    HLOSCOPE_ASSIGN_OR_RETURN(elements[i], Assemble(shape.element(i), index, make));
    index.pop_back();
  }
  return Literal::Tuple(std::move(elements));
}

absl::StatusOr<Literal> ReadArray(const std::string& path, const HloInstruction& parameter,
                                  const Shape& shape) {
  HLOSCOPE_ASSIGN_OR_RETURN(const std::string contents, ReadFile(path));
  const absl::StatusOr<Literal> array = ParseNpy(contents, shape.element_type());
  const auto misfit = [&](absl::string_view why) {
    return Invalid("%s cannot be the %s of %s: %s", path, shape.ToStringWithoutLayout(),
                   parameter.Ref(), why);
  };
  if (!array.ok()) return misfit(array.status().message());
  bool fits = array->shape().rank() == shape.rank();
  for (int64_t d = 0; fits && d < shape.rank(); ++d) {
    const int64_t size = array->shape().dimension(d);
    fits = shape.is_dynamic_dimension(d) ? size <= shape.dimension(d) : size == shape.dimension(d);
  }
  if (!fits) return misfit(absl::StrCat("it holds ", array->shape().ToStringWithoutLayout()));
  return eval::PaddedTo(*array, shape.dimensions());
}

}  // namespace

Literal InputMaker::Make(const HloInstruction& instruction, uint64_t seed,
                         bool all_positive) const {
  // A parameter goes by its number, so that the same seed gives every stage of a dump the same.
  const int64_t number = instruction.opcode() == Opcode::kParameter
                             ? instruction.parameter_number()
                             : -2 - static_cast<int64_t>(ToIndex(instruction.id()));
  const uint64_t key = RandomBits(RandomBits(seed, 0), number);
  uint64_t leaf = 0;
  ShapeIndex root;
  return *Assemble(instruction.shape(), root, [&](const Shape& shape, const ShapeIndex& index) {
    const auto found = needs_.find(std::pair(instruction.id(), index));
    ValueNeeds needs = found == needs_.end() ? ValueNeeds() : found->second;
    needs.positive |= all_positive;
    // Dimensions with the same bound are likely to need the same size.
    Dims sizes = shape.dimensions();
    for (size_t d = 0; d < sizes.size(); ++d) {
      if (!shape.is_dynamic_dimension(d) || sizes[d] == 0) continue;
      sizes[d] = 1 + static_cast<int64_t>(RandomBits(seed, sizes[d]) % sizes[d]);
    }
    return eval::WithRealSizes(Array(shape, needs, RandomBits(key, leaf++)), sizes);
  });
}

std::vector<Literal> InputMaker::Arguments(uint64_t seed, bool all_positive) const {
  std::vector<Literal> arguments;
  for (const HloInstruction* parameter : module_.entry()->parameters()) {
    arguments.push_back(Make(*parameter, seed, all_positive));
  }
  return arguments;
}

absl::StatusOr<std::vector<Literal>> SeededArguments(const HloModule& module,
                                                     const EvalOptions& options) {
  HLOSCOPE_RETURN_IF_ERROR(EstimateWork(module, options).status());
  return InputMaker(module).Arguments(options.seed);
}

absl::StatusOr<std::vector<Literal>> ReadArguments(const HloModule& module,
                                                   absl::Span<const std::string> paths) {
  int64_t array_count = 0;
  for (const HloInstruction* parameter : module.entry()->parameters()) {
    parameter->shape().ForEachLeaf(
        [&](const ShapeIndex&, const Shape& leaf) { array_count += leaf.is_array(); });
  }
  if (array_count != std::ssize(paths)) {
    return Invalid("%s takes %s, but got %s", module.name(), Count(array_count, "array"),
                   Count(paths.size(), "input file"));
  }
  std::vector<Literal> arguments;
  const std::string* path = paths.begin();
  for (const HloInstruction* parameter : module.entry()->parameters()) {
    ShapeIndex root;
    const auto read = [&](const Shape& shape, const ShapeIndex&) {
      return ReadArray(*path++, *parameter, shape);
    };
    HLOSCOPE_ASSIGN_OR_RETURN(arguments.emplace_back(), Assemble(parameter->shape(), root, read));
  }
  return arguments;
}

}  // namespace hloscope
