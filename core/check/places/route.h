#pragma once

#include <optional>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include "core/check/places/cut.h"

namespace hloscope::places {

// How a pair of values is to be shown equal.
struct Route {
  // Relies on no pair that `differs`. The loops of the second module that are `run_whole` are not
  // compared trip for trip.
  static Route For(const Pairing& pairing, ValuePair pair,
                   absl::FunctionRef<bool(ValuePair)> differs,
                   const absl::flat_hash_set<ValueId>& run_whole);

  std::optional<Cut> cut;          // None if they are the same function of `needs`.
  std::vector<ValuePair> needs;    // What must be equal for this to show it.
  std::vector<ValuePair> avoided;  // What it would have needed, did that not differ.
  std::optional<ValuePair> next;   // Of two states: their next values, which must be equal too.
};

// Whether the loops that give these two results are known to make the same trips.
bool MakeTheSameTrips(const Pairing& pairing, ValuePair results);

}  // namespace hloscope::places
