#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/eval/evaluator.h"
#include "core/eval/inputs.h"

namespace hloscope {

namespace eval {
class Executor;
}

// Whether two modules compute the same. docs/checking.md has the rules.
struct Verdict {
  enum class Outcome : uint8_t {
    kSame,
    kSameWithinRounding,
    kDifferent,
    kNotChecked,
    kLessPrecise,    // They mean the same, but the second rounds far more.
    kPartlyChecked,  // They agree as far as they were compared.
  };

  // An input on which they differ.
  struct Witness {
    std::string input;  // In words: "ties and zeros (seed 0)".
    bool is_given = false;
    bool is_rounding = false;  // They mean the same, yet the results of a given input visibly move.
    std::vector<Literal> arguments;  // Empty if they were never built whole.
    std::optional<int64_t> output;   // None if the second module does not finish.
    Dims element;
    // If a place differs: its two sides as modules, of which the rest of this speaks.
    std::array<std::shared_ptr<const HloModule>, 2> place;
  };

  // How far a check by places got.
  struct Places {
    struct Unchecked {
      std::optional<InstructionId> instruction;  // That gives its value, in the second module.
      std::string name;                          // Of that instruction.
      std::string reason;                        // Whole sentences.
    };

    int64_t checked = 0;
    int64_t total = 0;
    std::vector<Unchecked> unchecked;
  };

  // Whether all of it was compared, and they mean the same.
  bool agrees() const {
    return outcome == Outcome::kSame || outcome == Outcome::kSameWithinRounding ||
           outcome == Outcome::kLessPrecise;
  }
  // Whether it has earned green: they agree, and there is nothing to remark.
  bool is_clean() const {
    return agrees() && outcome != Outcome::kLessPrecise && !non_finite_difference;
  }

  Outcome outcome = Outcome::kNotChecked;
  std::string summary;  // For a badge: "same results on 9 inputs", "not checked: too large".
  std::string detail;   // Whole sentences: what was compared, what differs, or why not.
  std::optional<InstructionId> first_difference;  // In the second module.
  std::optional<Witness> witness;
  bool has_open_elements = false;  // Some were not compared, since HLO leaves them open.
  std::optional<Places> places;    // None if the modules were run whole, or proved the same.
  // Sentences, also in `detail`, on a difference that is no fault.
  std::optional<std::string> non_finite_difference;
  std::optional<std::string> last_bits_difference;  // On a given input.
  std::optional<std::string> assumption;            // Likewise, on what could not be seen.
};

// "same_within_rounding".
absl::string_view Spelling(Verdict::Outcome outcome);

// What may differ without being a fault. None of it is taken from the second module's types.
struct Tolerances {
  // A difference is put down to a cause if it is at most this many times as large as what varying
  // that cause does to the same element.
  double margin = 2;
  // The second is less precise if its error is this many times the first's.
  double precision_loss = 5;
  // On a given input, a move of this share of an element's size is visible. It is at least eight
  // epsilons of the coarsest type that the first module rounds to.
  double visible = 1e-3;
};

struct CheckOptions {
  EvalOptions eval;  // The limits of each run. The seed is that of `inputs`.
  Inputs inputs;
  // Seeded inputs of each style. Small modules get this many, and large ones one. With 0, only the
  // given inputs are tried.
  int input_count = 4;
  std::vector<InputStyle> styles;  // If there are any, no others are tried.
  Tolerances tolerances;
  // For both sides and all inputs together, in the unit of EvalOptions::max_work. Inputs that do
  // not fit are left out and named. Runs that look into a difference come on top.
  double work_budget = 2e10;
  // The change promised IEEE results, so a difference on non-finite values is a fault too.
  bool promises_ieee = false;
  // The second module was made from the first, so equal ids are the same instruction, and an elided
  // constant may get the same seeded stand-in on both sides.
  bool related_by_id = false;
  // For an elided constant of the second module that is a copy of one in the first: its original.
  std::function<InstructionId(InstructionId)> original_of;
  // For modules that are not related by id: the match in the first of an instruction of the second,
  // or null. It serves only to name the first instruction that differs.
  std::function<const HloInstruction*(const HloInstruction*)> match_of;
  const eval::Executor* executor = nullptr;  // Null runs each module whole.
};

// "parameter 0 is f32[4] in one module and bf16[4] in the other". None if they can be compared.
std::optional<std::string> SignatureDifference(const HloModule& before, const HloModule& after);

// Evaluates two modules that verify on the same inputs. It never claims a check that it did not
// run. CheckChange, in check/check.h, also takes modules that cannot be run.
Verdict CheckSameResults(const HloModule& before, const HloModule& after,
                         const CheckOptions& options = {});

}  // namespace hloscope
