#pragma once

#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/instruction.h"

namespace hloscope {

// The author's name for a parameter, in parts and without indices: "params", "h", "kernel" for
// params['h']['3']['kernel']. Empty if it has only a made-up name, such as Arg_3.
std::vector<absl::string_view> ParameterName(const HloInstruction& parameter);

}  // namespace hloscope
