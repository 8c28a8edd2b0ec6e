#pragma once

#include <optional>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/ir/instruction.h"

namespace hloscope {

// An operation, real or imagined, by shapes alone.
struct OpShapes {
  // The instruction as it stands, with its shape as `declared`.
  static OpShapes Of(const HloInstruction& instruction, bool allow_mixed_float_widths = false);
  static OpShapes Of(const InstructionSpec& spec);

  Opcode opcode = Opcode::kUnknown;
  std::vector<Shape> operands;
  Attributes attributes;
  std::vector<ProgramShape> callees;
  // The result as written. It supplies what the operands leave open, and only that: the type of a
  // convert or a dot, the dimensions of a reshape or a broadcast, all of a custom-call's result.
  std::optional<Shape> declared;
  // For messages: "%h". Where there are none, a message says "operand 0".
  InstructionSpan operand_instructions;
  // As in fusions and scheduled modules.
  bool allow_mixed_float_widths = false;
};

// The shape of the result, or an error that names the rule and the values that disagree. The first
// line of the message continues "dot %logits ", and any further lines are notes.
//
// Ops that pass values on whole (tuple, get-tuple-element, while, call, copy...) keep their
// layouts, and elementwise ops keep an operand's. Any other result has none.
absl::StatusOr<Shape> InferShape(const OpShapes& op);

}  // namespace hloscope
