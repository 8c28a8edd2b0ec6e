#pragma once

#include <vector>

#include "app/cli/command.h"
#include "core/diff/module_diff.h"

namespace hloscope {

// How every command gives the fields in which two instructions or headers differ.
Json ToJson(const std::vector<FieldChange>& changes);

}  // namespace hloscope
