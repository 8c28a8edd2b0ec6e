#pragma once

// Looking inside a run. Nothing here keeps a run's values: each question is answered by evaluating.
// Reducers, comparators and other computations that are applied to elements are not looked into.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "core/eval/array_view.h"
#include "core/eval/call_path.h"
#include "core/eval/evaluator.h"

namespace hloscope {

// A while or a scan: a caller whose sites have iterations.
bool IsLoop(const HloInstruction& instruction);

struct ValueSummary {
  static constexpr int64_t kSmallCount = 8;

  static ValueSummary Of(const Literal& value);

  // For a node: "3.5", "{1, 2, 3}", "-0.93 … 1.2, 3 NaN". Empty for a tuple or a token.
  std::string ToString() const;

  std::optional<Literal> value;  // If it is an array of at most kSmallCount elements.
  ArrayStatistics statistics;    // All zero unless it is an array.
  int64_t run_count = 0;         // Over the whole evaluation.
  std::optional<int64_t> trips;  // Of a while or a scan.
  bool in_focus = false;         // The figures are of a run on the focus path, or called from it.
};

struct RunSummary {
  Literal result;
  // Has no entry for an instruction that never ran.
  absl::flat_hash_map<InstructionId, ValueSummary> instructions;
};

// Evaluates, and summarises one run of each instruction: its first on the `focus` path or below it,
// and failing that its first of all. So a path that ends in {loop, 3} shows the loop's fourth trip.
absl::StatusOr<RunSummary> SummarizeRun(const HloModule& module, std::vector<Literal> arguments,
                                        const CallPath& focus = {},
                                        const EvalOptions& options = {});

// Evaluates up to the first run of `instruction` on `path` or below it, and gives its value. It is
// NotFound if there is none: a branch was not taken, or a loop ended sooner.
absl::StatusOr<Literal> ValueAt(const HloModule& module, std::vector<Literal> arguments,
                                InstructionId instruction, const CallPath& path = {},
                                const EvalOptions& options = {});

}  // namespace hloscope
