#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/analysis/loops/plan_progress.h"
#include "ui/widgets/code_view.h"

namespace hloscope {

// A line of a computation's text. It is printed only when it is in sight.
struct InstructionLine {
  std::string Text() const;

  Op anchor = nullptr;   // The instruction that it belongs to, in the stage that is shown.
  Op printed = nullptr;  // That, or one of a plan's result.
  CodeLine::Kind kind = CodeLine::Kind::kPlain;
  bool is_own = true;          // Whether it is the line of `anchor` as that now stands.
  std::optional<Shape> shape;  // In place of that of `printed`.
};

// A line for each instruction; but for one that a plan has changed, its old line, what was added
// for it, and its new line.
std::vector<InstructionLine> InstructionLines(const HloComputation& computation,
                                              const PlanProgress& progress);

}  // namespace hloscope
