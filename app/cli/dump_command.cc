#include "app/cli/dump_command.h"

#include <ostream>
#include <string>
#include <utility>

#include <CLI/CLI.hpp>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "core/base/status_macros.h"
#include "core/base/wording.h"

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

ExitCode DumpCommand::Run(Console& console) {
  const absl::StatusOr<ExitCode> code = OpenAndAnswer(console);
  return code.ok() ? *code : console.Trouble(code.status());
}

CLI::App* DumpCommand::DeclareWithFolder(CLI::App& program, std::string name, std::string summary) {
  CLI::App* app = program.add_subcommand(std::move(name), std::move(summary));
  app->add_option("folder", folder_, "A folder written by --xla_dump_to")->required();
  app->add_option("--module", module_, "Its name or id; by default the largest")->type_name("M");
  return app;
}

absl::StatusOr<ExitCode> DumpCommand::OpenAndAnswer(Console& console) {
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpFolder dump, ListDumpFolder(folder_));
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpModule* module,
                            module_ ? dump.Find(*module_) : &dump.Largest());
  if (!module_ && dump.modules.size() > 1) {
    console.err() << "note: " << module->Label() << " is the largest of "
                  << Count(std::ssize(dump.modules), "module") << "; --module chooses another\n";
  }
  // Each stage is visited once, in order, so the smallest cache will do.
  return Answer(dump, Recording(*module, /*cache_bytes=*/0), console);
}

std::string NumberOf(const DumpStage& step) {
  if (step.step >= 0) return absl::StrFormat("%04d", step.step);
  return step.kind == DumpStage::Kind::kBeforeOptimizations ? "first" : "last";
}

Json ToJson(const DumpStage& step) {
  return {{"stage", NumberOf(step)},
          {"label", step.Title()},
          {"pass", OrNull(PassOf(step))},
          {"pipeline", OrNull(PipelineOf(step))},
          {"file", step.path.string()}};
}

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace hloscope
