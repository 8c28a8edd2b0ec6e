// Matches any two modules, from the surest evidence to the loosest.

#include <utility>

#include "core/diff/comparison.h"
#include "core/diff/module_diff.h"
#include "core/diff/structural/matchers.h"

namespace hloscope {

ModuleDiff DiffByStructure(std::shared_ptr<const HloModule> before,
                           std::shared_ptr<const HloModule> after, const DiffOptions& options) {
  Matching matching(*before, *after);
  const Fingerprints old_prints(*before, options);
  const Fingerprints new_prints(*after, options);
  const MatchContext context{matching, old_prints, new_prints};
  MatchComputations(context);
  MatchMoves(context);
  return MakeDiff(std::move(before), std::move(after), matching, {options});
}

}  // namespace hloscope
