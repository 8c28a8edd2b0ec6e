#pragma once

// What a loop's backend config says of its trips: {"known_trip_count":{"n":"3"}}.

#include <cstdint>
#include <optional>
#include <string>

#include <absl/strings/string_view.h>

namespace hloscope {

std::optional<int64_t> KnownTripCount(absl::string_view backend_config);

// The config with that count. With none, it loses the count and the counter's start and step. Its
// other keys stay, and one that is no JSON object stays as it is.
std::string WithKnownTripCount(absl::string_view backend_config, std::optional<int64_t> trips);

}  // namespace hloscope
