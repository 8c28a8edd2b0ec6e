#include "core/timeline/external_command.h"

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_replace.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/subprocess.h"
#include "core/base/temporary_folder.h"
#include "core/io/text/printer.h"
#include "core/xla/stablehlo.h"

namespace hloscope {

absl::StatusOr<StagePtr> PreviewCommand(StagePtr parent, absl::string_view command,
                                        const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(std::vector<std::string> words, SplitCommand(command));
  HLOSCOPE_ASSIGN_OR_RETURN(const auto folder, TemporaryFolder::Make());
  const std::string path = folder->path() / "stage.hlo";
  int path_count = 0;
  for (size_t i = 1; i < words.size(); ++i)
    path_count += absl::StrReplaceAll({{"{}", path}}, &words[i]);
  std::string input = PrintModule(*parent->module);
  if (path_count > 0) HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(path, std::exchange(input, {})));

  HLOSCOPE_ASSIGN_OR_RETURN(const auto program, Subprocess::Start(words));
  HLOSCOPE_ASSIGN_OR_RETURN(std::string output, program->Finish(input, cancellation));
  const std::string name = std::filesystem::path(words.front()).filename();
  if (output.empty()) return Invalid("%s printed nothing; it must print a module", name);
  return PreviewModule(std::move(parent), ReadAnyModule(name, std::move(output), cancellation));
}

}  // namespace hloscope
