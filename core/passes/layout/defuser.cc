// Replaces each fusion by the instructions in it. Spares one that mixes float widths, which only a
// fusion may do, and one that an asynchronous op wraps.

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_inference.h"
#include "core/passes/guards.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kDefuse{"defuse"};

bool NeedsMixedWidths(Op op) {
  OpShapes shapes = OpShapes::Of(*op);
  shapes.allow_mixed_float_widths = false;
  const absl::StatusOr<Shape> shape = InferShape(shapes);
  return !shape.ok() || !Compatible(*shape, op->shape());
}

// Also in the reducers that it calls, which would leave the fusion with it.
Op FindMixedWidths(const HloComputation* body) {
  Computations pending = {body};
  absl::flat_hash_set<const HloComputation*> seen = {body};
  while (!pending.empty()) {
    const HloComputation* computation = pending.back();
    pending.pop_back();
    for (const Op op : computation->instructions()) {
      if (NeedsMixedWidths(op)) return op;
      if (op->opcode() == Opcode::kFusion) continue;
      for (const HloComputation* callee : op->callees()) {
        if (seen.insert(callee).second) pending.push_back(callee);
      }
    }
  }
  return nullptr;
}

Obstacle DefuseObstacle(const Rewriter& rewriter, Op fusion) {
  for (const Op caller : fusion->parent()->callers()) {
    if (IsAsyncPart(caller)) {
      return Sentence("$0 is the one op that $1 runs asynchronously.", fusion, caller);
    }
  }
  if (Obstacle obstacle = CopyObstacle(rewriter, fusion->callee())) return obstacle;
  if (NeedsMixedWidths(fusion)) {
    return Sentence("$0 and its body differ in the width of a float.", fusion);
  }
  if (const Op op = FindMixedWidths(fusion->callee())) {
    return Sentence("$0 in $1 mixes float widths, which only a fusion may do.", op, fusion);
  }
  for (int64_t i = 0; i < fusion->operand_count(); ++i) {
    const Op parameter = fusion->callee()->parameter(i);
    if (parameter->shape().is_dynamic() && !fusion->operand(i)->shape().is_dynamic()) {
      return Sentence("$0 takes $1 as dynamic, though it is static.", fusion, fusion->operand(i));
    }
  }
  return GrowthObstacle(rewriter.module(), fusion->callee()->callers().size() > 1
                                               ? fusion->callee()->instruction_count()
                                               : 0);
}

void Defuse(Edit& edit, Op fusion) {
  const HloComputation* body = fusion->callee();
  Instructions arguments;
  for (int64_t i = 0; i < fusion->operand_count(); ++i) {
    arguments.push_back(
        InLayoutOf(edit.builder(), fusion->operand(i), body->parameter(i)->shape()));
  }
  CopyMap copies;
  const Op result = edit.Inline(body, arguments, fusion, &copies);
  // The rest come after these anyway.
  const auto is_parameter = [](Op op) { return op->opcode() == Opcode::kParameter; };
  for (const Op op : body->instructions()) {
    if (is_parameter(op) || !absl::c_all_of(op->operands(), is_parameter)) continue;
    for (const Op each : fusion->control_predecessors()) edit.AddControlEdge(each, copies.at(op));
  }
  if (!fusion->annotations().backend_config.empty()) {
    edit.Remark(Sentence("The backend config of $0 is dropped.", fusion));
  }
  if (!fusion->attributes<FusionAttributes>().aliasing.empty()) {
    edit.Remark(Sentence("The output aliasing of $0 is dropped.", fusion));
  }
  TakeOver(edit, fusion, result);
  ForwardElements(edit, result);
}

}  // namespace

absl::Status DefuseAll(Rewriter& rewriter) {
  for (const Op fusion : AllOf(rewriter, Opcode::kFusion)) {
    if (fusion->is_removed()) continue;
    if (Obstacle obstacle = DefuseObstacle(rewriter, fusion)) {
      rewriter.Decline(kDefuse, fusion, *std::move(obstacle));
      continue;
    }
    const HloComputation* body = fusion->callee();
    HLOSCOPE_RETURN_IF_ERROR(rewriter.Apply(
        kDefuse, fusion,
        Sentence(
            "$0 is opened up: the $1 of $2 will stand in its place, each storing its own result.",
            fusion, Count(body->instruction_count() - body->parameter_count(), "instruction"),
            body),
        [&](Edit& edit) { Defuse(edit, fusion); }));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
