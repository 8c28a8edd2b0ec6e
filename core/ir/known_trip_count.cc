#include "core/ir/known_trip_count.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "core/base/json.h"

namespace hloscope {

std::optional<int64_t> KnownTripCount(absl::string_view backend_config) {
  if (!absl::StrContains(backend_config, "known_trip_count")) return std::nullopt;
  const Json config = ParseJsonObject(backend_config);
  const auto known = config.find("known_trip_count");
  if (known == config.end() || !known->is_object()) return std::nullopt;
  // Protobuf's JSON writes a 64-bit number as a string, and leaves a zero out.
  const Json n = known->value("n", Json("0"));
  int64_t trips = 0;
  if (!absl::SimpleAtoi(n.is_string() ? n.get<std::string>() : n.dump(), &trips) || trips < 0) {
    return std::nullopt;
  }
  return trips;
}

std::string WithKnownTripCount(absl::string_view backend_config, std::optional<int64_t> trips) {
  Json config = backend_config.empty() ? Json::object() : ParseJsonObject(backend_config);
  if (config.is_null()) return std::string(backend_config);
  if (trips) {
    config["known_trip_count"] = {{"n", absl::StrCat(*trips)}};
  } else {
    config.erase("known_trip_count");
    config.erase("known_init_step");
  }
  return config.empty() ? "" : config.dump();
}

}  // namespace hloscope
