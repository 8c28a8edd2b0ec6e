#pragma once

// What the commands of hloscope-cli share.

#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string>

#include <absl/status/status.h>

#include "core/base/json.h"
#include "core/io/module_file.h"

namespace CLI {
class App;
}

namespace hloscope {

enum class ExitCode : int {
  kYes = 0,
  kNo = 1,       // Invalid, different, blocked, found.
  kTrouble = 2,  // Usage, unreadable, cannot evaluate.
};

// Where a command's answer goes.
class Console {
 public:
  Console(std::ostream& out, std::ostream& err, bool json) : out_(out), err_(err), json_(json) {}

  std::ostream& out() { return out_; }
  std::ostream& err() { return err_; }
  bool wants_json() const { return json_; }

  void PrintJson(const Json& answer);
  // Reports an error, as JSON too if that was asked for, and gives kTrouble.
  ExitCode Trouble(const absl::Status& error);

  // Says whether the file has a module, having reported why not, or else its warnings.
  bool Accept(const ModuleFile& file);
  // Each gives nothing, having reported why, if the file cannot be read or does not verify.
  std::optional<ModuleFile> Read(const std::filesystem::path& path);
  std::optional<ModuleFile> ReadVerified(const std::filesystem::path& path);

 private:
  void Report(const ModuleFile& file, absl::Span<const Diagnostic> problems);

  std::ostream& out_;
  std::ostream& err_;
  bool json_;
};

Json ToJson(const Diagnostic& diagnostic, const ModuleFile& file);

// An error if `output` is one of the files that modules were read from, under whatever name. Only
// a command that writes a whole module may do without asking.
absl::Status CheckKeepsModules(const std::filesystem::path& output,
                               std::initializer_list<std::filesystem::path> modules);

// One subcommand. It keeps the values of its flags as members.
class Command {
 public:
  virtual ~Command() = default;

  // Adds the subcommand to the program, and returns it. --json is added for it.
  virtual CLI::App* Declare(CLI::App& program) = 0;
  virtual ExitCode Run(Console& console) = 0;
};

}  // namespace hloscope
