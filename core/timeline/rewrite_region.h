#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/ir/module.h"
#include "core/ir/rewrite/rewrite_log.h"

namespace hloscope {

// Two small modules of one signature: what a rewrite touched, just before it and just after.
struct RewriteRegion {
  std::unique_ptr<HloModule> before;
  std::unique_ptr<HloModule> after;
};

// `before` and `after` differ by `rewrite` alone. The region has what the rewrite touched and
// `depth` levels of operands above that, and gives every value that the rest of the computation
// takes from it. None if the two sides cannot be given the same inputs and outputs.
std::optional<RewriteRegion> ExtractRewriteRegion(const HloModule& before, const HloModule& after,
                                                  const Rewrite& rewrite, int64_t depth);

}  // namespace hloscope
