#pragma once

// The part that each instruction plays on the map.

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/analysis/scopes/scopes.h"
#include "core/ir/flow/value_tracer.h"
#include "core/ir/module.h"

namespace hloscope {

class OpRoles {
 public:
  OpRoles(const HloModule& module, const ScopeIndex& scopes);

  // Whether it is a loop, or calls enough to be a block. Any other call counts as one op.
  bool IsBlock(Op op) const { return At(op).is_block; }
  // Whether it is a block that holds its callees' instructions. Only their first caller does.
  bool HoldsCallees(Op op) const { return At(op).holds_callees; }
  // Whether the map draws it: it is no tuple, parameter, constant or other plumbing.
  bool IsShown(Op op) const { return At(op).is_shown; }
  // The contraction or library call that it is, or else the first inside it. Null if none.
  Op HeavyOp(Op op) const { return At(op).heavy; }
  // How many shown instructions it is, with those of a block that it calls.
  int64_t SizeOf(Op op) const { return At(op).size; }
  // The length of the longest path to it in its computation.
  int32_t DepthOf(Op op) const { return At(op).depth; }
  // The entry's parameter that it is, or is only a slice, a cast or a copy of. Null if none.
  Op ParameterOf(Op op) const { return At(op).parameter; }
  // The most that its counters allow, and whether something else may end it sooner.
  std::optional<int64_t> TripsOf(Op loop) const { return At(loop).trips; }
  bool MayEndSooner(Op loop) const { return At(loop).may_end_sooner; }

  // Each array that it reads, also through a tuple, with the instruction that made it.
  void ForEachInput(Op op, absl::FunctionRef<void(Op value, Op maker)> visit) const;

 private:
  struct Role {
    bool is_block = false;
    bool holds_callees = false;
    bool is_shown = false;
    bool may_end_sooner = false;
    int32_t depth = 0;
    int64_t size = 0;
    std::optional<int64_t> trips;
    Op heavy = nullptr;
    Op parameter = nullptr;
    Op maker = nullptr;
  };

  const Role& At(Op op) const { return roles_[ToIndex(op->id())]; }
  void Classify(const Computations& callees_first, const ScopeIndex& scopes);
  void Trace(const HloComputation& computation, const Instructions& callers, ValueTracer& tracer);
  Op ParameterBehind(Op op) const;

  std::vector<Role> roles_;
};

}  // namespace hloscope
