#pragma once

#include <cstdint>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "core/ir/flow/value_tracer.h"

namespace hloscope {

// The instruction that does most of a fusion's work, such as the product in it. Any other
// instruction gives itself.
Op MainOpOf(Op op);
// "dot", "reduce fusion", or the target of a custom call.
std::string WorkName(Op op);

// "model.py:31": the innermost call on its stack that is not in an installed package, or failing
// that the innermost. Empty if it has no stack.
std::string SourceLineOf(const HloInstruction& op);

// The line that is behind an instruction, also where that is another's, as inside a fusion. It
// remembers its answers, and takes the instructions of one module.
class SourceLines {
 public:
  std::string Of(Op op);
  // The instruction that its author would say an array is from. For one that is only a copy, or is
  // filled piece by piece as a scan fills its results, that is where the elements are computed.
  // For one of a function that several calls share, it is `call`.
  Op AuthorOf(const ValuePart& array, Op call = nullptr);

 private:
  std::string Written(const HloInstruction& op);
  bool HasLine(Op op) { return !Written(*op).empty(); }

  absl::flat_hash_map<int32_t, std::string> by_frame_;
  ValueTracer tracer_;
};

}  // namespace hloscope
