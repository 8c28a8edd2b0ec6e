#include "core/ir/while_shape/frames.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/ir/inference/shape_agreement.h"
#include "core/ir/inference/shape_inference.h"
#include "core/ir/while_shape/shape_parts.h"

namespace hloscope::while_shape {

Shape FrameBase::ShapeOf(Op instruction) const {
  const auto found = shapes.find(instruction);
  return found == shapes.end() ? instruction->shape() : found->second;
}

Op FrameBase::ChangedOperand(Op user) const {
  for (const Op operand : user->operands()) {
    if (shapes.contains(operand)) return operand;
  }
  return nullptr;
}

PlanStep FrameBase::Step(PlanStep::Kind kind, Op instruction, const Shape& before,
                         const Shape& after, std::string reason) const {
  const std::vector<ShapeIndex> parts = ChangedParts(before, after);
  PlanStep step{.kind = kind,
                .instruction = instruction->id(),
                .callers = callers,
                .index = parts.empty() ? ShapeIndex() : parts[0],
                .old_shape = before,
                .new_shape = after,
                .reason = std::move(reason)};
  if (const Op changed = ChangedOperand(instruction)) step.via = changed->id();
  return step;
}

void NoteEntryLayout(const FrameBase& top, std::vector<PlanStep>& steps) {
  if (!top.computation->is_entry()) return;
  const auto note = [&](Op instruction, const std::string& what) {
    if (!top.shapes.contains(instruction)) return;
    steps.push_back(top.Step(
        PlanStep::Kind::kEntryLayout, instruction, instruction->shape(), top.ShapeOf(instruction),
        absl::StrFormat("%s is %s of the module, so the entry layout changes with it.",
                        instruction->Ref(), what)));
  };
  for (const Op parameter : top.computation->parameters()) {
    note(parameter, absl::StrCat("parameter ", parameter->parameter_number()));
  }
  note(top.computation->root(), "the result");
}

bool IsSound(Op instruction) {
  const auto inferred = InferShape(OpShapes::Of(*instruction, /*allow_mixed_float_widths=*/true));
  return inferred.ok() && ShapesAgree(*inferred, instruction->shape(), true);
}

std::string NamePart(Op instruction, DimSpan index) {
  if (index.empty()) return instruction->Ref();
  return absl::StrCat("element ", absl::StrJoin(index, ","), " of ", instruction->Ref());
}

std::string WhyUnsound(Op instruction) {
  return absl::StrCat(
      instruction->Ref(),
      " does not verify as it stands, so nothing can be said of it after a change.");
}

std::string Objection(Op instruction, const absl::Status& error) {
  return absl::StrCat("With the new shape, ", instruction->opcode_spelling(), " ",
                      instruction->Ref(), " ", absl::StrReplaceAll(error.message(), {{"\n", ": "}}),
                      ".");
}

bool IsKernel(const HloInstruction& op) {
  const auto* fusion = op.attributes().get_if<FusionAttributes>();
  return (op.opcode() == Opcode::kCustomCall && !PassesValueOn(op)) ||
         (fusion != nullptr && fusion->kind == FusionKind::kCustom);
}

}  // namespace hloscope::while_shape
