#include "core/xla/compile.h"

#include <memory>
#include <system_error>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/temporary_folder.h"
#include "core/io/dump_folder.h"
#include "core/io/text/printer.h"
#include "core/ir/verifier/verifier.h"
#include "core/xla/request.h"
#include "core/xla/stand_ins.h"

namespace hloscope {
namespace {

// XLA's first file is what the import made. That becomes step 0, in place of the start of the first
// pipeline, which repeats it; so the other steps keep XLA's numbers. Gives the number of stages.
absl::StatusOr<int> InsertImport(const HloModule& module, const DumpModule& recorded) {
  const std::vector<DumpStage>& stages = recorded.stages;
  const std::filesystem::path folder = stages.front().path.parent_path();
  const bool has_start = stages.size() > 1 && stages[1].kind == DumpStage::Kind::kPipelineStart;
  const DumpStage step = {.kind = DumpStage::Kind::kAfterPass,
                          .step = 0,
                          .pipeline = std::string(kXlaImport),
                          .pass = std::string(kXlaImport),
                          .next_pass = has_start ? stages[1].next_pass : ""};
  std::error_code error;
  HLOSCOPE_ASSIGN_OR_RETURN(const std::string imported, ReadFile(stages.front().path));
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(folder / DumpFileName(recorded, step), imported));
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(stages.front().path, PrintModule(module)));
  if (has_start) std::filesystem::remove(stages[1].path, error);
  return static_cast<int>(stages.size()) + (has_start ? 0 : 1);
}

}  // namespace

absl::StatusOr<XlaRecording> CompileWithXla(const HloModule& module,
                                            const std::filesystem::path& folder,
                                            const XlaOptions& options) {
  XlaRecording recording;
  std::unique_ptr<HloModule> completed;
  if (const absl::Status is_whole = CheckHasAllConstants(module); !is_whole.ok()) {
    if (HasErrors(Verify(module))) return is_whole;  // Seeding follows a module's shapes.
    HLOSCOPE_ASSIGN_OR_RETURN(completed, WithStandInConstants(module));
    recording.warnings.push_back(
        absl::StrCat("elided constants were given made-up values: ", is_whole.message()));
  }

  std::error_code error;
  const bool is_new = std::filesystem::create_directories(folder, error);
  const bool is_empty = !error && std::filesystem::is_empty(folder, error);
  if (error) return Invalid("cannot record into %s: %s", folder.string(), error.message());
  if (!is_empty) return Invalid("%s is not empty; choose a new or empty folder", folder.string());

  HLOSCOPE_ASSIGN_OR_RETURN(const auto scratch, TemporaryFolder::Make());
  // A worker keeps the current folder that it started in.
  const absl::StatusOr<Json> answer =
      AskXlaToCompile({{"do", "record"}}, completed ? *completed : module, options, scratch->path(),
                      std::filesystem::absolute(folder, error), ".*");
  const absl::StatusOr<DumpFolder> dump = ListDumpFolder(folder);
  if (!dump.ok()) {
    if (is_new) std::filesystem::remove(folder, error);
    return answer.ok() ? dump.status() : answer.status();
  }
  HLOSCOPE_RETURN_IF_ERROR(options.cancellation.Check());
  HLOSCOPE_ASSIGN_OR_RETURN(recording.stage_count, InsertImport(module, dump->modules.front()));
  recording.failure = answer.status();
  if (answer.ok()) recording.jaxlib_version = answer->value("version", "");
  return recording;
}

}  // namespace hloscope
