#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/eval/call_path.h"
#include "core/eval/evaluator.h"

namespace hloscope {

// Where a NaN, an infinity or a subnormal arises.
struct NanOrigin {
  struct Operand {
    InstructionId instruction;
    std::string value;  // Its element, for an elementwise op; otherwise a summary.
  };

  InstructionId instruction;
  CallPath path;
  std::optional<int64_t> device;    // If the module runs on several.
  std::vector<int64_t> iterations;  // Of the loops on the path, outermost first.
  ShapeIndex tuple_index;           // Of the array, if the instruction gives a tuple.
  Dims element;
  std::string value;  // "nan", "inf", "-inf", or a complex number.
  std::vector<Operand> operands;
  std::optional<SourceFrame> source;  // In the user's program; failing that, of its nearest caller.
  std::string description;            // "%sqrt.1 makes nan at [2], in iteration 3 of %while.6"
};

struct NanSearch {
  std::optional<NanOrigin> origin;
  bool reaches_result = false;        // Whether what arises there is in the result.
  bool needs_flushing = false;        // Whether it arises only once subnormals are flushed to zero.
  std::optional<NanOrigin> infinity;  // Of the infinity that a NaN is made from, unless a constant.
  std::optional<NanOrigin> subnormal;  // The first that XLA's CPU back end would flush.
  std::optional<Literal> result;       // None if the run failed after the origin.
};

// Finds where a NaN of the result arises, or failing that an infinity: an instruction that makes it
// from operands that have none, an argument, or a select of a constant NaN. If the result has
// neither, and would have none with subnormals flushed, it finds the first that is made on the way.
// An infinity that is only a constant, such as a mask, does not count.
absl::StatusOr<NanSearch> FindFirstNan(const HloModule& module, std::vector<Literal> arguments,
                                       const EvalOptions& options = {});

}  // namespace hloscope
