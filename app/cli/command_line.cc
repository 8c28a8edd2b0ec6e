#include "app/cli/command_line.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <new>
#include <ostream>

#include <CLI/CLI.hpp>
#include <absl/strings/match.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"

namespace hloscope {

#define HLOSCOPE_COMMAND(Name) std::unique_ptr<Command> Make##Name##Command();
#include "app/cli/commands.def"
#undef HLOSCOPE_COMMAND

namespace {

// The command that `word` names, or else all of them. Declaring the flags of all would be a third
// of the time that the program takes to start.
std::vector<std::unique_ptr<Command>> CommandsFor(std::string word) {
  std::erase(word, '-');
  std::vector<std::unique_ptr<Command>> named, others;
#define HLOSCOPE_COMMAND(Name) \
  (absl::EqualsIgnoreCase(word, #Name) ? named : others).push_back(Make##Name##Command());
#include "app/cli/commands.def"
#undef HLOSCOPE_COMMAND
  return std::move(named.empty() ? others : named);
}

ExitCode RunAndReport(Command& command, Console& console) {
  try {
    const absl::StatusOr<ExitCode> code = command.Run(console);
    return code.ok() ? *code : console.Trouble(code.status());
  } catch (const std::bad_alloc&) {
    return console.Trouble(absl::ResourceExhaustedError("out of memory"));
  }
}

void DeclareStageChoice(CLI::App& command, StageChoice& choice) {
  const auto has = [&](const char* name) { return command.get_option_no_throw(name) != nullptr; };
  if (!(has("file") || has("files")) || has("--module")) return;
  command
      .add_option("--module", choice.module,
                  "Of a dump folder: its name or id; by default the largest")
      ->type_name("M");
  command.add_option("--stage", choice.stage, "Of a dump folder: a number, first or last")
      ->type_name("S")
      ->capture_default_str();
}

}  // namespace

int RunCommandLine(std::vector<std::string> arguments, std::ostream& out, std::ostream& err) {
  const std::vector<std::unique_ptr<Command>> commands =
      CommandsFor(arguments.empty() ? "" : arguments[0]);
  CLI::App program("Checks, transforms, runs and draws XLA's HLO.", "hloscope-cli");
  program.set_version_flag("--version", HLOSCOPE_VERSION);
  program.require_subcommand(0, 1);
  bool json = false;
  StageChoice choice;
  Command* chosen = nullptr;
  for (const std::unique_ptr<Command>& command : commands) {
    CLI::App* subcommand = command->Declare(program);
    DeclareStageChoice(*subcommand, choice);
    subcommand->add_flag("--json", json, "Give the answer as JSON");
    subcommand->callback([&chosen, &command] { chosen = command.get(); });
  }

  const bool wants_json = std::ranges::count(arguments, "--json") > 0;  // Even if parsing fails.
  constexpr int kTrouble = static_cast<int>(ExitCode::kTrouble);
  try {
    // CLI11 would take a file named [x] for a list that holds x.
    for (std::string& word : arguments) {
      if (std::error_code ignored; word.starts_with('[') && std::filesystem::exists(word, ignored))
        word.insert(0, "./");
    }
    std::ranges::reverse(arguments);  // CLI11 takes them from the back.
    program.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0 && wants_json)
      Console(out, err, true).PrintJson({{"error", error.what()}});
    return program.exit(error, out, err) == 0 ? 0 : kTrouble;
  }
  if (chosen == nullptr) {
    err << program.help();
    return kTrouble;
  }

  Console console(out, err, json, choice);
  const ExitCode code = RunAndReport(*chosen, console);
  if (out.flush()) return static_cast<int>(code);
  err << "hloscope-cli: error: cannot write to standard output\n";
  return kTrouble;
}

}  // namespace hloscope
