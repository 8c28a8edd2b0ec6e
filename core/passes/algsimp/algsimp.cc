// Local algebraic rewrites. Operands are simplified before their users, and whatever a rule makes
// or changes is looked at again at once, so one sweep collapses a whole chain.

#include "core/passes/algsimp/rules.h"

namespace hloscope {

absl::Status SimplifyAlgebra(Rewriter& rewriter) {
  using namespace peephole;
  return Sweep(rewriter, Revisit::kYes, [](Simplifier& s, Op op) {
    return SimplifyArithmetic(s, op) || SimplifyLogic(s, op) || SimplifyConversion(s, op) ||
           SimplifySlicing(s, op) || SimplifyReduction(s, op) || SimplifyReshaping(s, op);
  });
}

}  // namespace hloscope
