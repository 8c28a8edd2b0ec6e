#include "core/analysis/extraction.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include "core/analysis/instruction_copier.h"

namespace hloscope {
namespace {

bool IsConstantLike(Op instruction) {
  if (instruction->opcode() == Opcode::kBroadcast && instruction->operand_count() == 1) {
    instruction = instruction->operand(0);
  }
  return instruction->literal() != nullptr || instruction->opcode() == Opcode::kIota;
}

// The second half of a start and done pair is not valid without the first.
bool NeedsItsStart(Op instruction) {
  const absl::string_view spelling = instruction->opcode_spelling();
  return absl::EndsWith(spelling, "-done") || instruction->opcode() == Opcode::kAsyncUpdate;
}

absl::flat_hash_set<Op> Between(InstructionSpan inputs, InstructionSpan outputs) {
  const absl::flat_hash_set<Op> boundary(inputs.begin(), inputs.end());
  absl::flat_hash_set<Op> inside;
  for (Instructions pending(outputs.begin(), outputs.end()); !pending.empty();) {
    const Op next = pending.back();
    pending.pop_back();
    if (boundary.contains(next) || !inside.insert(next).second) continue;
    absl::c_copy(next->operands(), std::back_inserter(pending));
  }
  return inside;
}

}  // namespace

Instructions RegionInputs(InstructionSpan outputs, int64_t depth,
                          absl::FunctionRef<bool(Op)> is_inside) {
  // Free steps go to the front, so each instruction is first met at its least distance.
  std::deque<std::pair<Op, int64_t>> pending;
  for (const Op output : outputs) pending.emplace_back(output, 0);
  absl::flat_hash_set<Op> seen;
  Instructions inputs;
  while (!pending.empty()) {
    const auto [next, distance] = pending.front();
    pending.pop_front();
    if (!seen.insert(next).second) continue;
    const bool is_free = is_inside(next) || IsConstantLike(next);
    if (next->opcode() == Opcode::kParameter || (!is_free && distance >= depth)) {
      inputs.push_back(next);
    } else if (is_free) {
      for (const Op operand : next->operands()) pending.emplace_front(operand, distance);
    } else {
      for (const Op operand : next->operands()) pending.emplace_back(operand, distance + 1);
    }
  }
  std::ranges::sort(inputs, {}, &HloInstruction::id);
  return inputs;
}

std::unique_ptr<HloModule> ExtractRegion(InstructionSpan inputs, InstructionSpan outputs) {
  const HloComputation* source = outputs.front()->parent();
  const ModuleHeader& header = source->parent()->header();
  auto module = std::make_unique<HloModule>("extracted");
  // A fusion may mix float widths, as only a scheduled module's entry may.
  module->mutable_header().is_scheduled = header.is_scheduled || source->IsFusionBody();
  module->mutable_header().replica_count = header.replica_count;
  module->mutable_header().num_partitions = header.num_partitions;
  module->mutable_header().frontend_attributes = header.frontend_attributes;
  module->mutable_header().stack_frames = header.stack_frames;

  const HloComputation* entry = module->AddComputation(source->name());
  InstructionCopier copier(*module);
  for (const Op input : inputs) {
    InstructionSpec parameter{.name = input->name(),
                              .opcode = Opcode::kParameter,
                              .shape = input->shape(),
                              .attributes = ParameterAttributes{entry->parameter_count()}};
    copier.Substitute(input, module->AddInstruction(entry, std::move(parameter)));
  }
  const absl::flat_hash_set<Op> inside = Between(inputs, outputs);
  for (const Op instruction : source->instructions()) {
    if (inside.contains(instruction)) copier.Copy(instruction, entry);
  }

  if (outputs.size() == 1) {
    module->SetRoot(copier.CopyOf(outputs.front()));
  } else {
    InstructionSpec tuple{.name = module->UniqueName("outputs"), .opcode = Opcode::kTuple};
    std::vector<Shape> shapes;
    for (const Op output : outputs) {
      tuple.operands.push_back(copier.CopyOf(output));
      shapes.push_back(output->shape());
    }
    tuple.shape = Shape::Tuple(std::move(shapes));
    module->SetRoot(module->AddInstruction(entry, std::move(tuple)));
  }
  module->SetEntry(entry);
  module->RestoreOrder();
  return module;
}

std::unique_ptr<HloModule> ExtractInstruction(Op instruction, int64_t depth) {
  // Half of an asynchronous op is no valid module, so a start is followed to its done, and a done
  // brings its start.
  Op output = instruction;
  while (output->SoleUser() != nullptr && NeedsItsStart(output->SoleUser())) {
    output = output->SoleUser();
  }
  const Instructions inputs = RegionInputs({output}, depth, [&](Op each) {
    return each == output || (each->SoleUser() != nullptr && NeedsItsStart(each->SoleUser()));
  });
  return ExtractRegion(inputs, {output});
}

}  // namespace hloscope
