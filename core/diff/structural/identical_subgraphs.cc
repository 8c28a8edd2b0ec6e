#include "core/diff/structural/matchers.h"

namespace hloscope {

void MatchIdenticalSubgraphs(const MatchContext& context, const HloComputation& before,
                             const HloComputation& after) {
  const auto match_unique = [&](const auto& key_of) {
    const auto key = [&](Side side, const HloInstruction* each) {
      return key_of(context.prints(side)[each]);
    };
    for (const auto& group :
         GroupUnmatched(context.matching, before.instructions(), after.instructions(), key)) {
      if (group.IsOnePair()) context.matching.Add(group.before[0], group.after[0]);
    }
  };
  // Both together tell twins apart, and settle all that feeds the root if nothing was edited.
  match_unique([](const Fingerprint& print) { return Combine(print.inputs, print.users); });
  match_unique([](const Fingerprint& print) { return print.inputs; });
  match_unique([](const Fingerprint& print) { return print.users; });
}

}  // namespace hloscope
