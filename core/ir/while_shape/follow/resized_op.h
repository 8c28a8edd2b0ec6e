#pragma once

// Whether one op can take the sizes that the solver gave it, and with which attributes. Private to
// this folder.

#include <optional>
#include <string>

#include <absl/strings/string_view.h>

#include "core/ir/while_shape/follow/size_solver.h"

namespace hloscope::while_shape {

struct ResizedOp {
  bool is_blocked() const { return !rule.empty(); }

  std::optional<Attributes> attributes;       // If they change.
  std::optional<std::string> backend_config;  // Likewise.
  std::string guess;                          // A sentence, if it took one.
  // As in RuleOutcome.
  Dims broadcasts_along;
  bool reads_first_element = false;
  // Of a blocker.
  absl::string_view rule;
  std::string reason;
  bool adaptable = false;
};

// The frames must have their new shapes. With `adapt`, a table of constants is cut or padded.
ResizedOp ResizeOp(SizeSolver& solver, SizeFrame& frame, Op op, bool adapt);

// The shape that `user` needs an operand in. That of a shared filler may differ from use to use.
Shape OperandShape(SizeSolver& solver, SizeFrame& frame, Op user, int32_t operand);

}  // namespace hloscope::while_shape
