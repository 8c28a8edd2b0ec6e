#pragma once

// Where one element of a value came from, in a run.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/eval/call_path.h"
#include "core/eval/evaluator.h"

namespace hloscope {

struct ElementSources {
  static constexpr int64_t kMostListed = 100;  // Of one operand.

  struct Element {
    Dims index;
    std::string value;
  };
  // An array of an operand that the element is made from.
  struct Operand {
    InstructionId instruction{};
    std::string name;     // "%x", or "%t{1}" for an array of a tuple.
    bool steers = false;  // Its values only chose among the other operands' elements.
    int64_t count = 0;
    std::vector<Element> elements;  // The first of them, in the order of their use.
  };

  std::string rule;  // A sentence: "%y[0,1] is the sum of 4 products."
  std::vector<Operand> operands;
};

// Of the element at `index` of the instruction's array of that number, in the run that ValueAt
// would show. For a call or a fusion, the sources are elements of its own operands.
absl::StatusOr<ElementSources> SourcesOfElement(const HloModule& module,
                                                const std::vector<Literal>& arguments,
                                                InstructionId instruction, int64_t array,
                                                DimSpan index, const CallPath& path = {},
                                                const EvalOptions& options = {});

}  // namespace hloscope
