#pragma once

// What the inference rules of all op families are written with. Private to this folder.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/numeric/int128.h>
#include <absl/status/statusor.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/inference/shape_inference.h"

namespace hloscope::inference {

using Inferred = absl::StatusOr<Shape>;

// One dimension of an array.
struct Extent {
  int64_t size = 0;
  bool dynamic = false;

  bool unbounded() const { return size == Shape::kUnbounded; }
};
using Extents = absl::InlinedVector<Extent, 6>;

inline Extent ExtentOf(const Shape& array, int64_t dimension) {
  return {array.dimension(dimension), array.is_dynamic_dimension(dimension)};
}
Extents ExtentsOf(const Shape& array);
Extents ExtentsOf(const Shape& array, DimSpan dimensions);
// What is known of a dimension that two arrays share. Their sizes must agree.
Extent Merge(Extent a, Extent b);
Shape ArrayOf(ElementType type, const Extents& extents);
// An op with one input gives an array, and one with several gives a tuple.
Shape OneOrTuple(std::vector<Shape> shapes);
// Fails on a size that is negative or does not fit in 64 bits.
absl::StatusOr<int64_t> ResultSize(absl::int128 size, int64_t dimension);
// Each of `dimensions`, the value of the attribute `key`, is below `rank` and is there once.
absl::Status CheckDimensionList(absl::string_view key, DimSpan dimensions, int64_t rank);
// Where a window can stand on `base`, dimension by dimension.
absl::StatusOr<Extents> WindowPositions(const Extents& base, const Window& window);

// An op whose operand and callee counts suit its opcode, with the checks that many rules share.
// Operands are given by number. No check builds a string unless it fails.
class Op {
 public:
  explicit Op(const OpShapes& shapes) : shapes_(shapes) {}

  Opcode opcode() const { return shapes_.opcode; }
  int64_t count() const { return std::ssize(shapes_.operands); }
  const std::vector<Shape>& operands() const { return shapes_.operands; }
  const Shape& operator[](int64_t operand) const { return shapes_.operands[operand]; }
  ElementType type(int64_t operand) const { return (*this)[operand].element_type(); }
  const std::vector<ProgramShape>& callees() const { return shapes_.callees; }
  bool mixed() const { return shapes_.allow_mixed_float_widths; }
  template <typename Kind>
  const Kind& get() const {
    return shapes_.attributes.get<Kind>();
  }

  const std::optional<Shape>& declared() const { return shapes_.declared; }
  // For ops whose operands do not settle the result.
  Inferred Declared() const;
  Inferred DeclaredArray() const;

  std::string Name(int64_t operand) const;      // "%h"
  std::string Describe(int64_t operand) const;  // "%h (f32[8,128])"

  // Errors. "needs `what`, but %h is f32[4]"; `complaint`, and then where two operands differ.
  absl::Status Needs(absl::string_view what, int64_t operand) const;
  absl::Status Disagree(absl::string_view complaint, int64_t a, int64_t b) const;

  absl::Status RequireArray(int64_t operand) const;
  absl::Status RequireArrays() const;
  absl::Status RequireToken(int64_t operand) const;
  absl::Status RequireSameType(int64_t a, int64_t b) const;
  absl::Status RequireIdenticalType(int64_t a, int64_t b) const;  // Even where widths may mix.
  absl::Status RequireSameDimensions(int64_t a, int64_t b) const;
  absl::Status RequireDimension(int64_t operand, int64_t dimension) const;
  // `complaint` is the first line of the error.
  absl::Status RequireSameSize(int64_t a, int64_t a_dimension, int64_t b, int64_t b_dimension,
                               absl::string_view complaint) const;
  // `role` is a noun phrase: "its padding value".
  absl::Status RequireShape(int64_t operand, const Shape& shape, absl::string_view role) const;
  absl::Status RequireOnePerDimension(int64_t operand, size_t count, absl::string_view noun) const;
  absl::Status RequireParameters(int64_t callee, absl::string_view role,
                                 absl::Span<const Shape> arguments, bool allow_mixed = false) const;
  absl::Status RequireResult(int64_t callee, absl::string_view role, const Shape& result,
                             bool allow_mixed = false) const;

 private:
  const OpShapes& shapes_;
};

// The rules, a file to each family.
Inferred InferElementwise(const Op& op);
Inferred InferMovement(const Op& op);
Inferred InferGather(const Op& op);
Inferred InferScatter(const Op& op);
Inferred InferContraction(const Op& op);
Inferred InferReduction(const Op& op);
Inferred InferStructure(const Op& op);
Inferred InferCommunication(const Op& op);

// The types that callee number `callee` accumulates in, given the operands that hold its elements.
absl::StatusOr<std::vector<ElementType>> CheckReducer(const Op& op, int64_t callee,
                                                      int64_t first_element, int64_t count,
                                                      bool allow_mixed);

}  // namespace hloscope::inference
