#include <absl/strings/numbers.h>

#include "core/base/status_macros.h"
#include "core/ir/devices/mesh.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/verifier/rules.h"

namespace hloscope::verifier {

absl::Status CheckComposite(const HloInstruction& call) {
  if (!call.attributes<CallAttributes>().is_composite) return absl::OkStatus();
  bool has_name = false;
  for (const auto& [key, value] : call.annotations().frontend_attributes) {
    has_name |= key == "composite.name" && !value.empty();
    if (key == "composite.attributes" && value.empty()) {
      return Invalid("has an empty composite.attributes, where none is written \"{}\"");
    }
    if (int64_t version = 0;
        key == "composite.version" && (!absl::SimpleAtoi(value, &version) || version < 0)) {
      return Invalid("has a composite.version that is not a number from 0 up");
    }
  }
  return has_name ? absl::OkStatus()
                  : Invalid("is a composite, which needs the frontend attribute composite.name");
}

absl::Status CheckSameThread(const HloInstruction& caller) {
  const std::string& thread = caller.parent()->execution_thread();
  for (const HloComputation* callee : caller.callees()) {
    if (callee->execution_thread() == thread) continue;
    return Invalid("is on the thread \"%s\", but calls %s, which is on \"%s\"", thread,
                   callee->name(), callee->execution_thread());
  }
  return absl::OkStatus();
}

void CheckFusionBody(const HloInstruction& fusion, ProblemList& problems) {
  // A body that is shared is reported as that.
  if (fusion.callees().empty() || fusion.callee()->callers().size() > 1) return;
  const HloInstruction* root = fusion.callee()->root();
  for (const HloInstruction* each : fusion.callee()->instructions()) {
    if (each->uses().empty() == (each == root)) continue;
    if (each == root) {
      problems.Check(
          *each, Invalid("is the root of the fusion %s, and so may have no users", fusion.Ref()));
    } else if (!each->HasOwnSideEffect()) {
      problems.Check(*each, Invalid("has no users, which all but the root of the fusion %s need",
                                    fusion.Ref()));
    }
  }
}

absl::Status CheckAliasing(const HloInstruction& instruction,
                           absl::Span<const OutputOperandAlias> aliases) {
  for (const OutputOperandAlias& alias : aliases) {
    if (alias.operand < 0 || alias.operand >= instruction.operand_count() ||
        !instruction.operand(alias.operand)->shape().HasSubshape(alias.operand_index) ||
        !instruction.shape().HasSubshape(alias.output_index)) {
      return Invalid("aliases output %s to %s of operand %d, and one of the two does not exist",
                     Braced(alias.output_index), Braced(alias.operand_index), alias.operand);
    }
    const HloInstruction& operand = *instruction.operand(alias.operand);
    const Shape& input = operand.shape().Subshape(alias.operand_index);
    const Shape& output = instruction.shape().Subshape(alias.output_index);
    // Pinning an array in a buffer, or taking it out, aliases the two.
    if (ShapesAgree(input, output) || instruction.IsCustomCall("Pin") ||
        instruction.IsCustomCall("Unpin") ||
        FindValue(instruction.annotations().frontend_attributes,
                  "xla_skip_custom_call_alias_shape_check")) {
      continue;
    }
    return Invalid("aliases values of different %s\n%s",
                   input.ByteSize() != output.ByteSize() ? "sizes" : "shapes",
                   Disagreement("the output", output, operand.Ref(), input));
  }
  return absl::OkStatus();
}

}  // namespace hloscope::verifier
