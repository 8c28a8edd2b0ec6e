#pragma once

// What the commands of hloscope-cli share.

#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/status.h>

#include "core/base/json.h"
#include "core/io/dump_folder.h"
#include "core/io/module_file.h"
#include "core/io/snapshot.h"

namespace CLI {
class App;
}

namespace hloscope {

enum class ExitCode : int {
  kYes = 0,
  kNo = 1,       // Invalid, different, blocked, found.
  kTrouble = 2,  // Usage, unreadable, cannot evaluate.
};

// Which module is meant where a dump folder is given in place of a file.
struct StageChoice {
  std::optional<std::string> module;  // By default the largest.
  std::string stage = "first";
};

// Where a command's modules come from, and where its answer goes.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, bool json, StageChoice choice = {})
      : out_(out), err_(err), json_(json), choice_(std::move(choice)) {}

  std::ostream& out() { return out_; }
  std::ostream& err() { return err_; }
  bool wants_json() const { return json_; }

  void PrintJson(const Json& answer);
  // Reports an error, as JSON too if that was asked for, and gives kTrouble.
  ExitCode Trouble(const absl::Status& error);
  void Warn(absl::Span<const std::string> warnings);

  // The modules of a file, or the chosen stage of a dump folder. Never empty.
  std::vector<ModuleFile> ReadAll(const std::filesystem::path& path);
  // The runs that were recorded with `file`, which was read from `path`.
  Snapshots SnapshotsOf(const std::filesystem::path& path, const ModuleFile& file,
                        size_t most = SIZE_MAX) const;

  // Says whether the file has a module, having reported why not, or else its warnings.
  bool Accept(const ModuleFile& file);
  // Each gives nothing, having reported why, if the file cannot be read or does not verify.
  std::optional<ModuleFile> Read(const std::filesystem::path& path);
  std::optional<ModuleFile> ReadVerified(const std::filesystem::path& path);

  // Without a name, the largest.
  absl::StatusOr<DumpModule> ModuleOf(const std::filesystem::path& folder,
                                      const std::optional<std::string>& name) const;
  absl::StatusOr<DumpModule> ChosenModule(const std::filesystem::path& folder) const {
    return ModuleOf(folder, choice_.module);
  }

 private:
  ModuleFile ReadChosenStage(const std::filesystem::path& folder) const;
  void Report(const ModuleFile& file, absl::Span<const Diagnostic> problems);

  std::ostream& out_;
  std::ostream& err_;
  bool json_;
  StageChoice choice_;
  mutable std::map<std::filesystem::path, DumpFolder> listed_;
};

Json ToJson(const Diagnostic& diagnostic, const ModuleFile& file);

// An error if `output` is one of the files that modules were read from, under whatever name. Only
// a command that writes a whole module may do without asking.
absl::Status CheckKeepsModules(const std::filesystem::path& output,
                               std::initializer_list<std::filesystem::path> modules);

// Keeps `value` whole until the next call, or else for good. Taking a large module apart can be a
// sixth of a command's time.
void LeaveForExit(std::shared_ptr<const void> value);

// One subcommand. It keeps the values of its flags as members.
class Command {
 public:
  virtual ~Command() = default;

  // Adds the subcommand to the program, and returns it. --json is added for it, and so are
  // --module and --stage if it takes a "file" or "files".
  virtual CLI::App* Declare(CLI::App& program) = 0;
  // An error is reported for it.
  virtual absl::StatusOr<ExitCode> Run(Console& console) = 0;
};

}  // namespace hloscope
