#pragma once

// Puts the answer of a bisection to real XLA, by running its compiled code.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/timeline/bisection.h"
#include "core/timeline/timeline.h"
#include "core/xla/options.h"

namespace hloscope {

struct XlaConfirmation {
  // "Right" is what hloscope's evaluator gives for the first stage, within rounding.
  enum class Outcome : uint8_t {
    kAgrees,          // XLA's code is right, with all its passes.
    kConfirmed,       // It is wrong with the guilty pass, and right without.
    kCodeGeneration,  // It is wrong, though the HLO that it was generated from is right.
    kDiffers,         // It is wrong, and neither of those is shown to be why.
  };
  struct Result {
    std::string of;     // "hloscope", "XLA", "XLA without algsimp".
    std::string value;  // Of `element`.
    bool is_right = true;
  };

  // The summary, and a line for each result.
  std::string Describe() const;

  Outcome outcome = Outcome::kAgrees;
  std::string summary;  // Whole sentences.
  std::string jaxlib_version;
  std::string element;  // Where XLA's result is furthest from ours: "element 3 of output 0".
  std::vector<Result> results;
};

// "code_generation".
absl::string_view Spelling(XlaConfirmation::Outcome outcome);

// Runs the first stage in XLA, and again without the culprit's pass if there is one. The arguments
// are the culprit's witness, or else those of a single run on `request`. `check` has the limits.
absl::StatusOr<XlaConfirmation> ConfirmWithXla(const Timeline& stages,
                                               const std::optional<Bisection::Culprit>& culprit,
                                               const InputRequest& request,
                                               const CheckOptions& check, XlaOptions options = {});

}  // namespace hloscope
