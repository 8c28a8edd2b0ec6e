#include "core/analysis/loops/plan_effect.h"

#include <absl/strings/str_format.h>

#include "core/analysis/cost.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

double StateBytes(const HloModule& module, InstructionId asked) {
  const auto bytes_of = [](Op op) {
    return op->opcode() == Opcode::kWhile ? static_cast<double>(op->shape().ByteSize()) : 0;
  };
  if (const Op op = module.Find(asked); op != nullptr && op->opcode() == Opcode::kWhile) {
    return bytes_of(op);
  }
  double bytes = 0;
  for (const Op op : module.instructions()) bytes += bytes_of(op);
  return bytes;
}

std::string DescribeFigure(const PlanEffect::Figure& figure, std::string (*in_words)(double)) {
  const auto [before, after] = figure;
  if (before == after) return in_words(before) + ", as before";
  return absl::StrFormat("%s → %s%s", in_words(before), in_words(after),
                         before > 0 ? absl::StrFormat(" (×%.2f)", after / before) : "");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> PlanEffect::Describe() const {
  std::vector<std::pair<std::string, std::string>> lines = {
      {"flops", DescribeFigure(flops, HumanNumber)}, {"bytes", DescribeFigure(bytes, HumanBytes)}};
  if (state_bytes.before > 0 || state_bytes.after > 0) {
    lines.emplace_back("state", DescribeFigure(state_bytes, HumanBytes));
  }
  return lines;
}

PlanEffect EffectOf(const WhileShapePlan& plan, const HloModule& before, const HloModule& after) {
  const Cost old_cost = CostAnalysis(before).Of(*before.entry());
  const Cost cost = CostAnalysis(after).Of(*after.entry());
  return {{old_cost.flops, cost.flops},
          {old_cost.bytes, cost.bytes},
          {StateBytes(before, plan.request.loop), StateBytes(after, plan.request.loop)}};
}

}  // namespace hloscope
