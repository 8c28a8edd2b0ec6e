#pragma once

// Dynamic dimension inference. A `<=N` dimension is stored at size N, with the valid data at the
// front. This finds the dimensions that really are dynamic, and where their sizes come from.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/types/span.h>

#include "core/ir/module.h"

namespace hloscope {

// Where the real size of a dynamic dimension is to be found.
struct DynamicSize {
  enum class Kind : uint8_t {
    kHeld,      // `instruction` is an s32[] whose value it is.
    kComputed,  // `instruction` works it out from the sizes of its operands.
    kArrives,   // With the value of `instruction`: a parameter, a loop, a custom-call.
  };

  // Continues "its size is ": "held by %n".
  std::string Describe() const;
  bool operator==(const DynamicSize&) const = default;

  Kind kind = Kind::kHeld;
  const HloInstruction* instruction = nullptr;
  // Which dimension of that instruction, unless the size is held.
  ShapeIndex index;
  int64_t dimension = 0;
};

struct DynamicDimension {
  ShapeIndex index;  // Of the array, in the instruction's shape.
  int64_t dimension = 0;
  DynamicSize size;
};

class DynamicDimensions {
 public:
  // An instruction through which sizes cannot be followed.
  struct Obstacle {
    const HloInstruction* instruction;
    std::string why;  // A sentence.
  };

  // The module need not verify. Without dynamic shapes this is one quick look at each instruction.
  static DynamicDimensions Infer(const HloModule& module);

  // By index, then by dimension. Sizes follow the data, as in XLA: a dimension may be here without
  // a `<=` in the text, and one that has the mark is left out if it is always at its bound.
  absl::Span<const DynamicDimension> Of(const HloInstruction* instruction) const;
  // The instruction's shape, with `<=` on exactly those dimensions.
  Shape MarkedShape(const HloInstruction* instruction) const;
  // Callees first, then in text order. Past an obstacle, the marks in the text are taken on trust.
  const std::vector<Obstacle>& obstacles() const { return obstacles_; }

 private:
  class Inference;

  absl::flat_hash_map<InstructionId, std::vector<DynamicDimension>> dimensions_;
  std::vector<Obstacle> obstacles_;
};

}  // namespace hloscope
