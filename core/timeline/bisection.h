#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/check/reproducer.h"
#include "core/eval/verdict.h"
#include "core/timeline/stage_sequence.h"

namespace hloscope {

struct BisectOptions : CheckOptions {
  std::function<void(int stage)> on_stage;  // Called as work on each begins.
  // Called when a stage has been compared with an earlier one, or has been found to repeat it.
  std::function<void(int stage, const Verdict&)> on_verdict;
};

struct Bisection {
  enum class Outcome : uint8_t {
    kAgree,  // Every pass is covered.
    kFound,
    kNotChecked,     // No two stages could be compared.
    kPartlyChecked,  // No fault was found, but some pass is not covered.
  };
  // A stage that was not shown to agree with the one before it.
  struct Skipped {
    int stage = 0;
    std::string reason;       // Whole sentences.
    bool is_covered = false;  // The stages on both sides of it agree.
    std::vector<Verdict::Places::Unchecked> unchecked_places;
  };
  struct Culprit {
    // Where there are several, the later kind in this list is the answer.
    enum class Kind : uint8_t {
      kSeededInput,     // Its results differ on one.
      kRecordedResult,  // A snapshot's result is not that of `stage`, the last that can be run.
      kInvalid,         // It fails verification, and so does every stage after it.
      kGivenInput,      // Its results visibly differ on one, or it does not finish.
    };

    int stage = 0;
    int last_agreeing = 0;  // Open the diff from this one. Any between the two were skipped.
    std::optional<InstructionId> instruction;  // The first that differs, in `stage`.
    std::string instruction_name;
    Kind kind = Kind::kSeededInput;
    std::optional<Verdict::Witness> witness;
  };
  // The first stage to show a kind of difference that is not the answer.
  struct Remark {
    int stage = 0;
    std::string text;  // Whole sentences, which name the stage.
  };

  Outcome outcome = Outcome::kNotChecked;
  std::string summary;  // "results first differ at algsimp", "the HLO of 57 stages agrees".
  std::string detail;   // Whole sentences.
  std::optional<Culprit> culprit;
  int agreeing_count = 0;
  std::vector<Skipped> skipped;  // In order, up to the culprit.
  std::vector<Remark> remarks;
  std::optional<Verdict::Places> places;  // The counts of all stages that went by places.
};

// "partly_checked", "given_input".
absl::string_view Spelling(Bisection::Outcome outcome);
absl::string_view Spelling(Bisection::Culprit::Kind kind);

// Checks each stage against the one before it, on the same inputs. It goes in order rather than by
// halves, since a later pass can hide a fault again. The only error is being cancelled.
absl::StatusOr<Bisection> Bisect(const StageSequence& stages, const BisectOptions& options = {});

// The fault that a bisection of these stages found, made small.
absl::StatusOr<Reproducer> ReproducerOf(const Bisection& bisection, const StageSequence& stages,
                                        const CheckOptions& options = {});

}  // namespace hloscope
