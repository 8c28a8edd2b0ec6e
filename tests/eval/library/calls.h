#pragma once

#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/literal/literal.h"

namespace hloscope {

// An array of that shape, with values between -1 and 1.
Literal Noise(absl::string_view shape, int seed);

// The arrays that `op`, such as "f32[] add($)", gives. `$)` stands for the operands.
std::vector<Literal> Results(absl::string_view op, const std::vector<Literal>& operands);

// The text of a custom call, for Results.
std::string Call(absl::string_view shape, absl::string_view target, absl::string_view rest = "");

void ExpectNear(const Literal& got, const Literal& wanted, double tolerance = 1e-12);

// The sum of the products of their elements.
double Inner(const Literal& a, const Literal& b);

}  // namespace hloscope
