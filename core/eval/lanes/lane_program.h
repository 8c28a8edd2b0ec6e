#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <absl/types/span.h>

#include "core/base/recycler.h"
#include "core/eval/lanes/broadcast_reader.h"
#include "core/eval/lanes/loops.h"
#include "core/ir/computation.h"

namespace hloscope::eval {

// Straight-line scalar code that runs on many elements at once, one loop after another over blocks
// that stay in the cache. An elementwise instruction is one, and so are reducers and comparators.
class LaneProgram {
 public:
  // The lanes that go through one loop before the next begins.
  static constexpr int64_t kBlockLanes = 512;

  // What a chain reads and does not compute.
  struct ChainInput {
    const HloInstruction* instruction;
    bool is_uniform = false;  // One element is given for all lanes.
    // Of a broadcast whose operand is given in its place: how it reads that.
    std::optional<Dims> strides;
  };

  // Each gives nothing if an op does not apply to its type. Inputs are the operands; a scalar one
  // holds one element for all lanes.
  static std::optional<LaneProgram> ForInstruction(const HloInstruction& elementwise);
  // The last of some elementwise ops, as `type`. Each reads `inputs` and the ops before it.
  static LaneProgram ForChain(InstructionSpan ops, absl::Span<const ChainInput> inputs,
                              ElementType type);
  // Inputs are the parameters, and outputs the root's leaves. It must be elementwise on scalars.
  static std::optional<LaneProgram> ForComputation(const HloComputation& computation);
  static std::optional<LaneProgram> ForBinary(Opcode opcode, ElementType type);
  static LaneProgram ForConversion(ElementType from, ElementType to);

  // Reads the inputs from lane `first` on, and writes the outputs from their beginning. What it
  // writes may be what it reads of an input, if their elements are equally wide.
  void Run(const void* const* inputs, void* const* outputs, int64_t count, int64_t first = 0) const;
  // Of a binary op: its results take the place of its left operands.
  void RunInto(void* lhs, const void* rhs, int64_t count) const {
    const void* const inputs[] = {lhs, rhs};
    Run(inputs, &lhs, count);
  }
  // Of one lane, in about nanoseconds.
  double cost() const { return cost_; }

 private:
  friend class LaneCompiler;

  // Where a run of elements is.
  struct Place {
    enum class Kind : uint8_t { kInput, kOutput, kScratch, kConstant };

    Kind kind = Kind::kScratch;
    uint8_t stride = 0;  // Bytes from one lane to the next.
    // In the scratch of a finished program, the bytes of one lane that lie before it.
    int32_t index = 0;
  };

  struct Step {
    Loop loop;
    LoopOptions options;
    int32_t input_count;
    std::array<Place, 3> inputs;
    Place output;
    int32_t broadcast = -1;  // The reader that stands in for the loop.
    bool is_fill = false;    // It gives the same in every block.
  };

  RecycledVector<Step> steps_;
  RecycledVector<Literal> constants_;
  RecycledVector<BroadcastReader> broadcasts_;
  int32_t scratch_bytes_ = 0;  // Of one lane.
  double cost_ = 0;
};

// Whether it takes several times as long as arithmetic does.
bool IsTranscendental(const HloInstruction& elementwise);

// Gives the array itself if it has that type already.
Literal Convert(Literal array, ElementType type);

}  // namespace hloscope::eval
