#include <memory>
#include <optional>
#include <ostream>
#include <string>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/diff_output.h"
#include "app/cli/dump_command.h"
#include "core/base/status_macros.h"
#include "core/timeline/xla/two_compilations.h"

namespace hloscope {
namespace {

class CompareCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand(
        "compare", "Find where two compilations part, and compare their last stages");
    app->add_option("first", folders_[0], "A dump folder")->required();
    app->add_option("second", folders_[1], "Another")->required();
    app->add_option("--module", module_, "Which module of each; by default the largest");
    app->add_flag("--ignore-layouts", options_.ignore_layouts, "Layouts are no difference");
    app->add_flag("--brief", text_.brief, "Only the totals and the patterns, without the text");
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    HLOSCOPE_ASSIGN_OR_RETURN(const DumpModule first_module,
                              console.ModuleOf(folders_[0], module_));
    HLOSCOPE_ASSIGN_OR_RETURN(const DumpModule second_module,
                              console.ModuleOf(folders_[1], module_));
    const Recording first(first_module);
    const Recording second(second_module);
    HLOSCOPE_ASSIGN_OR_RETURN(const auto parting, FindParting(first, second, options_));
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr first_end, first.Load(first.size() - 1));
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr second_end, second.Load(second.size() - 1));
    const FileReport ends = {.pairs = {{.diff = DiffStages(*first_end, *second_end, options_),
                                        .before_title = "the end of " + folders_[0],
                                        .after_title = "the end of " + folders_[1]}}};
    const std::string summary = parting ? parting->summary : "They make the same changes.";
    if (console.wants_json()) {
      Json answer = {{"summary", summary}, {"parting", nullptr}, {"ends", ToJson(ends)}};
      if (parting) {
        answer["parting"] = {{"first", ToJson(first.step(parting->first))},
                             {"second", ToJson(second.step(parting->second))},
                             {"shared_changes", parting->shared_changes}};
      }
      console.PrintJson(answer);
    } else {
      console.out() << summary << '\n';
      if (parting) {
        console.out() << "  " << first.step(parting->first).path.string() << "\n  "
                      << second.step(parting->second).path.string() << '\n';
      }
      console.out() << "\nTheir last stages:\n";
      PrintReport(ends, text_, console.out());
    }
    return parting || !ends.same() ? ExitCode::kNo : ExitCode::kYes;
  }

 private:
  std::string folders_[2];
  std::optional<std::string> module_;
  DiffOptions options_;
  TextOptions text_;
};

}  // namespace

std::unique_ptr<Command> MakeCompareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace hloscope
