#pragma once

// From a matching to what differs.

#include <memory>
#include <vector>

#include "core/diff/matching.h"
#include "core/diff/module_diff.h"

namespace hloscope {

struct ComparisonRules {
  DiffOptions options;
  bool missing_layout_is_default = true;
};

// Compatible, but in constant time, by taking a tuple at its hash. Each of a wide tuple's many
// users may ask.
inline bool LookCompatible(const Shape& a, const Shape& b) {
  return a.is_tuple() && b.is_tuple() ? a.hash() == b.hash() : Compatible(a, b);
}

bool SameShape(const Shape& a, const Shape& b, const ComparisonRules& rules);

// How an instruction differs from its match. One that moved has new operands and perhaps a new root
// mark by its nature, so those are not compared.
std::vector<FieldChange> CompareInstruction(const HloInstruction* before, const Matching& matching,
                                            const ComparisonRules& rules);

std::vector<FieldChange> CompareHeaders(const ModuleHeader& before, const ModuleHeader& after,
                                        const ComparisonRules& rules);

ModuleDiff MakeDiff(std::shared_ptr<const HloModule> before, std::shared_ptr<const HloModule> after,
                    const Matching& matching, const ComparisonRules& rules);

}  // namespace hloscope
