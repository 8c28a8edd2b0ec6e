#include "core/analysis/extraction.h"

#include <algorithm>
#include <deque>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include "core/analysis/instruction_copier.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {
namespace {

bool IsConstantLike(Op op) {
  return PastBroadcast(op)->literal() != nullptr || PastBroadcast(op)->opcode() == Opcode::kIota;
}

// The second half of a start and done pair is not valid without the first.
bool NeedsItsStart(Op instruction) {
  const absl::string_view spelling = instruction->opcode_spelling();
  return absl::EndsWith(spelling, "-done") || instruction->opcode() == Opcode::kAsyncUpdate;
}

bool IsAwaited(Op op) { return op->SoleUser() != nullptr && NeedsItsStart(op->SoleUser()); }

struct Region {
  Instructions inputs;  // By id.
  absl::flat_hash_set<Op> inside;
};

// Walks from `output` towards its operands: through starts, constants and their broadcasts, and
// `depth` steps further. It always stops at a parameter.
Region RegionOf(Op output, int64_t depth) {
  // Free steps go to the front, so each instruction is first met at its least distance.
  std::deque<std::pair<Op, int64_t>> pending = {{output, 0}};
  absl::flat_hash_set<Op> seen;
  Region region;
  while (!pending.empty()) {
    const auto [next, distance] = pending.front();
    pending.pop_front();
    if (!seen.insert(next).second) continue;
    const bool is_free = next == output || IsAwaited(next) || IsConstantLike(next);
    if (next->opcode() == Opcode::kParameter || (!is_free && distance >= depth)) {
      region.inputs.push_back(next);
      continue;
    }
    region.inside.insert(next);
    if (is_free) {
      for (const Op operand : next->operands()) pending.emplace_front(operand, distance);
    } else {
      for (const Op operand : next->operands()) pending.emplace_back(operand, distance + 1);
    }
  }
  std::ranges::sort(region.inputs, {}, &HloInstruction::id);
  return region;
}

}  // namespace

std::unique_ptr<HloModule> ExtractInstruction(Op instruction, int64_t depth) {
  // Half of an asynchronous op is no valid module, so a start is followed to its done, and a done
  // brings its start.
  Op output = instruction;
  while (IsAwaited(output)) output = output->SoleUser();
  const auto [inputs, inside] = RegionOf(output, depth);

  const HloComputation* source = output->parent();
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
  for (const Op each : source->instructions()) {
    if (inside.contains(each)) copier.Copy(each, entry);
  }

  module->SetRoot(copier.CopyOf(output));
  module->SetEntry(entry);
  module->RestoreOrder();
  return module;
}

}  // namespace hloscope
