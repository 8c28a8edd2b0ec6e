#pragma once

// How far rounding may move a result is measured rather than derived: the wide module is run again
// with the values in doubt moved by about as much as rounding could have moved them. That shows
// what cancellation, long sums and steps make of it in this very run.

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/eval/engine/interpreter.h"
#include "core/ir/module.h"

namespace hloscope::eval {

// By how much, relatively, each value of one module is in doubt.
struct Noise {
  double largest() const;

  double base = 0;          // Of the wide arithmetic itself, so of every value.
  std::vector<double> own;  // By instruction id.
};

// The rounding that is left in wide runs of two modules, and that the two may not share: that of
// constants which one has computed from the other's, and of ops that keep their written type.
std::array<Noise, 2> UnsharedRounding(const HloModule& before, const HloModule& after);

// The rounding of a module as it is written.
Noise WrittenRounding(const HloModule& module);

// One run with noise. Draws 2k and 2k + 1 move everything in opposite directions, so one of them
// tips any step that is within reach. Equal numbers move alike, so that ties stay ties.
class NoisyRun final : public Observer {
 public:
  NoisyRun(const HloModule& wide, const Noise& noise, int draw);

  // The one to run: its constants are moved already, since a reducer's are never observed.
  const HloModule& module() const { return *module_; }
  Next After(const Event& event) override;

 private:
  Literal Moved(Literal value, const HloInstruction& instruction) const;

  const Noise& noise_;
  uint64_t key_;
  double direction_;
  std::unique_ptr<HloModule> module_;
};

}  // namespace hloscope::eval
