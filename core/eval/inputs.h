#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/eval/evaluator.h"

namespace hloscope {

// What the users of a value ask of it, for a run to mean something.
struct ValueNeeds {
  bool operator==(const ValueNeeds&) const = default;

  int64_t at_most = std::numeric_limits<int64_t>::max();  // An index, a size or a loop's bound.
  int64_t fan_in = 1;              // Of the product that it holds the weights of.
  bool positive = false;           // Under a root or a logarithm, a divisor, or a loop's step.
  bool dominant_diagonal = false;  // A matrix that is factored or solved with.
};

// Makes seeded values that suit their use in a module: indices are in range, loops end, roots and
// logarithms get positive numbers, and weights keep activations near 1.
class InputMaker {
 public:
  explicit InputMaker(const HloModule& module);

  // For an entry parameter or an elided constant of the module. With `all_positive`, no number is
  // negative, whatever its use.
  Literal Make(const HloInstruction& instruction, uint64_t seed, bool all_positive = false) const;
  std::vector<Literal> Arguments(uint64_t seed, bool all_positive = false) const;

 private:
  const HloModule& module_;
  absl::flat_hash_map<std::pair<InstructionId, ShapeIndex>, ValueNeeds> needs_;
};

// One argument per parameter, drawn from `options.seed`; or the refusal that Evaluate would give.
absl::StatusOr<std::vector<Literal>> SeededArguments(const HloModule& module,
                                                     const EvalOptions& options = {});

// Reads one .npy file for each array of the parameters, depth first. A dynamic dimension may be
// smaller than its bound. Errors name the file and the parameter.
absl::StatusOr<std::vector<Literal>> ReadArguments(const HloModule& module,
                                                   absl::Span<const std::string> paths);

}  // namespace hloscope
