#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/plan_output.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/while_shape/resize.h"

namespace hloscope {
namespace {

class ResizeCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        program.add_subcommand("resize", "Change one dimension, and everything that is tied to it");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("--instruction", name_, "What has the dimension, such as an entry parameter")
        ->required();
    app->add_option("--index", index_, "The element, as 1 or 1,0, if it gives a tuple");
    app->add_option("--dimension", dimension_, "The dimension's number, from 0")->required();
    CLI::Option* size = app->add_option(
        "--size", size_, "Its new size; leave it out to list the dimensions that are tied to it");
    app->add_flag("--adapt", adapt_, "Cut a table of constants, or pad it with zeros")->needs(size);
    output_.Declare(*app);
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::optional<ModuleFile> file = console.ReadVerified(path_);
    if (!file) return ExitCode::kTrouble;
    const HloModule& module = *file->module;
    HLOSCOPE_ASSIGN_OR_RETURN(const Op instruction, InstructionNamed(module, name_));
    HLOSCOPE_ASSIGN_OR_RETURN(const ShapeIndex index, ParseIndexFlag(index_));
    const DimensionId target = {instruction->id(), index, dimension_};
    if (!size_ && output_.writes_module()) return Invalid("-o needs --size");
    if (!size_) return ListTied(module, target, console);
    HLOSCOPE_ASSIGN_OR_RETURN(const WhileShapePlan plan,
                              PlanResize(module, {target, *size_, adapt_}));
    return output_.Report(plan, FollowTransformer(), module, path_, console);
  }

 private:
  static absl::StatusOr<ExitCode> ListTied(const HloModule& module, const DimensionId& target,
                                           Console& console) {
    HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<TiedDimension> tied,
                              TiedDimensions(module, target));
    Json list = Json::array();
    for (const auto& [id, is_equal] : tied) {
      const HloInstruction& op = *module.Find(id.instruction);
      if (console.wants_json()) {
        list.push_back({{"instruction", op.name()},
                        {"computation", op.parent()->name()},
                        {"index", id.index},
                        {"dimension", id.dimension},
                        {"equal", is_equal}});
      } else {
        console.out() << absl::StrFormat("%s: %s%s  dimension %d of %s%s\n", op.parent()->name(),
                                         op.Ref(), id.index.empty() ? "" : " " + Braced(id.index),
                                         id.dimension, Brief(op.shape().Subshape(id.index)),
                                         is_equal ? "" : ", which depends on it");
      }
    }
    if (console.wants_json()) {
      console.PrintJson({{"tied", std::move(list)}});
    } else {
      console.out() << Count(std::ssize(tied), "dimension") << " in all.\n";
    }
    return ExitCode::kYes;
  }

  std::string path_;
  std::string name_;
  std::string index_;
  int64_t dimension_ = 0;
  std::optional<int64_t> size_;
  bool adapt_ = false;
  PlanOutput output_;
};

}  // namespace

std::unique_ptr<Command> MakeResizeCommand() { return std::make_unique<ResizeCommand>(); }

}  // namespace hloscope
