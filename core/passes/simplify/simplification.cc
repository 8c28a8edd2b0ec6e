// Runs the simplifiers round after round, since each makes work for the others. Every rewrite is
// logged under the name of the pass that made it.

#include "core/base/status_macros.h"
#include "core/passes/fixed_point.h"
#include "core/passes/registry.h"

namespace hloscope {
namespace {

// None may undo the work of another, as dot_decomposer would that of transpose-folding.
constexpr absl::string_view kSimplifiers[] = {
    "dce",
    "zero_sized_hlo_elimination",
    "tuple-simplifier",
    "algsimp",
    "constant_folding",
    "cse",
    "transpose-folding",
    "reshape-mover",
    "simplify-conditional",
    "while-loop-constant-sinking",
    "simplify-while-loops",
};

}  // namespace

absl::Status RunSimplifiers(Rewriter& rewriter) {
  return RunToFixedPoint(rewriter, [&] {
    for (const absl::string_view name : kSimplifiers) {
      HLOSCOPE_RETURN_IF_ERROR(rewriter.Run(name, PassRegistry::Builtin().Find(name)->run));
      if (rewriter.log().stopped_early) break;
    }
    return absl::OkStatus();
  });
}

}  // namespace hloscope
