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
  absl::StatusOr<ExitCode> Run(Console& console) final;

 protected:
  CLI::App* DeclareWithFolder(CLI::App& program, std::string name, std::string summary);
  // `modules` is the one that --module names, or else all of them, the largest first.
  virtual absl::StatusOr<ExitCode> Answer(const DumpFolder& dump,
                                          absl::Span<const DumpModule* const> modules,
                                          Console& console) = 0;

 private:
  std::string folder_;
  std::optional<std::string> module_;
};

Json ToJson(const DumpStage& step);
// Null for empty text.
Json OrNull(const std::string& text);

}  // namespace hloscope
