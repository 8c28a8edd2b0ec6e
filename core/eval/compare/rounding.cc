#include "core/eval/compare/rounding.h"

#include <algorithm>
#include <cmath>

#include "core/ir/flow/value_flow.h"
#include "core/ir/literal/float_format.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope::eval {
namespace {

bool Rounds(const HloInstruction& instruction) {
  if (instruction.opcode() == Opcode::kConvert) {
    const ElementType from = instruction.operand(0)->shape().element_type();
    return EpsilonOf(from) < EpsilonOf(instruction.shape().element_type());
  }
  if (IsCustomCall(instruction, CustomCall::kLibrary)) return true;
  return CanRound(instruction.opcode());
}

// It looks no further down than such computations go in practice.
double RoundingInside(const HloComputation& function) {
  double coarsest = 0;
  for (const HloInstruction* inner : function.instructions()) {
    if (!inner->callees().empty() || Rounds(*inner)) {
      coarsest = std::max(coarsest, EpsilonOf(inner->shape().element_type()));
    }
  }
  return coarsest;
}

}  // namespace

double EpsilonOf(ElementType type) {
  if (!IsArrayType(type) || !IsFloat(ComponentType(type))) return 0;
  return std::ldexp(1.0, -FormatOf(ComponentType(type)).mantissa_bits);
}

double RoundingOf(const HloInstruction& instruction) {
  const Opcode opcode = instruction.opcode();
  if (!instruction.callees().empty()) {
    const bool combines = Info(opcode).category == OpCategory::kReduction ||
                          opcode == Opcode::kMap || IsCollective(opcode);
    const bool gives_its_result = combines && opcode != Opcode::kSort && opcode != Opcode::kScan;
    return gives_its_result ? RoundingInside(*instruction.callees().back()) : 0;
  }
  double coarsest = 0;
  if (!Rounds(instruction)) return coarsest;
  instruction.shape().ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
    coarsest = std::max(coarsest, EpsilonOf(leaf.element_type()));
  });
  return coarsest;
}

std::vector<double> RoundingOfOutputs(const HloModule& module) {
  std::vector<double> so_far(module.instruction_id_limit());
  const auto at = [&](const HloInstruction* each) -> double& {
    return so_far[ToIndex(each->id())];
  };
  for (const HloComputation* computation : module.PostOrder()) {
    for (const HloInstruction* instruction : computation->instructions()) {
      double& coarsest = at(instruction) = RoundingOf(*instruction);
      for (const HloInstruction* operand : instruction->operands()) {
        coarsest = std::max(coarsest, at(operand));
      }
      for (const HloComputation* callee : instruction->callees()) {
        coarsest = std::max(coarsest, at(callee->root()));
      }
    }
  }
  const HloInstruction* root = module.entry()->root();
  std::vector<double> outputs;
  root->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
    if (leaf.is_array()) outputs.push_back(at(PastTuples(root, index)));
  });
  return outputs;
}

}  // namespace hloscope::eval
