#pragma once

// What a new size on one side of a dimension relation makes of the other. Arithmetic only:
// the search is in size_solver.h. Private to this folder.

#include <cstdint>
#include <string>

#include <absl/container/inlined_vector.h>
#include <absl/strings/string_view.h>

#include "core/ir/flow/dimension_relations.h"

namespace hloscope::while_shape {

inline constexpr int64_t kMaxSize = int64_t{1} << 48;

// The part of a dimension that changes. Where [8,8] was merged into [64], it tells which of the 8s
// did, so that a later reshape can split it again.
struct Factor {
  int64_t stride = 1;  // The old size of the parts that are more minor.
  int64_t old_size = 0;
  int64_t size = 0;
};
using Factors = absl::InlinedVector<Factor, 1>;

// One of the dimensions of a relation.
struct Size {
  bool changes() const { return size != old_size; }

  int64_t old_size = 0;
  int64_t size = 0;
  bool is_settled = false;  // It has its new size already, and a rule may not give it another.
  Factors factors;          // None means that it changes as a whole.
  bool is_one_place =
      false;                // It is the one element that a slice takes from an array, or gives it.
  bool has_failed = false;  // Changing it led to an obstacle in an earlier round.
};
using Sizes = absl::InlinedVector<Size, 3>;

struct RuleOutcome {
  // If there were several ways, a sentence that says which was taken.
  absl::string_view guess;
  // If there was none: it continues "reshape %r ", and says what would get past it.
  std::string obstacle;
  bool needs_other_attributes = false;  // The sizes fit only if the padding changes.
  Dims broadcasts_along;  // Of a reshape that has to become a broadcast: its new dimensions.
  bool reads_first_element =
      false;  // Of a reshape to a scalar, which then needs a slice before it.
};

// Gives new sizes to those that are not settled, where the relation needs it. The pieces of a split
// come as the `from` of kJoined.
RuleOutcome ApplySizeRule(DimensionRelation::Kind kind, const HloInstruction& op,
                          const DimensionRelation& relation, Sizes& from, Sizes& to);

// If `slice` and other slices of its operand cut that dimension into pieces that leave nothing out:
// one slice for each piece, in order, and itself for its own. Otherwise none.
Instructions SplitPieces(Op slice, int32_t dimension);

}  // namespace hloscope::while_shape
