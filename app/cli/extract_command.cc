#include <memory>
#include <ostream>
#include <string>

#include <CLI/CLI.hpp>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/module_output.h"
#include "core/analysis/extraction.h"
#include "core/base/status_macros.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

class ExtractCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        program.add_subcommand("extract", "Print a small module that reproduces one instruction");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("--instruction", name_, "The instruction to reproduce")->required();
    app->add_option("--depth", depth_, "Levels of operands to keep; the rest become parameters")
        ->check(CLI::NonNegativeNumber);
    app->add_option("-o,--output", output_, "Write the module here");
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;
    const absl::string_view name = absl::StripPrefix(name_, "%");
    const HloInstruction* instruction = file->module->FindInstruction(name);
    if (instruction == nullptr) {
      return Invalid("%s has no instruction %%%s", path_, name);
    }
    const std::unique_ptr<HloModule> small = ExtractInstruction(instruction, depth_);
    const std::string text = PrintModule(*small);
    if (output_ != "-") HLOSCOPE_RETURN_IF_ERROR(WriteModuleTo(output_, *small, path_, console));
    if (console.wants_json()) {
      console.PrintJson({{"instructions", small->instruction_count()}, {"module", text}});
    } else if (output_ == "-") {
      console.out() << text;
    }
    return ExitCode::kYes;
  }

 private:
  std::string path_;
  std::string name_;
  int64_t depth_ = 0;
  std::string output_ = "-";
};

}  // namespace

std::unique_ptr<Command> MakeExtractCommand() { return std::make_unique<ExtractCommand>(); }

}  // namespace hloscope
