#include <algorithm>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/base/wording.h"
#include "core/ir/verifier/verifier.h"

namespace hloscope {
namespace {

// Reports on one module, and adds its entry to `answers`.
ExitCode VerifyModule(const ModuleFile& file, Console& console, Json& answers) {
  std::vector<Diagnostic> problems = file.module ? Verify(*file.module) : std::vector<Diagnostic>();
  problems.insert(problems.begin(), file.diagnostics.begin(), file.diagnostics.end());
  const bool valid = !HasErrors(problems);
  console.err() << file.Format(problems);
  if (console.wants_json()) {
    Json list = Json::array();
    for (const Diagnostic& problem : problems) list.push_back(ToJson(problem, file));
    answers.push_back({{"file", file.name},
                       {"module", file.module ? Json(file.module->name()) : Json()},
                       {"valid", valid},
                       {"problems", std::move(list)}});
  } else if (valid) {
    console.out() << file.name << ": " << file.module->name() << " is valid ("
                  << Count(std::ssize(file.module->computations()), "computation") << ", "
                  << Count(file.module->instruction_count(), "instruction") << ")\n";
  }
  if (file.unreadable) return ExitCode::kTrouble;
  return valid ? ExitCode::kYes : ExitCode::kNo;
}

class VerifyCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand("verify", "List every problem of each module");
    app->add_option("files", paths_, "The modules, or - for standard input")->required();
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    ExitCode worst = ExitCode::kYes;
    Json answers = Json::array();
    for (const std::string& path : paths_) {
      for (ModuleFile& file : console.ReadAll(path)) {
        worst = std::max(worst, VerifyModule(file, console, answers));
        LeaveForExit(std::move(file.module));
      }
    }
    if (console.wants_json()) {
      console.PrintJson({{"valid", worst == ExitCode::kYes}, {"modules", std::move(answers)}});
    }
    return worst;
  }

 private:
  std::vector<std::string> paths_;
};

}  // namespace

std::unique_ptr<Command> MakeVerifyCommand() { return std::make_unique<VerifyCommand>(); }

}  // namespace hloscope
