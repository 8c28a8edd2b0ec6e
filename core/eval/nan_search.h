#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/eval/call_path.h"
#include "core/eval/evaluator.h"

namespace hloscope {

// Where a NaN or an infinity first appears.
struct NanBirth {
  struct Operand {
    InstructionId instruction;
    std::string value;  // Its element, for an elementwise op; otherwise a summary.
  };

  InstructionId instruction;
  CallPath path;
  std::vector<int64_t> iterations;  // Of the loops on the path, outermost first.
  ShapeIndex tuple_index;           // Of the array, if the instruction gives a tuple.
  Dims element;
  std::string value;  // "nan", "inf", "-inf", or a complex number.
  std::vector<Operand> operands;
  std::optional<SourceFrame> source;  // In the user's program.
  std::string description;            // "%sqrt.1 makes nan at [2], in iteration 3 of %while.6"
};

struct NanSearch {
  std::optional<NanBirth> birth;
  std::optional<Literal> result;  // None if the search ended the run early.
};

// Finds the first instruction that makes a NaN from operands that have none, or an infinity from
// finite ones. An infinity that is only a constant, such as a mask, is not a birth. If nothing
// makes one and yet the result has one, the answer is the argument or the select that brought it
// in.
absl::StatusOr<NanSearch> FindFirstNan(const HloModule& module, std::vector<Literal> arguments,
                                       const EvalOptions& options = {});

}  // namespace hloscope
