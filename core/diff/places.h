#pragma once

// A diff cut into pieces that can each be drawn, grouped, costed and checked alone.

#include <cstdint>
#include <vector>

#include "core/diff/module_diff.h"

namespace hloscope {

// An instruction of each side that should hold the same value. They need not be a match: what a
// rewrite replaced goes with what replaced it.
//
// Their shapes differ where the change is one of type, layout or size, or gives a loop other slots.
// One is null for a parameter that only the other side has.
struct SharedValue {
  Op on(Side side) const { return side == Side::kBefore ? before : after; }
  friend bool operator==(const SharedValue&, const SharedValue&) = default;

  Op before = nullptr;
  Op after = nullptr;
};

// A connected piece of a diff: what was removed, added, changed and moved between values that both
// sides share. Each side is a small program from `inputs` to `outputs`.
struct Place {
  const Instructions& on(Side side) const { return side == Side::kBefore ? before : after; }

  // The outermost computation that it touches, as an index into ModuleDiff::computations.
  int32_t computation = 0;
  // What it removed, added, changed and moved, also inside what its instructions call, as indices
  // into ModuleDiff::instructions. No other place has these.
  std::vector<int32_t> entries;
  // Its edge: the instructions whose only change is that they now read one of its outputs, as
  // indices likewise. One that reads from several places is given to the first.
  std::vector<int32_t> rewired;

  // What each side computes in `computation`, in text order, without parameters. Each operand of
  // these is another of them or an input. Besides the entries, they hold what makes the place
  // whole, which other places may hold too: constants, and instructions that one side reads and the
  // other reaches past.
  Instructions before;
  Instructions after;
  std::vector<SharedValue> inputs;  // Read by either side, in the order of first use.
  // What the rest of the computation reads, and its root. A side may give an input as it is. Dead
  // code has none.
  std::vector<SharedValue> outputs;
};

// What becomes of work that meets a loop or a call whose slots have changed.
enum class Slots : uint8_t {
  kJoin,    // It is one place with that, since only together do they compute what they did.
  kDivide,  // It is a place of its own, which is easier to read, and takes a slot as it comes.
};

// Every entry that is not unchanged is in the `entries` or the `rewired` of exactly one place. The
// places are in text order. A large piece, as from a pass that touches everything, is cut wherever
// a value of one side can be paired with one of the other.
//
// The pairing is the matcher's belief. Where a rewrite changes a value and makes up for it further
// on, the outputs of one place differ although the modules agree.
std::vector<Place> FindPlaces(const ModuleDiff& diff, Slots slots = Slots::kJoin);

}  // namespace hloscope
