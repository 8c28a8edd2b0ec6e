#pragma once

// Which elements of its operands an element of an op's result is made from.

#include <cstdint>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/ir/instruction.h"

namespace hloscope::eval {

// Of elements of one array, in row-major order.
using Positions = std::vector<int64_t>;
using PositionSpan = absl::Span<const int64_t>;

int64_t PositionOf(DimSpan index, DimSpan dimensions);

// How an op makes an element from its sources.
enum class Dependence : uint8_t {
  kNone,         // A parameter, a constant or an iota.
  kElementwise,  // From the element at the same index of each operand.
  kMoves,        // It is its one source, or zero if it has none.
  kFolds,        // A callee folds terms into a first value.
  kMultiplies,   // It is a sum of products.
  kSlabs,        // From all elements that have its index along IndependentDims.
  kWhole,        // From anything.
};
// The instruction must verify.
Dependence DependenceOf(const HloInstruction& op);

// For kSlabs: the dimensions of an operand or a result along which the op mixes nothing.
Dims IndependentDims(const HloInstruction& op, const Shape& array);

// Whether the operand's values only choose among the elements of the others, as indices do.
bool Steers(const HloInstruction& op, int64_t operand);

// The elements of one operand that each of several elements of a result is made from.
struct Sources {
  PositionSpan Of(size_t element) const {
    const size_t begin = element == 0 ? 0 : ends[element - 1];
    return PositionSpan(positions).subspan(begin, ends[element] - begin);
  }

  Positions positions;
  std::vector<uint32_t> ends;
};

// Gives elements of an operand that steers, as an array of rank 1.
using OperandReader = absl::FunctionRef<absl::StatusOr<Literal>(int64_t operand, PositionSpan)>;

// By operand, in the order in which the op uses them. `result` is the op's shape, or an array of
// it. Fails for kWhole, and with ResourceExhausted if there are more than `limit`.
absl::StatusOr<std::vector<Sources>> SourcesOf(const HloInstruction& op, const Shape& result,
                                               PositionSpan elements, OperandReader read,
                                               int64_t limit);

// An element of the result that is likely to be made from this one of the operand, or -1.
int64_t DestinationOf(const HloInstruction& op, const Shape& result, int64_t operand,
                      int64_t position, OperandReader read);

absl::Status TooManySources();

}  // namespace hloscope::eval
