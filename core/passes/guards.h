#pragma once

// The questions that a pass asks before it rewrites. An obstacle is a sentence for a decline.

#include <cstdint>
#include <optional>
#include <string>

#include "core/ir/rewrite/rewriter.h"

namespace hloscope {

using Obstacle = std::optional<std::string>;

// Declines, and gives what a pass returns for that: it is no error.
absl::Status Declined(Rewriter& rewriter, const Rule& rule, Op at, absl::string_view why);

// Callees first, less the bodies of fusions and async ops. Their form is fixed: every parameter of
// a fusion must stay in use, and an async op wraps one instruction.
Computations OpenComputations(const HloModule& module);

// Calls `visit` on each sound instruction of those, operands first. It may rewrite as it goes.
absl::Status ForEachInstruction(Rewriter& rewriter,
                                absl::FunctionRef<absl::Status(const HloInstruction*)> visit);

// Whether it and its operands have no dynamic dimension.
bool IsStatic(const HloInstruction* instruction);

// Whether it takes a float of one width and gives another without being meant to, as ops in a
// scheduled module may. That rounds, so the op is not what its name says.
bool MixesFloatWidths(const HloInstruction* instruction);

// Whether it is a part of an async op, which must keep its other parts and have them to itself.
bool IsAsyncPart(const HloInstruction* instruction);

// Why a rewrite may not read through the instruction to its operands: a control edge or a sharding
// would no longer bear on the result.
Obstacle BypassObstacle(const HloInstruction* instruction);

// Why the computation may not be copied: it holds something broken or unknown.
Obstacle CopyObstacle(const Rewriter& rewriter, const HloComputation* computation);

// Copying shared computations can take exponential space, so no pass grows a module past this.
inline constexpr int64_t kMaxGrownInstructions = 500'000;
Obstacle GrowthObstacle(const HloModule& module, int64_t added_instructions);
// Why the callee may not be inlined, or changed for one caller alone.
Obstacle OwnCopyObstacle(const Rewriter& rewriter, const HloComputation* callee);

// What a pass may do about layouts. Before layout assignment they are only hints. Once a module is
// scheduled or has a bitcast or a fusion, they are binding: results depend on them.
class LayoutGuard {
 public:
  explicit LayoutGuard(const HloModule& module);

  bool binding() const { return binding_; }

  // Why `replacement`, which exists already, may not take over the users of `original`.
  Obstacle ReplaceObstacle(const HloInstruction* original, const HloInstruction* replacement) const;
  // Why the instruction may not be built anew, or given other operands: layouts are binding, and it
  // or an operand is not plainly row-major, as new instructions are.
  Obstacle RebuildObstacle(const HloInstruction* instruction) const;
  // Why the body of `callee`, on `arguments`, may not stand for `caller`.
  Obstacle InlineObstacle(const HloInstruction* caller, const HloComputation* callee,
                          InstructionSpan arguments) const;

 private:
  bool binding_;
};

}  // namespace hloscope
