#pragma once

// Copies of modules that hide what a matcher could cheat by, and that know the right answer.

#include <cstdint>
#include <memory>

#include "core/diff/module_diff.h"

namespace hloscope {

struct Scrambled {
  std::shared_ptr<const HloModule> module;
  Instructions copies;  // By the id of the original.
  Instructions edited;  // Those that were changed or added.
};

// A copy with new ids, new names and a new order, and with up to `edit_count` separate edits:
// another opcode, constant or backend config, or an op put before an operand.
Scrambled Scramble(const HloModule& module, uint32_t seed, int edit_count = 0);

// How many of the pairs that are known by id the structural matcher finds.
struct Recovery {
  int64_t known = 0;
  int64_t found = 0;
};
void AddRecovery(const ModuleDiff& by_id, uint32_t seed, Recovery& total);

}  // namespace hloscope
