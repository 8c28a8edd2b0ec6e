#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include <absl/types/span.h>

#include "core/eval/lanes/loops.h"
#include "core/ir/computation.h"

namespace hloscope::eval {

// Straight-line scalar code that runs on many elements at once, one loop after another over blocks
// that stay in the cache. An elementwise instruction is one, and so are reducers and comparators.
class LaneProgram {
 public:
  // Each gives nothing if an op does not apply to its type. Inputs are the operands; a scalar one
  // holds one element for all lanes.
  static std::optional<LaneProgram> ForInstruction(const HloInstruction& elementwise);
  // The last of some elementwise ops, each of which reads `inputs` and those before it. An input
  // that is `uniform` holds one element for all lanes.
  static std::optional<LaneProgram> ForChain(InstructionSpan ops, InstructionSpan inputs,
                                             absl::Span<const bool> uniform);
  // Inputs are the parameters, and outputs the root's leaves. It must be elementwise on scalars.
  static std::optional<LaneProgram> ForComputation(const HloComputation& computation);
  static std::optional<LaneProgram> ForBinary(Opcode opcode, ElementType type);
  static LaneProgram ForConversion(ElementType from, ElementType to);

  // An output may be one of the inputs, if their elements are equally wide.
  void Run(const void* const* inputs, void* const* outputs, int64_t count) const;
  // Of one lane, in about nanoseconds.
  double cost() const { return 0.3 * static_cast<double>(steps_.size()); }

 private:
  friend class LaneCompiler;

  // Where a run of elements is.
  struct Place {
    enum class Kind : uint8_t { kInput, kOutput, kScratch, kConstant };

    Kind kind = Kind::kScratch;
    uint8_t stride = 0;  // Bytes from one lane to the next, in an input or an output.
    int32_t index = 0;
  };

  struct Step {
    Loop loop;
    LoopOptions options;
    int32_t input_count;
    std::array<Place, 3> inputs;
    Place output;
  };

  std::vector<Step> steps_;
  std::vector<Literal> constants_;
  std::vector<const void*> constant_data_;
  int32_t scratch_count_ = 0;
};

// Gives the array itself if it has that type already.
Literal Convert(Literal array, ElementType type);

}  // namespace hloscope::eval
