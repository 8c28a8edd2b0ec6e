#include "ui/panels/shapes/instruction_lines.h"

#include "core/io/text/printer.h"

namespace hloscope {
namespace {

bool ReadsAlike(const HloInstruction& a, const HloInstruction& b) {
  return a.shape() == b.shape() &&
         PrintInstruction(a, PrintOptions::Brief()) == PrintInstruction(b, PrintOptions::Brief());
}

}  // namespace

std::string InstructionLine::Text() const {
  std::string text = PrintInstruction(*printed, PrintOptions::Brief());
  if (!shape) return text;
  const std::string old_shape = printed->shape().ToString();
  const size_t at = text.find(old_shape);
  return at == std::string::npos ? text : text.replace(at, old_shape.size(), shape->ToString());
}

std::vector<InstructionLine> InstructionLines(const HloComputation& computation,
                                              const PlanProgress& progress) {
  using enum CodeLine::Kind;
  std::vector<InstructionLine> lines;
  for (const Op op : computation.instructions()) {
    const auto found = progress.find(op->id());
    if (found == progress.end()) {
      lines.push_back({op, op});
      continue;
    }
    const auto& [shape, result, added, added_after, operands] = found->second;
    const bool changes = result != nullptr ? !ReadsAlike(*op, *result) : shape != op->shape();
    if (changes) lines.push_back({op, op, kRemoved, false});
    for (const Op each : added) lines.push_back({op, each, kAdded, false});
    if (!changes) {
      lines.push_back({op, op});
    } else if (result != nullptr) {
      lines.push_back({op, result, kAdded});
    } else {
      lines.push_back({op, op, kAdded, true, shape});
    }
    for (const Op each : added_after) lines.push_back({op, each, kAdded, false});
  }
  return lines;
}

}  // namespace hloscope
