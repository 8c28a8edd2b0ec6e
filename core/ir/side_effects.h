#pragma once

#include <vector>

#include "core/ir/module.h"

namespace hloscope {

// Which instructions do more than compute their result, themselves or in anything that they call.
// It may be kept while the module is edited, as long as no computation gains a side effect.
class SideEffects {
 public:
  bool In(const HloInstruction* instruction);
  bool In(const HloComputation* computation);

 private:
  enum class Answer : uint8_t { kNotAsked, kNo, kYes };

  std::vector<Answer> computations_;  // By id.
};

}  // namespace hloscope
