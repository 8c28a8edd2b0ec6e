#pragma once

// Makes elements of an op's result from the values of their sources.

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>

#include "core/eval/evaluator.h"
#include "core/eval/pull/flat_module.h"

namespace hloscope::eval {

// What is wanted of one node. All arrays here have rank 1.
struct Combination {
  const FlatModule::Node& node;
  int64_t count;  // Of elements; for kSlabs, of slabs.
  // By operand, as in Sources. One that steers is left empty, and a scalar operand of an
  // elementwise op has one element for all.
  std::vector<Literal> values;
  const std::vector<std::vector<uint32_t>>& ends;
  const EvalOptions& options;
  bool met_open_choice = false;  // HLO allows another result too.
};

// For any dependence but kNone. kSlabs gives one whole slab after another, and kWhole everything.
absl::StatusOr<Literal> Combine(Combination& combination);

// The elements of an array at these positions.
Literal Taken(const Literal& array, absl::Span<const uint32_t> positions);
Literal Taken(const Literal& array, PositionSpan positions);

// The shape of one slab of an operand or a result.
Shape SlabOf(const HloInstruction& op, const Shape& array);

}  // namespace hloscope::eval
