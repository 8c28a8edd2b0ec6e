#pragma once

#include "app/cli/command.h"
#include "core/xla/options.h"

namespace hloscope {

// The flags that say how XLA compiles. `options` must outlive the parsing.
void DeclareXlaFlags(CLI::App& app, XlaOptions& options);

}  // namespace hloscope
