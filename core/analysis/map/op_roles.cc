#include "core/analysis/map/op_roles.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/analysis/cost.h"
#include "core/ir/flow/trip_count.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

constexpr int64_t kMaxInlineSize = 40;  // A longer callee is a block.
constexpr int64_t kMaxSlicingSize =
    24;  // Of a callee that may only take a slice, as a scan's does.
constexpr int64_t kMaxCountedSize = int64_t{1} << 32;

bool IsHeavyItself(Op op) {
  // A dot that sums over nothing is an elementwise product.
  if (const auto* dot = op->attributes().get_if<DotAttributes>())
    return !dot->dimensions.lhs_contracting.empty();
  if (op->opcode() == Opcode::kCustomCall) {
    const CustomCallInfo* known = FindCustomCall(*op);
    return !known || known->meaning == CustomCall::kLibrary || known->meaning == CustomCall::kTopK;
  }
  return IsContraction(op->opcode());
}

bool IsConstantValue(Op op) { return PastBroadcast(op)->opcode() == Opcode::kConstant; }

bool IsStructural(Op op) {
  return op->opcode() == Opcode::kParameter ||
         (Info(op->opcode()).category == OpCategory::kStructure &&
          op->opcode() != Opcode::kUnknown && op->opcode() != Opcode::kBitcast);
}

bool IsScalarValue(Op op) { return op->shape().is_scalar(); }

}  // namespace

OpRoles::OpRoles(const HloModule& module, const ScopeIndex& scopes)
    : roles_(module.instruction_id_limit()) {
  Classify(module.PostOrder(), scopes);
  ValueTracer tracer;
  if (module.entry() != nullptr) Trace(*module.entry(), {}, tracer);
  for (const Op op : module.instructions()) {
    if (op->opcode() != Opcode::kWhile) continue;
    Role& role = roles_[ToIndex(op->id())];
    role.trips = MaxTripCount(*op, tracer);
    role.may_end_sooner = role.trips && !TripCount(*op, tracer);
  }
}

void OpRoles::Classify(const Computations& callees_first, const ScopeIndex& scopes) {
  struct Contents {
    int64_t size = 0;
    int heavy_count = 0;  // Up to two. A block counts as two.
    Op heavy = nullptr;
  };
  absl::flat_hash_map<const HloComputation*, Contents> contents;
  for (const HloComputation* computation : callees_first) {
    Contents whole;
    for (const Op op : computation->instructions()) {
      Role& role = roles_[ToIndex(op->id())];
      Contents called;
      for (const HloComputation* callee : op->callees()) {
        const Contents& inside = contents[callee];
        called = {called.size + inside.size, called.heavy_count + inside.heavy_count,
                  called.heavy ? called.heavy : inside.heavy};
      }
      role.is_block = CostsWhatItCalls(*op) && !op->callees().empty() &&
                      (op->opcode() == Opcode::kWhile || called.size > kMaxInlineSize ||
                       called.heavy_count > 1);
      role.holds_callees = role.is_block && absl::c_any_of(op->callees(), [&](const auto* callee) {
                             return scopes.FirstCaller(*callee) == op;
                           });
      role.is_shown = !role.holds_callees && !IsStructural(op) && !IsConstantValue(op);
      role.heavy = IsHeavyItself(op) ? op : called.heavy;
      role.size = role.is_block ? called.size : role.is_shown;
      for (const Op operand : op->operands())
        role.depth = std::max(role.depth, DepthOf(operand) + 1);

      whole.size = std::min(whole.size + role.size, kMaxCountedSize);
      whole.heavy_count = std::min(2, whole.heavy_count + (role.is_block ? 2 : role.heavy ? 1 : 0));
      if (whole.heavy == nullptr) whole.heavy = role.heavy;
    }
    contents[computation] = whole;
  }
}

void OpRoles::Trace(const HloComputation& computation, const Instructions& callers,
                    ValueTracer& tracer) {
  for (const Op op : computation.instructions()) {
    Role& role = roles_[ToIndex(op->id())];
    role.maker = op;
    if (role.holds_callees) {
      Instructions path = callers;
      path.push_back(op);
      for (const HloComputation* callee : op->callees()) {
        const bool is_traced = callee->root() == nullptr || At(callee->root()).maker != nullptr;
        if (!is_traced) Trace(*callee, path, tracer);
      }
    }
    if (op->shape().is_array() && (IsStructural(op) || role.holds_callees)) {
      const CalledValue origin = tracer.Origin({{op}, callers});
      const auto closed =
          absl::c_find_if_not(origin.callers, [&](Op each) { return HoldsCallees(each); });
      role.maker = closed != origin.callers.end() ? *closed : origin.part.instruction;
    }
    role.parameter = ParameterBehind(op);
  }
}

Op OpRoles::ParameterBehind(Op op) const {
  const Op maker = At(op).maker;
  if (maker->opcode() == Opcode::kParameter && maker->parent()->is_entry()) return maker;
  if (maker != op) return ParameterOf(maker);
  const OpCategory category = Info(op->opcode()).category;
  const bool is_small_call = op->opcode() == Opcode::kCall && op->callees().size() == 1 &&
                             op->callee()->instruction_count() <= kMaxSlicingSize &&
                             op->operand_count() > 0 && op->shape().is_array() &&
                             op->shape().rank() < op->operand(0)->shape().rank();
  const bool moves = category == OpCategory::kMovement || category == OpCategory::kCopy ||
                     category == OpCategory::kCommunication || op->opcode() == Opcode::kConvert ||
                     op->opcode() == Opcode::kBitcast || IsMarker(*op) || is_small_call;
  if (!moves || HeavyOp(op) || op->operands().empty()) return nullptr;
  return absl::c_all_of(op->operands().subspan(1), IsScalarValue) ? ParameterOf(op->operand(0))
                                                                  : nullptr;
}

void OpRoles::ForEachInput(Op op, absl::FunctionRef<void(Op, Op)> visit) const {
  const auto visit_value = [&](Op value) {
    const Op maker = At(value).maker;
    if (maker != nullptr && !IsConstantValue(maker)) visit(value, maker);
  };
  for (const Op operand : op->operands()) {
    if (operand->opcode() != Opcode::kTuple) {
      visit_value(operand);
    } else {
      absl::c_for_each(operand->operands(), visit_value);
    }
  }
}

}  // namespace hloscope
