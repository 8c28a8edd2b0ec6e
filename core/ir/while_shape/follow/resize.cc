#include "core/ir/while_shape/resize.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/while_shape/follow/resized_op.h"
#include "core/ir/while_shape/follow/size_planner.h"
#include "core/ir/while_shape/planner.h"
#include "core/ir/while_shape/shape_parts.h"

namespace hloscope {
namespace {

absl::StatusOr<Shape> ArrayOf(const HloModule& module, const DimensionId& id) {
  const Op op = module.Find(id.instruction);
  if (op == nullptr) return Invalid("the module has no such instruction");
  if (!op->shape().HasSubshape(id.index)) {
    return Invalid("%s has no element %s: it is %s", op->Ref(), Braced(id.index),
                   Brief(op->shape()));
  }
  const Shape& array = op->shape().Subshape(id.index);
  const std::string name = while_shape::NamePart(op, id.index);
  if (array.is_tuple()) return Invalid("%s is a tuple, so it takes the index of an element", name);
  if (id.dimension < 0 || id.dimension >= array.rank()) {
    return Invalid("%s is %s, which has no dimension %d", name, Brief(array), id.dimension);
  }
  if (array.dimension(id.dimension) == Shape::kUnbounded) {
    return Invalid("dimension %d of %s has no bound, and so no size to change", id.dimension, name);
  }
  return array;
}

absl::Status CheckSize(int64_t size) {
  if (0 < size && size <= while_shape::kMaxSize) return absl::OkStatus();
  return Invalid("a size must be from 1 to 2^48, and is %d", size);
}

// `before`, with the sizes of each array of `after` that has the same place and rank.
absl::StatusOr<Shape> WithSizesOf(const Shape& before, const Shape& after) {
  Shape sized = before;
  absl::Status status;
  before.ForEachLeaf([&](const ShapeIndex& index, Shape array) {
    if (!after.HasSubshape(index) || after.Subshape(index).rank() != array.rank() ||
        after.Subshape(index).IsUnbounded() || array.IsUnbounded()) {
      return;
    }
    for (int64_t d = 0; d < array.rank(); ++d) {
      const int64_t size = after.Subshape(index).dimension(d);
      if (size == array.dimension(d)) continue;
      status.Update(CheckSize(size));
      array = while_shape::WithSize(array, d, size);
      sized = sized.WithSubshape(index, array);
    }
  });
  HLOSCOPE_RETURN_IF_ERROR(status);
  return sized;
}

// Adds `more`, which was planned on the module as `plan` and its `rewrite` leave it. Steps name the
// instructions of the first module, so one at a new instruction stands at its original.
void Append(WhileShapePlan more, const Rewrite& rewrite, const HloModule& module,
            WhileShapePlan& plan) {
  absl::flat_hash_map<InstructionId, InstructionId> originals;
  for (const auto& [original, copy] : rewrite.copies) {
    const InstructionId first = originals.contains(original) ? originals[original] : original;
    originals[copy] = first;
  }
  const auto restore = [&](InstructionId& id) {
    if (originals.contains(id)) id = originals[id];
    return module.Find(id) != nullptr;
  };
  for (PlanStep& step : more.steps) {
    for (InstructionId& caller : step.callers) restore(caller);
    if (step.via && !restore(*step.via)) step.via.reset();
    if (!restore(step.instruction)) {
      step.instruction = plan.request.loop;
      step.callers.clear();
      if (step.kind != PlanStep::Kind::kBlocked) continue;
    }
    plan.steps.push_back(std::move(step));
  }
  PlannedEdits edits = *plan.edits;
  edits.next = more.edits;
  plan.edits = std::make_shared<const PlannedEdits>(std::move(edits));
}

}  // namespace

absl::StatusOr<WhileShapePlan> while_shape::PlanFollowing(const HloModule& module,
                                                          const WhileShapeRequest& request,
                                                          const ShapeTransformer& transformer,
                                                          const Cancellation& cancellation) {
  const Shape& before = module.Find(request.loop)->shape().Subshape(request.index);
  WhileShapeRequest sizes = request;
  HLOSCOPE_ASSIGN_OR_RETURN(sizes.shape, WithSizesOf(before, request.shape));
  if (sizes.shape == before) return Planner(module, request, transformer, cancellation).Plan();
  HLOSCOPE_ASSIGN_OR_RETURN(WhileShapePlan plan, PlanSizes(module, sizes, {}, cancellation));
  WhileShapeRequest whole = plan.request;
  HLOSCOPE_ASSIGN_OR_RETURN(whole.shape, WithSizesOf(request.shape, plan.request.shape));
  if (sizes.shape != request.shape && !plan.blocked()) {
    const std::unique_ptr<HloModule> resized = module.Clone();
    HLOSCOPE_ASSIGN_OR_RETURN(const RewriteLog log, ApplyWhileShapePlan(plan, *resized));
    // Other slots have followed, and keep their new sizes.
    WhileShapeRequest rest = request;
    rest.shape = resized->Find(request.loop)->shape().Subshape(request.index);
    HLOSCOPE_ASSIGN_OR_RETURN(const Shape wanted, WithSizesOf(request.shape, rest.shape));
    for (const ShapeIndex& part : ChangedParts(sizes.shape, request.shape)) {
      rest.shape = rest.shape.WithSubshape(part, wanted.Subshape(part));
    }
    HLOSCOPE_ASSIGN_OR_RETURN(WhileShapePlan more,
                              Planner(*resized, rest, transformer, cancellation).Plan());
    Append(std::move(more), log.rewrites.front(), module, plan);
  }
  plan.request = whole;
  return plan;
}

absl::StatusOr<WhileShapePlan> PlanResize(const HloModule& module, const ResizeRequest& request,
                                          const Cancellation& cancellation) {
  const DimensionId& target = request.target;
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape array, ArrayOf(module, target));
  HLOSCOPE_RETURN_IF_ERROR(CheckSize(request.size));
  return while_shape::PlanSizes(
      module,
      {target.instruction, target.index,
       while_shape::WithSize(array, target.dimension, request.size), request.adapt},
      request.callers, cancellation);
}

absl::StatusOr<std::vector<TiedDimension>> TiedDimensions(const HloModule& module,
                                                          const DimensionId& target,
                                                          const std::vector<InstructionId>& callers,
                                                          const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape array, ArrayOf(module, target));
  const Op start = module.Find(target.instruction);
  while_shape::SizeSolver solver(start, callers, cancellation);
  // Twice the size divides wherever the old one did.
  const int64_t size =
      2 * std::clamp<int64_t>(array.dimension(target.dimension), 1, while_shape::kMaxSize);
  const while_shape::SizeChange request{
      {&solver.frames().home(), {start, target.index}, static_cast<int32_t>(target.dimension)},
      size};
  HLOSCOPE_RETURN_IF_ERROR(solver.Solve({request}));
  std::vector<TiedDimension> tied;
  absl::flat_hash_set<std::pair<ValuePart, int32_t>> seen;
  for (const int32_t number : solver.order()) {
    const while_shape::SizeChange& change = solver.changes()[number];
    const while_shape::Axis& axis = change.axis;
    if (!seen.emplace(axis.array, axis.dimension).second) continue;
    tied.push_back({{axis.array.instruction->id(), axis.array.index, axis.dimension},
                    change.size == size && axis.old_size() == request.axis.old_size()});
  }
  return tied;
}

}  // namespace hloscope
