#pragma once

#include <optional>
#include <string>

#include "core/diff/places.h"

namespace hloscope {

// How each side computes one output of a place from its inputs: "dot(transpose(a), b)".
struct Expressions {
  std::string exact[2];  // By side, with the values of scalar constants and the types of converts.
  std::string general[2];  // Without them.
};

// None if they are too long to read in a line.
std::optional<Expressions> ExpressionsOf(const ModuleDiff& diff, const Place& place,
                                         const SharedValue& output);

}  // namespace hloscope
