#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "app/cli/command.h"
#include "app/cli/plan_output.h"
#include "core/base/status_macros.h"
#include "core/io/text/parser.h"
#include "core/ir/while_shape/least_invasive.h"

namespace hloscope {
namespace {

class WhileShapeCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand(
        "while-shape", "Change the shape of a slot of a loop's state, and list what follows");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("--while", loop_name_, "The name of the loop")->required();
    app->add_option("--index", indices_, "The slot, as 1 or 1,0; leave it out for the whole state")
        ->allow_extra_args(false);
    app->add_option("--shape", shapes_,
                    "Its new shape, as bf16[8] or f32[4,8]{0,1}; repeat both for more slots")
        ->allow_extra_args(false)
        ->required();
    app->add_option("--transformer", transformer_, "What the change may pass through")
        ->check(CLI::IsMember({"default", "infer", "follow", "auto"}))
        ->capture_default_str();
    app->add_flag("--adapt", adapt_, "Get past blockers with a convert, copy or reshape");
    output_.Declare(*app);
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::optional<ModuleFile> file = console.ReadVerified(path_);
    if (!file) return ExitCode::kTrouble;
    HLOSCOPE_ASSIGN_OR_RETURN(const ChosenPlan chosen, Plan(*file->module));
    if (transformer_ == "auto" && !console.wants_json()) {
      output_.Text(console) << "With --transformer " << NameOf(*chosen.transformer)
                            << (chosen.plan.request.adapt ? " --adapt:\n" : ":\n");
    }
    return output_.Report(chosen.plan, *chosen.transformer, *file->module, path_, console);
  }

 private:
  absl::StatusOr<std::vector<SlotShape>> Slots() const {
    if (indices_.size() != shapes_.size() && !(indices_.empty() && shapes_.size() == 1)) {
      return Invalid("give one --shape for each --index");
    }
    std::vector<SlotShape> slots;
    for (size_t i = 0; i < shapes_.size(); ++i) {
      HLOSCOPE_ASSIGN_OR_RETURN(const ShapeIndex index,
                                ParseIndexFlag(indices_.empty() ? "" : indices_[i]));
      const absl::StatusOr<Shape> shape = ParseShape(shapes_[i]);
      if (!shape.ok()) return Invalid("--shape '%s': %s", shapes_[i], shape.status().message());
      slots.push_back({index, *shape});
    }
    return slots;
  }

  absl::StatusOr<ChosenPlan> Plan(const HloModule& module) const {
    HLOSCOPE_ASSIGN_OR_RETURN(const Op loop, InstructionNamed(module, loop_name_));
    HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<SlotShape> slots, Slots());
    HLOSCOPE_ASSIGN_OR_RETURN(WhileShapeRequest request, RequestForSlots(*loop, slots));
    request.adapt = adapt_;
    return PlanWithAnyTransformer(module, request, FindTransformer(transformer_));
  }

  std::string path_;
  std::string loop_name_;
  std::vector<std::string> indices_;
  std::vector<std::string> shapes_;
  std::string transformer_ = "default";
  bool adapt_ = false;
  PlanOutput output_;
};

}  // namespace

std::unique_ptr<Command> MakeWhileShapeCommand() { return std::make_unique<WhileShapeCommand>(); }

}  // namespace hloscope
