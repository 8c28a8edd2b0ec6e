#pragma once

// Constants whose use proves that they were worked out from the size of a dimension. Private to
// this folder.

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>

#include "core/ir/flow/dimension_relations.h"
#include "core/ir/flow/value_tracer.h"

namespace hloscope::while_shape {

// An operand whose elements are all one constant number.
struct ConstantUse {
  CalledValue user;
  int64_t operand = 0;
  double value = 0;
  double slope = 1;  // What it gains when the size gains 1.
  // What it is. It continues "%c is ", and leads up to a dimension: "the last index of".
  absl::string_view meaning;
  bool is_guess = false;
};

// A loop whose counter takes a slice along a dimension, one element on each trip, to its end.
struct Walk {
  CalledValue loop;
  int64_t trips = 0;
};

struct IndexUses {
  std::vector<ConstantUse> constants;  // With a walk, those that count the trips too.
  std::optional<Walk> walk;
  // An iota that gives every index along the dimension, as in x[arange(len(x)), labels].
  std::optional<CalledValue> iota;
};

// The constants that were found among the users of an index, which many ops may share: by the
// index, its callers, the size, and the last start, unless its successor was sought.
using SearchedIndices =
    absl::flat_hash_map<std::tuple<ValuePart, Instructions, int64_t, std::optional<int64_t>>,
                        std::vector<ConstantUse>>;

// What goes into the start of `relation`, which is kIndexed: the size that a negative index wraps
// by, the bounds that it is clamped to or checked against, the size at which it or its successor
// goes round, and a loop's counter.
IndexUses TraceIndex(const CalledValue& op, const DimensionRelation& relation, ValueTracer& tracer,
                     SearchedIndices& searched);

}  // namespace hloscope::while_shape
