#include "core/passes/peephole.h"

#include <cmath>
#include <ranges>
#include <utility>

namespace hloscope::peephole {

bool Simplifier::IsPlain(Op op) const {
  return rewriter_.IsSound(op) && op->shape().is_array() && IsStatic(op) && !MixesFloatWidths(op);
}

const Literal* Simplifier::Splat(Op op) const {
  if (Is(op, Opcode::kBroadcast)) op = op->operand(0);
  const Literal* literal = Is(op, Opcode::kConstant) ? op->literal() : nullptr;
  return literal != nullptr && literal->IsSplat() ? literal : nullptr;
}

bool Simplifier::IsAll(Op op, double value) const {
  const Literal* splat = Splat(op);
  if (splat == nullptr || IsComplex(splat->element_type())) return false;
  const double each = splat->GetDouble(0);
  return each == value &&
         (!IsFloat(splat->element_type()) || std::signbit(each) == std::signbit(value));
}

bool Simplifier::Apply(const Match& match, Obstacle obstacle, std::string why,
                       absl::FunctionRef<void(Edit&)> change) {
  if (!status_.ok()) return true;
  for (const Op inner : match.through) {
    if (!obstacle) obstacle = BypassObstacle(inner);
  }
  if (obstacle) return Decline(match.rule, match.at, *std::move(obstacle));
  status_ = rewriter_.Apply(match.rule, match.at, std::move(why), change);
  return true;
}

Obstacle Simplifier::ChangeObstacle(const Match& match) const {
  if (!match.at->annotations().backend_config.empty()) {
    return Sentence("$0 has a backend config, which was chosen for it as it is.", match.at);
  }
  for (const Op inner : match.through) {
    if (Obstacle obstacle = layouts_.RebuildObstacle(inner)) return obstacle;
  }
  return layouts_.RebuildObstacle(match.at);
}

bool Simplifier::Forward(const Match& match, Op replacement, std::string why) {
  return Apply(match, layouts_.ReplaceObstacle(match.at, replacement), std::move(why),
               [&](Edit& edit) { edit.Replace(match.at, replacement); });
}

bool Simplifier::Rebuild(const Match& match, std::string why,
                         absl::FunctionRef<Op(HloBuilder&)> build) {
  return Apply(match, ChangeObstacle(match), std::move(why), [&](Edit& edit) {
    const Op built = build(edit.builder());
    if (const auto& marks = match.at->annotations().frontend_attributes; !marks.empty()) {
      Annotations annotations = built->annotations();
      annotations.frontend_attributes = marks;
      edit.SetAnnotations(built, std::move(annotations));
    }
    edit.Replace(match.at, built);
  });
}

bool Simplifier::Reroute(const Match& match, InstructionSpan operands, Attributes attributes,
                         std::string why) {
  return Apply(match, ChangeObstacle(match), std::move(why), [&](Edit& edit) {
    const Instructions old(match.at->operands().begin(), match.at->operands().end());
    edit.SetOperands(match.at, operands);
    edit.SetAttributes(match.at, std::move(attributes));
    for (const Op each : old) edit.RemoveIfDead(each);
  });
}

bool Simplifier::Decline(const Rule& rule, Op at, std::string why) {
  rewriter_.Decline(rule, at, std::move(why));
  return false;
}

Op Fill(HloBuilder& b, Op scalar, const Shape& shape) {
  return shape.is_scalar() ? scalar : b.Broadcast(scalar, shape.dimensions());
}

absl::Status Sweep(Rewriter& rewriter, Revisit revisit, bool (*rules)(Simplifier&, Op)) {
  Simplifier simplifier(rewriter);
  Instructions pending;
  return ForEachInstruction(rewriter, [&](Op instruction) {
    for (pending = {instruction}; !pending.empty();) {
      if (!simplifier.IsPlain(pending.back()) || !rules(simplifier, pending.back())) {
        pending.pop_back();
        continue;
      }
      if (!simplifier.status().ok() || revisit == Revisit::kNo) break;
      for (const InstructionId id : std::views::reverse(rewriter.log().rewrites.back().added)) {
        pending.push_back(rewriter.module().Find(id));
      }
    }
    return simplifier.status();
  });
}

}  // namespace hloscope::peephole
