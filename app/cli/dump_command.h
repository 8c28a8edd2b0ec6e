#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "app/cli/command.h"
#include "core/timeline/recording.h"

namespace hloscope {

// A command that reads a folder written by --xla_dump_to.
class DumpCommand : public Command {
 public:
  ExitCode Run(Console& console) final;

 protected:
  CLI::App* DeclareWithFolder(CLI::App& program, std::string name, std::string summary);
  virtual absl::StatusOr<ExitCode> Answer(const DumpFolder& dump, const Recording& recording,
                                          Console& console) = 0;

 private:
  absl::StatusOr<ExitCode> OpenAndAnswer(Console& console);

  std::string folder_;
  std::optional<std::string> module_;
};

// "0006", as in its file's name. The two ends have no number.
std::string NumberOf(const DumpStage& step);
Json ToJson(const DumpStage& step);
// Null for empty text.
Json OrNull(const std::string& text);

}  // namespace hloscope
