#include "core/ir/inference/op_check.h"

#include <limits>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/wording.h"

namespace hloscope::inference {

Extents ExtentsOf(const Shape& array) { return ExtentsOf(array, IotaDims(array.rank())); }

Extents ExtentsOf(const Shape& array, DimSpan dimensions) {
  Extents extents;
  for (const int64_t dimension : dimensions) extents.push_back(ExtentOf(array, dimension));
  return extents;
}

Extent Merge(Extent a, Extent b) {
  if (a.unbounded()) return b;
  return b.unbounded() ? a : Extent{a.size, a.dynamic || b.dynamic};
}

Shape ArrayOf(ElementType type, const Extents& extents) {
  if (extents.empty()) return Shape::Scalar(type);
  Dims sizes;
  for (const Extent& extent : extents) sizes.push_back(extent.size);
  Shape shape = Shape::Array(type, sizes);
  for (int64_t i = 0; i < shape.rank(); ++i) {
    if (extents[i].dynamic) shape = shape.WithDynamicDimension(i);
  }
  return shape;
}

Shape OneOrTuple(std::vector<Shape> shapes) {
  return shapes.size() == 1 ? shapes[0] : Shape::Tuple(std::move(shapes));
}

absl::StatusOr<int64_t> ResultSize(absl::int128 size, int64_t dimension) {
  if (size < 0) return Invalid("would give dimension %d the negative size %d", dimension, size);
  if (size > std::numeric_limits<int64_t>::max()) {
    return Invalid("would give dimension %d a size that does not fit in 64 bits", dimension);
  }
  return static_cast<int64_t>(size);
}

absl::Status CheckDimensionList(absl::string_view key, DimSpan dimensions, int64_t rank) {
  absl::InlinedVector<bool, 16> seen(rank);
  for (const int64_t dimension : dimensions) {
    if (dimension < 0 || dimension >= rank) {
      return Invalid("names dimension %d of an array of rank %d\n%s is %s", dimension, rank, key,
                     Braced(dimensions));
    }
    if (std::exchange(seen[dimension], true)) {
      return Invalid("names dimension %d twice\n%s is %s", dimension, key, Braced(dimensions));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Extents> WindowPositions(const Extents& base, const Window& window) {
  if (window.size() != base.size()) {
    return Invalid("has a window of %s, but slides it over %d",
                   Count(std::ssize(window), "dimension"), base.size());
  }
  const auto dilated = [](int64_t size, int64_t dilation) -> absl::int128 {
    return size == 0 ? 0 : (absl::int128(size) - 1) * dilation + 1;
  };
  Extents positions = base;
  for (int64_t i = 0; i < std::ssize(base); ++i) {
    const WindowDimension& w = window[i];
    if (w.size < 1 || w.stride < 1 || w.base_dilation < 1 || w.window_dilation < 1) {
      return Invalid(
          "has a window whose size, stride and dilations are not all positive\n"
          "in dimension %d: size=%d stride=%d lhs_dilate=%d rhs_dilate=%d",
          i, w.size, w.stride, w.base_dilation, w.window_dilation);
    }
    if (base[i].unbounded()) continue;
    const absl::int128 room = dilated(base[i].size, w.base_dilation) + w.padding_low +
                              w.padding_high - dilated(w.size, w.window_dilation);
    HLOSCOPE_ASSIGN_OR_RETURN(positions[i].size, ResultSize(room < 0 ? 0 : room / w.stride + 1, i));
  }
  return positions;
}

Inferred Op::Declared() const {
  if (!declared()) return Invalid("needs a result shape, which its operands do not settle");
  return *declared();
}

Inferred Op::DeclaredArray() const {
  if (declared() && !declared()->is_array()) {
    return Invalid("gives an array, but is declared as %s", Brief(*declared()));
  }
  return Declared();
}

std::string Op::Name(int64_t operand) const {
  const InstructionSpan named = shapes_.operand_instructions;
  return operand < named.size() ? named[operand]->Ref() : absl::StrCat("operand ", operand);
}

std::string Op::Describe(int64_t operand) const {
  return absl::StrCat(Name(operand), " (", Brief((*this)[operand]), ")");
}

absl::Status Op::Needs(absl::string_view what, int64_t operand) const {
  return Invalid("needs %s, but %s is %s", what, Name(operand), Brief((*this)[operand]));
}

absl::Status Op::Disagree(absl::string_view complaint, int64_t a, int64_t b) const {
  return Invalid("%s\n%s", complaint, Disagreement(Name(a), (*this)[a], Name(b), (*this)[b]));
}

absl::Status Op::RequireArray(int64_t operand) const {
  return (*this)[operand].is_array() ? absl::OkStatus() : Needs("an array", operand);
}

absl::Status Op::RequireArrays() const {
  for (int64_t i = 0; i < count(); ++i) HLOSCOPE_RETURN_IF_ERROR(RequireArray(i));
  return absl::OkStatus();
}

absl::Status Op::RequireToken(int64_t operand) const {
  return (*this)[operand].is_token() ? absl::OkStatus() : Needs("a token", operand);
}

absl::Status Op::RequireSameType(int64_t a, int64_t b) const {
  return TypesAgree(type(a), type(b), mixed()) ? absl::OkStatus() : RequireIdenticalType(a, b);
}

absl::Status Op::RequireIdenticalType(int64_t a, int64_t b) const {
  if (type(a) == type(b)) return absl::OkStatus();
  return Disagree("has operands of different element types", a, b);
}

absl::Status Op::RequireSameDimensions(int64_t a, int64_t b) const {
  if (DimensionsAgree((*this)[a].dimensions(), (*this)[b].dimensions())) return absl::OkStatus();
  const bool one_is_scalar = (*this)[a].is_scalar() || (*this)[b].is_scalar();
  return Invalid("has operands of different dimensions\n%s%s",
                 Disagreement(Name(a), (*this)[a], Name(b), (*this)[b]),
                 one_is_scalar ? "\nin HLO even a scalar needs an explicit broadcast" : "");
}

absl::Status Op::RequireDimension(int64_t operand, int64_t dimension) const {
  if (0 <= dimension && dimension < (*this)[operand].rank()) return absl::OkStatus();
  return Invalid("names dimension %d, which %s does not have", dimension, Describe(operand));
}

absl::Status Op::RequireSameSize(int64_t a, int64_t a_dimension, int64_t b, int64_t b_dimension,
                                 absl::string_view complaint) const {
  const int64_t a_size = (*this)[a].dimension(a_dimension);
  const int64_t b_size = (*this)[b].dimension(b_dimension);
  if (SizesAgree(a_size, b_size)) return absl::OkStatus();
  return Invalid("%s\ndimension %d of %s is %d, but dimension %d of %s is %d", complaint,
                 a_dimension, Describe(a), a_size, b_dimension, Describe(b), b_size);
}

absl::Status Op::RequireShape(int64_t operand, const Shape& shape, absl::string_view role) const {
  if (ShapesAgree((*this)[operand], shape, mixed())) return absl::OkStatus();
  return Needs(absl::StrCat(Brief(shape), " as ", role), operand);
}

absl::Status Op::RequireOnePerDimension(int64_t operand, size_t count,
                                        absl::string_view noun) const {
  const int64_t rank = (*this)[operand].rank();
  if (count == rank) return absl::OkStatus();
  return Invalid("has %s, but %s has %s", Count(static_cast<int64_t>(count), noun),
                 Describe(operand), Count(rank, "dimension"));
}

absl::Status Op::RequireParameters(int64_t callee, absl::string_view role,
                                   absl::Span<const Shape> arguments, bool allow_mixed) const {
  const std::vector<Shape>& parameters = callees()[callee].parameters;
  if (parameters.size() != arguments.size()) {
    return Invalid("passes %s to %s, which takes %d", Count(std::ssize(arguments), "argument"),
                   role, parameters.size());
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (ShapesAgree(arguments[i], parameters[i], allow_mixed)) continue;
    return Invalid("passes %s an argument of the wrong shape\n%s", role,
                   Disagreement(absl::StrCat("argument ", i), arguments[i],
                                absl::StrCat("parameter ", i), parameters[i]));
  }
  return absl::OkStatus();
}

absl::Status Op::RequireResult(int64_t callee, absl::string_view role, const Shape& result,
                               bool allow_mixed) const {
  if (ShapesAgree(callees()[callee].result, result, allow_mixed)) return absl::OkStatus();
  return Invalid("gets a result of the wrong shape from %s\n%s", role,
                 Disagreement("the result", callees()[callee].result, "the one needed", result));
}

}  // namespace hloscope::inference
