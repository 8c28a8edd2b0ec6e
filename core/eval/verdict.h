#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/eval/evaluator.h"

namespace hloscope {

// Whether two modules compute the same.
struct Verdict {
  enum class Outcome : uint8_t { kSame, kSameWithinRounding, kDifferent, kNotChecked };

  Outcome outcome = Outcome::kNotChecked;
  std::string summary;  // For a badge: "same results on 3 inputs", "not checked: too large".
  std::string detail;   // Whole sentences: the largest error, what differs, or why not.
  std::optional<InstructionId> first_difference;  // In the second module.
};

struct CheckOptions {
  EvalOptions eval;
  int input_count = 3;
  // The second module was made from the first, so equal ids are the same instruction, and an elided
  // constant may get the same seeded stand-in on both sides.
  bool related_by_id = false;
  // For an elided constant of the second module that is a copy of one in the first: its original.
  std::function<InstructionId(InstructionId)> original_of;
  // For modules that are not related by id: the match in the first of an instruction of the second,
  // or null. It serves only to name the first instruction that differs.
  std::function<const HloInstruction*(const HloInstruction*)> match_of;
  // For both sides and all inputs together, in the unit of EvalOptions::max_work. Fewer inputs are
  // tried if not all fit; if none does, the answer is "not checked: too large".
  double work_budget = 6e9;
  // The one input to try, in the place of seeded ones.
  const std::vector<Literal>* arguments = nullptr;
};

// Evaluates both on the same seeded inputs. It never claims a check that it did not run.
Verdict CheckSameResults(const HloModule& before, const HloModule& after,
                         const CheckOptions& options = {});

}  // namespace hloscope
