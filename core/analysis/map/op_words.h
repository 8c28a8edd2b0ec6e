#pragma once

// Words for some instructions, from their ops.

#include <string>
#include <vector>

#include "core/analysis/map/op_roles.h"

namespace hloscope {

// "layer" for "layer_12.3".
absl::string_view Stem(absl::string_view name);

// "dot", "pointwise convolution", or a custom call's target.
absl::string_view HeavyKindOf(Op op);

// "attention", "mlp", "experts", "embedding" or "logits, loss", if the heavy ops are plainly that.
// Otherwise empty.
std::string RecogniseLayer(InstructionSpan ops, const OpRoles& roles);
// "runge_kutta.py", if over half of them name that file and no Python stack. Otherwise empty.
std::string NameBySource(InstructionSpan ops, const OpRoles& roles);
// "convolution", "reduce, rsqrt".
std::string NameByOps(InstructionSpan ops, const OpRoles& roles);
// "6 dots · 2 all-gathers": at most two kinds of heavy op and collective; else as NameByOps.
std::string CountMainOps(InstructionSpan ops, const OpRoles& roles);

inline constexpr char kOtherSizes[] = "other sizes";

// For each repeat, how it differs from the commonest kind: "1 more dot, 3 fewer add", or
// kOtherSizes. Empty where it does not.
std::vector<std::string> DescribeDifferences(absl::Span<const InstructionSpan> repeats,
                                             const OpRoles& roles);

}  // namespace hloscope
