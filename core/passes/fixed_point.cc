#include "core/passes/fixed_point.h"

#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"

namespace hloscope {

absl::Status RunToFixedPoint(Rewriter& rewriter, absl::FunctionRef<absl::Status()> round) {
  for (int i = 0; i < kMaxRounds; ++i) {
    const int64_t count_before = rewriter.rewrite_count();
    HLOSCOPE_RETURN_IF_ERROR(round());
    if (rewriter.rewrite_count() == count_before) return absl::OkStatus();
  }
  rewriter.Decline(kFixedPoint, rewriter.module().entry()->root(),
                   absl::StrFormat("The module was still changing after %d rounds, last by %s.",
                                   kMaxRounds, rewriter.log().rewrites.back().rule));
  return absl::OkStatus();
}

}  // namespace hloscope
