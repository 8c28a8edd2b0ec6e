#include <chrono>
#include <memory>
#include <optional>
#include <ostream>
#include <string>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/xla_flags.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/xla/compile.h"

namespace hloscope {
namespace {

class CompileCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        program.add_subcommand("compile", "Record real XLA's passes on a module as a dump folder");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("-o,--output", folder_, "A new or empty folder")->required()->type_name("DIR");
    DeclareXlaFlags(*app, options_);
    app->add_option("--devices", options_.device_count, "Compile for this many devices")
        ->type_name("N");
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;
    using Clock = std::chrono::steady_clock;
    options_.on_progress = [&, last = Clock::now()](int file_count) mutable {
      if (Clock::now() - last < std::chrono::seconds(2)) return;
      last = Clock::now();
      console.err() << "compiling: " << Count(file_count, "file") << " so far\n";
    };
    HLOSCOPE_ASSIGN_OR_RETURN(const XlaRecording recording,
                              CompileWithXla(*file->module, folder_, options_));
    console.Warn(recording.warnings);
    const std::string stages = Count(recording.stage_count, "stage");
    if (!recording.failure.ok()) {
      console.err() << "note: " << folder_ << " has the " << stages << " before the error\n";
      return recording.failure;
    }
    if (console.wants_json()) {
      console.PrintJson({{"folder", folder_},
                         {"stages", recording.stage_count},
                         {"jaxlib", recording.jaxlib_version},
                         {"warnings", recording.warnings}});
    } else {
      console.out() << "recorded " << stages << " of XLA (jaxlib " << recording.jaxlib_version
                    << ") in " << folder_ << '\n';
    }
    return ExitCode::kYes;
  }

 private:
  std::string path_;
  std::string folder_;
  XlaOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeCompileCommand() { return std::make_unique<CompileCommand>(); }

}  // namespace hloscope
