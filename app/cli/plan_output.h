#pragma once

// What the while-shape and resize commands share.

#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "app/cli/command.h"
#include "core/ir/while_shape/while_shape.h"

namespace hloscope {

absl::StatusOr<const HloInstruction*> InstructionNamed(const HloModule& module,
                                                       absl::string_view name);
absl::StatusOr<ShapeIndex> ParseIndexFlag(absl::string_view text);

class PlanOutput {
 public:
  // Adds --all-steps and -o.
  void Declare(CLI::App& app);
  bool writes_module() const { return !output_.empty(); }
  // Where words go: standard output, unless the module does.
  std::ostream& Text(Console& console) const;
  // Tells of the plan's steps and effect, and unless it is blocked writes the changed module.
  absl::StatusOr<ExitCode> Report(const WhileShapePlan& plan, const ShapeTransformer& transformer,
                                  const HloModule& module, const std::string& input,
                                  Console& console) const;

 private:
  bool all_steps_ = false;
  std::string output_;
};

}  // namespace hloscope
