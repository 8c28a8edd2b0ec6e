#include <set>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/verifier/problem_list.h"

namespace hloscope::verifier {
namespace {

absl::Status CheckBoundary(const Shape& shape, const ShapeLayout& boundary) {
  if (!ShapesAgree(shape, boundary.shape())) {
    return Invalid("disagrees with the entry_computation_layout\n%s",
                   Disagreement("the instruction", shape, "the layout's shape", boundary.shape()));
  }
  // A fault in the instruction's own shape is reported once, there.
  if (shape == boundary.shape()) return absl::OkStatus();
  const absl::Status status = CheckWellFormed(boundary.shape());
  return status.ok() ? status
                     : Invalid("%s\nthat is in the entry_computation_layout", status.message());
}

bool HasParameterPart(const HloComputation& entry, int64_t parameter, const ShapeIndex& index) {
  return 0 <= parameter && parameter < entry.parameter_count() &&
         entry.parameter(parameter)->shape().HasSubshape(index);
}

void CheckAliases(const HloModule& module, ProblemList& problems) {
  const HloComputation& entry = *module.entry();
  const HloInstruction& root = *entry.root();
  std::set<ShapeIndex> outputs;
  std::set<std::pair<int64_t, ShapeIndex>> inputs;
  for (const InputOutputAlias& alias : module.header().input_output_aliases) {
    const auto complain = [&](absl::string_view what) {
      problems.Check(root, Invalid("has its output %s aliased to %s of parameter %d, but %s",
                                   Braced(alias.output_index), Braced(alias.parameter_index),
                                   alias.parameter, what));
    };
    if (!root.shape().HasSubshape(alias.output_index) ||
        !HasParameterPart(entry, alias.parameter, alias.parameter_index)) {
      complain("one of the two does not exist");
      continue;
    }
    const Shape& output = root.shape().Subshape(alias.output_index);
    const Shape& input = entry.parameter(alias.parameter)->shape().Subshape(alias.parameter_index);
    // Memory is reused whatever it held, so only the sizes matter, and sharding changes those.
    const bool is_sharded =
        root.annotations().sharding || entry.parameter(alias.parameter)->annotations().sharding;
    if (!is_sharded && !ShapesAgree(output, input) && output.ByteSize() != input.ByteSize()) {
      complain("their sizes differ\n" + Disagreement("the output", output, "the input", input));
    } else if (!outputs.insert(alias.output_index).second ||
               !inputs.emplace(alias.parameter, alias.parameter_index).second) {
      complain("one of the two has another alias");
    }
  }
  for (const BufferDonor& donor : module.header().buffer_donors) {
    if (HasParameterPart(entry, donor.parameter, donor.parameter_index)) continue;
    problems.AddForModule(Invalid("buffer_donor names %s of parameter %d, which does not exist",
                                  Braced(donor.parameter_index), donor.parameter));
  }
}

}  // namespace

void CheckHeader(const HloModule& module, ProblemList& problems) {
  const HloComputation& entry = *module.entry();
  const ComputationLayout& layout = module.header().entry_layout;
  if (layout.parameters.size() != entry.parameter_count()) {
    problems.AddForModule(Invalid("the entry_computation_layout has %s, but %s has %d",
                                  Count(std::ssize(layout.parameters), "parameter"), entry.name(),
                                  entry.parameter_count()));
  } else {
    for (int64_t i = 0; i < entry.parameter_count(); ++i) {
      const HloInstruction& parameter = *entry.parameter(i);
      problems.Check(parameter, CheckBoundary(parameter.shape(), layout.parameters[i]));
    }
  }
  problems.Check(*entry.root(), CheckBoundary(entry.root()->shape(), layout.result));
  CheckAliases(module, problems);
}

}  // namespace hloscope::verifier
