#include "app/cli/dump_command.h"

#include <ostream>
#include <string>
#include <utility>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "core/base/status_macros.h"

namespace hloscope {
namespace {

// The pass that was running, also for a file from inside one.
std::string PassOf(const DumpStage& step) {
  if (step.kind == DumpStage::Kind::kInsidePass) return step.pipeline;
  return step.kind == DumpStage::Kind::kAfterPass ? step.pass : "";
}

std::string PipelineOf(const DumpStage& step) {
  return step.kind == DumpStage::Kind::kInsidePass ? "" : step.pipeline;
}

}  // namespace

CLI::App* DumpCommand::DeclareWithFolder(CLI::App& program, std::string name, std::string summary) {
  CLI::App* app = program.add_subcommand(std::move(name), std::move(summary));
  app->add_option("folder", folder_, "A folder written by --xla_dump_to")->required();
  app->add_option("--module", module_, "Only this one, by its name or id")->type_name("M");
  return app;
}

absl::StatusOr<ExitCode> DumpCommand::Run(Console& console) {
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpFolder dump, ListDumpFolder(folder_));
  if (!module_) return Answer(dump, dump.LargestFirst(), console);
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpModule* module, dump.Find(*module_));
  return Answer(dump, {module}, console);
}

Json ToJson(const DumpStage& step) {
  return {{"stage", step.Number()},
          {"label", step.Title()},
          {"pass", OrNull(PassOf(step))},
          {"pipeline", OrNull(PipelineOf(step))},
          {"file", step.path.string()}};
}

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace hloscope
