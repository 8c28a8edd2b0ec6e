#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/check/places/cut.h"

namespace hloscope::places {

// The two sides of a cut as modules with the same parameters, and one array as their result.
// They are for one device. If the cut involves several, each one's work is written out, and the
// result has a first dimension more, by device.
struct PlaceModules {
  // The cut's roots and inputs are arrays. Fails if a side does not verify alone, or would be huge.
  static absl::StatusOr<PlaceModules> Of(const Pairing& pairing, const Cut& cut);

  std::array<std::shared_ptr<const HloModule>, 2> sides;
  absl::flat_hash_map<ValueId, std::vector<InstructionId>> in_after;  // By device.
};

// Equal for cuts whose modules differ only in names. `position_of` gives each value of the second
// side a number to be part of it, or a negative one.
std::string KeyOf(const Pairing& pairing, const Cut& cut,
                  absl::FunctionRef<int64_t(ValueId)> position_of);

}  // namespace hloscope::places
