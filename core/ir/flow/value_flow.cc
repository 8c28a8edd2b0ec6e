#include "core/ir/flow/value_flow.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/container/inlined_vector.h>

#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

using enum Opcode;

// What lies under `from` in an operand lies under `to` in the result.
struct Route {
  absl::InlinedVector<int64_t, 2> from;
  absl::InlinedVector<int64_t, 2> to;
};
using Routes = absl::InlinedVector<Route, 2>;

// The start of an asynchronous op keeps its operands in element 0, in a tuple if that is one.
bool KeepsOperandsInATuple(const HloInstruction& start) {
  return start.opcode() == kAsyncStart ||
         (start.operand_count() > 1 &&
          (start.opcode() == kAllGatherStart ||
           (start.opcode() == kCollectivePermuteStart &&
            start.attributes<CollectivePermuteAttributes>().slice_sizes.empty())));
}

Routes RoutesOf(const HloInstruction& op, int64_t operand) {
  if (op.opcode() == kTuple) return {{{}, {operand}}};
  if (KeepsOperandsInATuple(op)) return {{{}, {0, operand}}};
  if (operand != 0) return {};
  switch (op.opcode()) {
    case kGetTupleElement:
      return {{{op.tuple_index()}, {}}};
    case kCopyStart:
      return {{{}, {0}}, {{}, {1}}};
    case kCopyDone:
      return {{{0}, {}}};
    case kAllGatherStart:
    case kCollectivePermuteStart:
      return {{{}, {0}}};
    case kAllGatherDone:
    case kAsyncDone:
    case kCollectivePermuteDone:
      return {{{1}, {}}};
    case kAllReduceDone:
    case kAsyncUpdate:
      return {Route()};
    default:
      return PassesValueOn(op) ? Routes{Route()} : Routes();
  }
}

// `index`, with the prefix `from` replaced by `to`, if `holder` has such a part.
std::optional<ValuePart> Rerouted(DimSpan index, DimSpan from, DimSpan to, Op holder) {
  if (index.subspan(0, from.size()) != from) return std::nullopt;
  ValuePart part{holder, Joined({to, index.subspan(from.size())})};
  if (!holder->shape().HasSubshape(part.index)) return std::nullopt;
  return part;
}

// Where the callee's result lies in the caller's, if it lies there as it is.
std::optional<ShapeIndex> PlaceOfResult(Invocation invocation) {
  const HloInstruction& caller = *invocation.caller;
  if (caller.opcode() == kAsyncStart) return ShapeIndex{1};
  if (IsCallLike(caller) || (caller.opcode() == kWhile && invocation.callee_index == 1)) {
    return ShapeIndex();
  }
  return std::nullopt;
}

void VisitIfThere(Hop::Kind kind, Op holder, DimSpan index, Invocation invocation,
                  HopVisitor visit) {
  if (holder == nullptr || !holder->shape().HasSubshape(index)) return;
  visit({kind, {holder, ShapeIndex(index.begin(), index.end())}, invocation});
}

void ForEachWayOut(const HloComputation& computation, std::optional<Invocation> only,
                   absl::FunctionRef<void(Invocation)> visit) {
  if (!only) return ForEachInvocation(computation, visit);
  if (only->caller != nullptr) visit(*only);
}

// To the parameters that stand for operand `operand` of `caller`.
void EnterParameters(Op caller, int64_t operand, DimSpan index, HopVisitor visit) {
  const bool is_numbered = caller->opcode() != kConditional;
  for (int32_t k = 0; k < std::ssize(caller->callees()); ++k) {
    const Invocation invocation{caller, k};
    const int64_t number = is_numbered ? operand : 0;
    if (number < invocation.callee()->parameter_count() &&
        ArgumentNumber(invocation, number) == operand) {
      VisitIfThere(Hop::Kind::kIntoCallee, invocation.callee()->parameter(number), index,
                   invocation, visit);
    }
  }
}

}  // namespace

bool IsWellFormedLoop(const HloInstruction& loop) {
  if (loop.opcode() != kWhile || loop.operand_count() != 1 || loop.callees().size() != 2) {
    return false;
  }
  for (const HloComputation* callee : loop.callees()) {
    if (callee->parameter_count() != 1) return false;
  }
  // Hashes cover types and dimensions, and spare a walk over a wide state for each of its slots.
  const size_t state = loop.shape().hash();
  return loop.operand(0)->shape().hash() == state &&
         loop.while_condition()->parameter(0)->shape().hash() == state &&
         loop.while_body()->parameter(0)->shape().hash() == state &&
         loop.while_body()->root()->shape().hash() == state;
}

bool IsPlainCall(const HloInstruction& instruction) {
  return (instruction.opcode() == kCall || instruction.opcode() == kFusion) &&
         instruction.callees().size() == 1 && instruction.callee()->root() != nullptr;
}

bool IsCallLike(const HloInstruction& instruction) {
  return instruction.opcode() == kCall || instruction.opcode() == kFusion ||
         instruction.opcode() == kConditional;
}

bool PassesValueOn(const HloInstruction& op) {
  switch (op.opcode()) {
    case kAddDependency:
    case kCopy:
    case kDomain:
    case kOptimizationBarrier:
      return op.operand_count() > 0;
    default:
      return IsMarker(op);
  }
}

bool OnlyHandsOn(const HloInstruction& user, int64_t operand) {
  const bool starts_work = user.opcode() == kAsyncStart || user.opcode() == kAllGatherStart ||
                           user.opcode() == kCollectivePermuteStart;
  return !starts_work && !RoutesOf(user, operand).empty();
}

bool KeepsElements(const HloInstruction& op) {
  constexpr Opcode kRearranging[] = {kBitcast, kBroadcast, kConvert, kReshape, kTranspose};
  return op.operand_count() == 1 && absl::c_linear_search(kRearranging, op.opcode()) &&
         (op.opcode() != kBitcast ||
          op.shape().element_type() == op.operand(0)->shape().element_type());
}

Op PastTuples(Op op, DimSpan index) {
  for (const int64_t step : index) {
    if (op->opcode() != kTuple || step >= op->operand_count()) break;
    op = op->operand(step);
  }
  return op;
}

std::optional<int64_t> ArgumentNumber(Invocation invocation, int64_t parameter) {
  const HloInstruction& caller = *invocation.caller;
  if (!IsCallLike(caller) && caller.opcode() != kWhile && caller.opcode() != kAsyncStart) {
    return std::nullopt;
  }
  const int64_t number = caller.opcode() == kConditional ? invocation.callee_index + 1 : parameter;
  if (number < 0 || number >= caller.operand_count()) return std::nullopt;
  return number;
}

std::optional<int64_t> ElementArgumentNumber(Invocation invocation, int64_t parameter) {
  const HloInstruction& caller = *invocation.caller;
  int64_t number = -1;
  switch (caller.opcode()) {
    case kReduce:
    case kReduceWindow:
    case kScatter:
      number = parameter % std::max<int64_t>(1, caller.operand_count() / 2);
      break;
    case kSort:
      number = parameter / 2;
      break;
    case kMap:
    case kScan:
      number = parameter;
      break;
    case kSelectAndScatter:
      number = invocation.callee_index;
      break;
    default:
      if (IsCollective(caller.opcode())) number = 0;
  }
  if (number < 0 || number >= caller.operand_count()) return std::nullopt;
  return number;
}

std::optional<ValuePart> HandedOnFrom(const ValuePart& part) {
  const HloInstruction& op = *part.instruction;
  int64_t operand = 0;
  if (op.opcode() == kTuple || KeepsOperandsInATuple(op)) {
    const size_t depth = op.opcode() == kTuple ? 0 : 1;
    operand = depth < part.index.size() ? part.index[depth] : -1;
  }
  if (operand < 0 || operand >= op.operand_count()) return std::nullopt;
  for (const Route& route : RoutesOf(op, operand)) {
    if (auto source = Rerouted(part.index, route.to, route.from, op.operand(operand)))
      return source;
  }
  return std::nullopt;
}

void ForEachHandedOn(HloInstruction::Use use, DimSpan index,
                     absl::FunctionRef<void(ValuePart)> visit) {
  // Most users of a wide tuple take another element.
  if (use.user->opcode() == kGetTupleElement && !index.empty() &&
      index[0] != use.user->tuple_index()) {
    return;
  }
  for (const Route& route : RoutesOf(*use.user, use.operand_index)) {
    const DimSpan from = DimSpan(route.from).subspan(0, index.size());
    if (auto holder = Rerouted(index, from, route.to, use.user)) visit(*std::move(holder));
  }
}

void ForEachSource(const ValuePart& array, HopVisitor visit, std::optional<Invocation> only) {
  const Op op = array.instruction;
  if (std::optional<ValuePart> source = HandedOnFrom(array)) {
    return visit({.part = *std::move(source)});
  }
  if (op->opcode() == kParameter) {
    return ForEachWayOut(*op->parent(), only, [&](Invocation invocation) {
      const Op caller = invocation.caller;
      if (const auto number = ArgumentNumber(invocation, op->parameter_number())) {
        VisitIfThere(Hop::Kind::kOutToCaller,
                     caller->opcode() == kWhile ? caller : caller->operand(*number), array.index,
                     invocation, visit);
      }
    });
  }
  if (op->opcode() == kWhile && op->operand_count() == 1) {
    VisitIfThere(Hop::Kind::kWithin, op->operand(0), array.index, {}, visit);
  }
  for (int32_t k = 0; k < std::ssize(op->callees()); ++k) {
    const std::optional<ShapeIndex> place = PlaceOfResult({op, k});
    const DimSpan index = array.index;
    if (!place || index.subspan(0, place->size()) != DimSpan(*place)) continue;
    VisitIfThere(Hop::Kind::kIntoCallee, op->callees()[k]->root(), index.subspan(place->size()),
                 {op, k}, visit);
  }
}

void ForEachDestination(const ValuePart& array, HopVisitor visit, std::optional<Invocation> only) {
  const Op op = array.instruction;
  if (op->opcode() == kWhile) EnterParameters(op, 0, array.index, visit);
  for (const HloInstruction::Use& use : op->uses()) {
    ForEachHandedOn(use, array.index,
                    [&](ValuePart holder) { visit({.part = std::move(holder)}); });
    if (use.user->opcode() == kWhile) {
      VisitIfThere(Hop::Kind::kWithin, use.user, array.index, {}, visit);
    } else {
      EnterParameters(use.user, use.operand_index, array.index, visit);
    }
  }
  if (!op->is_root()) return;
  ForEachWayOut(*op->parent(), only, [&](Invocation invocation) {
    if (const std::optional<ShapeIndex> place = PlaceOfResult(invocation)) {
      VisitIfThere(Hop::Kind::kOutToCaller, invocation.caller, Joined({*place, array.index}),
                   invocation, visit);
    }
  });
}

void ForEachInvocation(const HloComputation& computation,
                       absl::FunctionRef<void(Invocation)> visit) {
  const Instructions& callers = computation.callers();
  for (auto caller = callers.begin(); caller != callers.end(); ++caller) {
    const Computations& callees = (*caller)->callees();
    // A caller is listed once for each of its callees that this is.
    if (absl::c_count(callees, &computation) > 1 &&
        std::find(callers.begin(), caller, *caller) != caller) {
      continue;
    }
    for (int32_t k = 0; k < std::ssize(callees); ++k) {
      if (callees[k] == &computation) visit({*caller, k});
    }
  }
}

}  // namespace hloscope
