#pragma once

// A place in the value graph: two values, and what each is computed from down to shared inputs.

#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "core/check/places/pairing.h"

namespace hloscope::places {

struct Cut {
  // `choose` gives the value of the first module that one of the second is taken to equal, or
  // kNoValue. `differing` are values of the first that turned out not to be shared; `choose` may
  // add to them.
  static Cut Of(const Pairing& pairing, ValuePair root, absl::FunctionRef<ValueId(ValueId)> choose,
                const std::vector<ValuePair>& differing);

  // With `levels` more of what its inputs are really computed from, and counters in their range.
  // Only with `takes_all` does that include ops that read many elements for one.
  Cut Widened(const Pairing& pairing, int levels, bool takes_all) const;

  // What a side computes, operands first. A value that stands for another comes after it.
  std::vector<ValueId> Values(const Pairing& pairing, Side side) const;
  ValueIds PartsOf(const Pairing& pairing, ValueId id) const;
  bool IsInput(ValueId id) const { return !inside.contains(id) && !stands_for.contains(id); }
  // Whether it has to be run on all devices, since it holds a collective or a device's id.
  bool InvolvesDevices(const Pairing& pairing) const;

  ValuePair root;
  absl::flat_hash_set<ValueId> inside;  // Computed from their parts.
  // Values of the second module, and those of the first that take their place.
  absl::flat_hash_map<ValueId, ValueId> stands_for;
  std::vector<ValuePair> assumed;  // The same, in order. The place rests on their being equal.
  bool is_too_large = false;
  bool has_real_counters = false;
};

}  // namespace hloscope::places
