// Replaces each fusion by the instructions in it. Spares one that mixes float widths, which only a
// fusion may do, and one that an asynchronous op wraps.

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_inference.h"
#include "core/passes/guards.h"
#include "core/passes/lowering/editing.h"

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
      return absl::StrFormat("%s is the one op that %s runs asynchronously.", fusion->Ref(),
                             caller->Ref());
    }
  }
  if (Obstacle obstacle = CopyObstacle(rewriter, fusion->callee())) return obstacle;
  if (NeedsMixedWidths(fusion)) {
    return absl::StrFormat("%s and its body differ in the width of a float.", fusion->Ref());
  }
  if (const Op op = FindMixedWidths(fusion->callee())) {
    return absl::StrFormat("%s in %s mixes float widths, which only a fusion may do.", op->Ref(),
                           fusion->Ref());
  }
  for (int64_t i = 0; i < fusion->operand_count(); ++i) {
    const Op parameter = fusion->callee()->parameter(i);
    if (parameter->shape().is_dynamic() && !fusion->operand(i)->shape().is_dynamic()) {
      return absl::StrFormat("%s takes %s as dynamic, though it is static.", fusion->Ref(),
                             fusion->operand(i)->Ref());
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
    edit.Remark(absl::StrFormat("The backend config of %s is dropped.", fusion->Ref()));
  }
  if (!fusion->attributes<FusionAttributes>().aliasing.empty()) {
    edit.Remark(absl::StrFormat("The output aliasing of %s is dropped.", fusion->Ref()));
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
        absl::StrFormat("%s is opened up: the %s of %%%s will stand in its place, each storing its "
                        "own result.",
                        fusion->Ref(),
                        Count(body->instruction_count() - body->parameter_count(), "instruction"),
                        body->name()),
        [&](Edit& edit) { Defuse(edit, fusion); }));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
