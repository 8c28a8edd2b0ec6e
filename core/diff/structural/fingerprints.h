#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/diff/module_diff.h"
#include "core/ir/module.h"

namespace hloscope {

// The same in every run, unlike absl::Hash, since the order of matches must not vary.
constexpr uint64_t Combine(uint64_t hash, uint64_t value) {
  uint64_t mixed = (hash ^ (hash >> 31)) * 0x9E3779B97F4A7C15 + value;
  mixed = (mixed ^ (mixed >> 29)) * 0xBF58476D1CE4E5B9;
  return mixed ^ (mixed >> 32);
}

// Hashes of an instruction, over ever more of its surroundings. None depends on names or order.
struct Fingerprint {
  uint64_t operation = 0;  // Opcode and attributes, whatever its type, layout and size.
  uint64_t own = 0;        // That, its shape, and annotations that mean something.
  uint64_t label = 0;      // That, and the contents of its callees.
  uint64_t nearby = 0;     // Labels within two steps, either way.
  uint64_t inputs = 0;     // Its label, and all that it is computed from.
  uint64_t users = 0;      // Its label, and all that is computed from it.
  uint64_t source = 0;     // Its metadata, or 0 if it has none.
};

class Fingerprints {
 public:
  Fingerprints(const HloModule& module, const DiffOptions& options);

  const Fingerprint& operator[](const HloInstruction* instruction) const {
    return instructions_[ToIndex(instruction->id())];
  }
  uint64_t operator[](const HloComputation* computation) const {
    return computations_[ToIndex(computation->id())];
  }

 private:
  void HashSurroundings(const HloComputation& computation, std::vector<uint64_t>& one_step);

  std::vector<Fingerprint> instructions_;  // Both by id.
  std::vector<uint64_t> computations_;
};

// A module that is to be compared with several others is hashed once.
struct HashedModule {
  explicit HashedModule(std::shared_ptr<const HloModule> of, const DiffOptions& with = {})
      : module(std::move(of)), options(with), prints(*module, options) {}

  std::shared_ptr<const HloModule> module;
  DiffOptions options;
  Fingerprints prints;
};

// Both must have the same options.
ModuleDiff DiffByStructure(const HashedModule& before, const HashedModule& after);

}  // namespace hloscope
