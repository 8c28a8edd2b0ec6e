#pragma once

// A diff in words, for lists of changes.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/diff/module_diff.h"

namespace hloscope {

absl::string_view Spelling(DiffState state);  // "changed"

// "2 changed, 1 added; 40 unchanged", or "no differences".
std::string Summarize(const ModuleDiff& diff);

// "shape f32[4] → bf16[4]", "lost its sharding {replicated}". Long values are cut short.
std::string Describe(const FieldChange& change);

// Instructions that lost the same attribute, as in each layer of a model.
struct LossGroup {
  std::string description;  // With no names: "dot: lost its operand_precision {high,high}".
  std::vector<int32_t> instructions;  // Indices into ModuleDiff::instructions, in text order.
};

// In the text order of their first members.
std::vector<LossGroup> GroupLosses(const ModuleDiff& diff);

}  // namespace hloscope
