#include "app/cli/command.h"

#include <ostream>
#include <system_error>

#include <nlohmann/json.hpp>

#include "core/base/status_macros.h"
#include "core/ir/verifier/verifier.h"
#include "core/xla/stablehlo.h"

namespace hloscope {
namespace {

bool IsFolder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

}  // namespace

void Console::PrintJson(const Json& answer) {
  out_ << answer.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

ExitCode Console::Trouble(const absl::Status& error) {
  err_ << "hloscope-cli: error: " << error.message() << '\n';
  if (json_) PrintJson({{"error", std::string(error.message())}});
  return ExitCode::kTrouble;
}

void Console::Warn(absl::Span<const std::string> warnings) {
  for (const std::string& warning : warnings) err_ << "warning: " << warning << '\n';
}

void Console::Report(const ModuleFile& file, absl::Span<const Diagnostic> problems) {
  err_ << file.Format(problems);
  if (!json_) return;
  Json list = Json::array();
  for (const Diagnostic& problem : problems) list.push_back(ToJson(problem, file));
  PrintJson({{"error", problems.front().message}, {"problems", list}});
}

absl::StatusOr<DumpModule> Console::ModuleOf(const std::filesystem::path& folder,
                                             const std::optional<std::string>& name) const {
  if (!listed_.contains(folder)) {
    HLOSCOPE_ASSIGN_OR_RETURN(DumpFolder dump, ListDumpFolder(folder));
    listed_.emplace(folder, std::move(dump));
  }
  const DumpFolder& dump = listed_.at(folder);
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpModule* module, name ? dump.Find(*name) : &dump.Largest());
  return *module;
}

ModuleFile Console::ReadChosenStage(const std::filesystem::path& folder) const {
  const absl::StatusOr<DumpModule> module = ChosenModule(folder);
  const absl::StatusOr<int> stage =
      module.ok() ? module->FindStage(choice_.stage) : module.status();
  if (!stage.ok()) {
    return {.name = folder.string(),
            .diagnostics = {{.message = std::string(stage.status().message())}},
            .unreadable = true};
  }
  err_ << "note: reading stage " << module->stages[*stage].Number() << " of " << module->Label()
       << '\n';
  return ReadModuleFile(module->stages[*stage].path);
}

std::vector<ModuleFile> Console::ReadAll(const std::filesystem::path& path) {
  if (!IsFolder(path)) return ReadAnyModuleFiles(path);
  std::vector<ModuleFile> files;
  files.push_back(ReadChosenStage(path));
  return files;
}

Snapshots Console::SnapshotsOf(const std::filesystem::path& path, const ModuleFile& file,
                               size_t most) const {
  if (!IsFolder(path)) return SnapshotsIn(file);
  const absl::StatusOr<DumpModule> module = ChosenModule(path);
  if (!module.ok()) return {module.status()};
  return ReadSnapshots(absl::MakeConstSpan(module->snapshots).subspan(0, most));
}

bool Console::Accept(const ModuleFile& file) {
  if (file.module == nullptr) {
    Report(file, file.diagnostics);
    return false;
  }
  err_ << file.Format(file.diagnostics);
  return true;
}

std::optional<ModuleFile> Console::Read(const std::filesystem::path& path) {
  ModuleFile file = IsFolder(path) ? ReadChosenStage(path) : ReadAnyModuleFile(path);
  if (Accept(file)) return file;
  return std::nullopt;
}

std::optional<ModuleFile> Console::ReadVerified(const std::filesystem::path& path) {
  std::optional<ModuleFile> file = Read(path);
  if (!file) return std::nullopt;
  const std::vector<Diagnostic> problems = Verify(*file->module);
  if (!HasErrors(problems)) return file;
  Report(*file, problems);
  return std::nullopt;
}

void LeaveForExit(std::shared_ptr<const void> value) {
  static auto* const last = new std::shared_ptr<const void>;
  *last = std::move(value);
}

absl::Status CheckKeepsModules(const std::filesystem::path& output,
                               std::initializer_list<std::filesystem::path> modules) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(output, error)) return absl::OkStatus();
  for (const std::filesystem::path& module : modules) {
    if (std::filesystem::equivalent(output, module == "-" ? "/dev/stdin" : module, error)) {
      return Invalid("writing %s would replace the module that was read from it", output.string());
    }
  }
  return absl::OkStatus();
}

Json ToJson(const Diagnostic& diagnostic, const ModuleFile& file) {
  Json json = {{"file", file.name},
               {"severity", diagnostic.severity == Severity::kError ? "error" : "warning"},
               {"message", diagnostic.message},
               {"notes", diagnostic.notes}};
  if (diagnostic.span.known()) {
    json["line"] = diagnostic.span.line;
    json["column"] = diagnostic.span.column;
  }
  if (diagnostic.instruction && file.module != nullptr) {
    if (const HloInstruction* instruction = file.module->Find(*diagnostic.instruction)) {
      json["instruction"] = instruction->name();
    }
  }
  return json;
}

}  // namespace hloscope
