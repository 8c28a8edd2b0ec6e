#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include "core/ir/rewrite/rewriter.h"

namespace hloscope {

// The rule of the decline that says that a pass gave up. The pipeline makes a warning of it.
inline constexpr Rule kFixedPoint = {"fixed-point"};
inline constexpr int kMaxRounds = 25;

// Runs `round` until it makes no rewrite, or declines after kMaxRounds.
absl::Status RunToFixedPoint(Rewriter& rewriter, absl::FunctionRef<absl::Status()> round);

}  // namespace hloscope
