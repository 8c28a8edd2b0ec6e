#pragma once

// When each value of a module is in memory, by the rules that XLA assigns buffers with.

#include <cstdint>
#include <vector>

#include "core/ir/flow/value_flow.h"

namespace hloscope {

struct Liveness {
  // An array, or a tuple's table.
  struct Value {
    ValuePart part;     // That defines it.
    Op call = nullptr;  // That was running the instruction, if a call was.
    int32_t first = 0;  // Steps, both inclusive.
    int32_t last = 0;
    int32_t buffer = 0;       // The index of one value, the same for all that must share memory.
    bool is_carried = false;  // The state of a loop or a branch's result, which others have made.
    bool is_argument = false;
    bool is_result = false;
  };

  // The instructions in their order, with what a call, loop or conditional runs just before it,
  // once for each place that calls it. Bodies of fusions and reducers are left out.
  Instructions steps;
  std::vector<Value> values;  // In the order of the steps that define them.
  // False if there were too many calls to follow, so that some count only as their results.
  bool is_complete = true;
};

// The module need not verify. If it has no schedule, its text order is taken for one, and a value
// that would be overwritten too soon is taken to be copied first.
Liveness FindLiveness(const HloModule& module);

}  // namespace hloscope
