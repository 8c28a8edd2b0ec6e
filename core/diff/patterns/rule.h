#pragma once

#include <array>
#include <string>

#include "core/diff/places.h"

namespace hloscope {

// What happened in a place, without names.
struct PlaceRule {
  enum Level { kExact, kGeneral, kRough, kLevelCount };

  // Ever looser: "multiply(a, 1) → a", "multiply(a, constant) → a", "multiply removed".
  std::array<std::string, kLevelCount> text;
  bool has_loss = false;
  // Whether it only hands values on in another way, which some other place may be the cause of.
  bool may_be_knock_on = false;
};

PlaceRule RuleOf(const ModuleDiff& diff, const Place& place);

}  // namespace hloscope
