#pragma once

// Shows that the results of two modules are equal, from the inputs up. A pair of values is equal if
// both are the same function of equal operands; where they are not, there is a place to run.
//
// A pair that differs may only have been a wrong guess, or its difference may be made up for. So it
// is followed: its users are compared with it inside their places, until they agree again or the
// difference has lasted too long to be either.

#include <optional>
#include <vector>

#include "core/check/places/place_runner.h"

namespace hloscope::places {

struct WalkResult {
  struct Place {
    ValueId value = kNoValue;  // Of the second module.
    std::shared_ptr<const Verdict> verdict;
  };

  std::vector<Place> places;  // Those that the outcomes rest on, operands first.
  std::optional<Place> fault;
};

WalkResult Walk(const Pairing& pairing, absl::Span<const ValuePair> outcomes,
                const CheckOptions& options);

}  // namespace hloscope::places
