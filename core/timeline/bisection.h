#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/eval/verdict.h"
#include "core/timeline/stage_sequence.h"

namespace hloscope {

struct BisectOptions {
  EvalOptions eval;  // With the seed and the cancellation.
  // From ReadArguments or Recording::RecordedArguments. Without them, inputs are seeded.
  std::optional<std::vector<Literal>> arguments;
  double work_budget = 6e10;                // For each stage, as in CheckOptions.
  std::function<void(int stage)> on_stage;  // Called as work on each begins.
};

struct Bisection {
  enum class Outcome : uint8_t {
    kAgree,  // Those that were not skipped.
    kFound,
    kNotChecked,  // No two stages could be compared.
  };
  struct Skipped {
    int stage = 0;
    std::string reason;  // Whole sentences.
  };
  struct Culprit {
    int stage = 0;          // The first whose results differ.
    int last_agreeing = 0;  // Open the diff from this one. Any between the two were skipped.
    std::optional<InstructionId> instruction;  // The first that differs, in `stage`.
    std::string instruction_name;
  };

  Outcome outcome = Outcome::kNotChecked;
  std::string summary;  // "results first differ at algsimp", "the HLO of 57 stages agrees".
  std::string detail;   // Whole sentences.
  std::optional<Culprit> culprit;
  int agreeing_count = 0;
  std::vector<Skipped> skipped;  // In order, up to the culprit.
};

// Compares the results of each stage with those of the first that can be evaluated, on the same
// inputs. It goes in order rather than by halves, since a later pass can hide a fault again. The
// only error is being cancelled.
absl::StatusOr<Bisection> Bisect(const StageSequence& stages, const BisectOptions& options = {});

}  // namespace hloscope
