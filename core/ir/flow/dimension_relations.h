#pragma once

// How the dimensions of an op's result relate to those of its operands: one description per op.
// Ops that only hand values on, and those that call a computation on them, are in value_flow.h.

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/strings/string_view.h>

#include "core/ir/flow/value_flow.h"

namespace hloscope {

// A dimension of one of an op's operands, or of its result.
struct OpDimension {
  static constexpr int32_t kResult = -1;

  bool is_result() const { return operand == kResult; }
  ValuePart ArrayIn(const HloInstruction& op) const;
  int64_t SizeIn(const HloInstruction& op) const {
    return ArrayIn(op).shape().dimension(dimension);
  }
  bool operator==(const OpDimension&) const = default;

  int32_t operand = kResult;
  int32_t dimension = 0;
  int32_t array = 0;  // Which of the arrays of a result that is a tuple, depth first.
};
using OpDimensions = absl::InlinedVector<OpDimension, 3>;

// A dimension may be in several relations, or in none: a broadcast's or an iota's may have any
// size.
struct DimensionRelation {
  enum class Kind : uint8_t {
    // All of `from` and `to` have one size.
    kSame,      // They go index for index.
    kReversed,  // Index i is size - 1 - i.
    kMixed,     // An element may depend on any along it: a sort's, a factorisation's.
    kReduced,   // `from` go index for index, and are combined into one element. `to` is empty.

    kJoined,     // `from`, end to end, make `to`.
    kRegrouped,  // `from` and `to`, each most major first, count the same elements.
    kSliced,     // `to` is the range of `from` at `position` in the attributes.
    kPadded,     // `to` is `from` with the padding at `position`.
    // `to` are the places of the window at `position` along from[0]. A kernel is from[1].
    kWindowed,
    // `to` is `extent` elements of `from`, read or written at a start in `start_operand`, or else
    // at 0. It is empty if the one element is left without a dimension.
    kIndexed,
    kScaled,  // The sizes keep their ratio: groups of features, or shares of devices.
    kFixed,   // The op itself decides the size of `from` and `to`.
  };

  bool HasOneSize() const { return kind <= Kind::kReduced; }

  Kind kind = Kind::kSame;
  OpDimensions from;  // Of operands.
  OpDimensions to;    // Of the result, or of an update that is written into `from`.
  // What the op does. It continues "dot %d ", and leads up to a dimension: "sums products along".
  absl::string_view role;
  int32_t position = 0;
  int64_t extent = 0;
  std::optional<int32_t> start_operand;
};

// `op` must verify. There is no description of custom calls, transfers, calls, loops and tuples.
std::optional<std::vector<DimensionRelation>> DimensionRelations(const HloInstruction& op);

// Takes the dimensions of size 1 out of a kRegrouped. Gives whether one is left on each side, so
// that it only hands that one on.
bool DropOnes(const HloInstruction& op, DimensionRelation& group);

// The window at `position` of a convolution, also a library's, a reduce-window or a
// select-and-scatter.
const WindowDimension& WindowOf(const HloInstruction& op, int32_t position);

}  // namespace hloscope
