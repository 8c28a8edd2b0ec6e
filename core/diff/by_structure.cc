// Matches any two modules, from the surest evidence to the loosest.

#include <utility>

#include "core/diff/comparison.h"
#include "core/diff/module_diff.h"
#include "core/diff/structural/matchers.h"

namespace hloscope {

ModuleDiff DiffByStructure(std::shared_ptr<const HloModule> before,
                           std::shared_ptr<const HloModule> after, const DiffOptions& options) {
  return DiffByStructure(HashedModule(std::move(before), options),
                         HashedModule(std::move(after), options));
}

ModuleDiff DiffByStructure(const HashedModule& before, const HashedModule& after) {
  Matching matching(*before.module, *after.module);
  const MatchContext context{matching, before.prints, after.prints};
  MatchComputations(context);
  MatchMoves(context);
  return MakeDiff(before.module, after.module, matching, {after.options});
}

}  // namespace hloscope
