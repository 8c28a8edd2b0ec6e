#pragma once

#include <cstdint>
#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/string_view.h>

namespace hloscope {

// Gives out names that are not taken yet.
class NameUniquer {
 public:
  void Take(absl::string_view name) { taken_.emplace(name); }
  // Takes `base` if it is free; otherwise its stem with the next free number, "add.7" for "add.3".
  std::string TakeFresh(absl::string_view base);

 private:
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int64_t> last_number_;  // By stem.
};

}  // namespace hloscope
