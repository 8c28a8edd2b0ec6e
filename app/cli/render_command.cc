#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/picture/dot.h"
#include "core/picture/map/map_scene.h"
#include "core/picture/svg.h"

namespace hloscope {
namespace {

class RenderCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* command =
        program.add_subcommand("render", "Draw a computation, a neighbourhood in one, or the map");
    command->add_option("file", file_, "The module, or - for standard input")->required();
    command->add_option("--computation", computation_, "What to draw; by default the entry")
        ->type_name("NAME");
    command->add_option("--focus", focus_, "Draw only what is near this instruction")
        ->type_name("NAME");
    command->add_flag("--map", map_, "Draw the module's map, as SVG")
        ->excludes("--computation")
        ->excludes("--focus");
    command->add_option("-o,--output", output_, "Where to write it: OUT.svg or OUT.dot")
        ->type_name("OUT")
        ->required();
    return command;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::string suffix = absl::AsciiStrToLower(output_.extension().string());
    if (suffix != ".svg" && suffix != ".dot") {
      return Invalid("%s does not end in .svg or .dot", output_.string());
    }
    if (map_ && suffix != ".svg") return Invalid("a map is written only as .svg");
    HLOSCOPE_RETURN_IF_ERROR(CheckKeepsModules(output_, {file_}));
    // Broken HLO is worth seeing, so it is not verified.
    std::optional<ModuleFile> file = console.Read(file_);
    if (!file) return ExitCode::kTrouble;
    HLOSCOPE_ASSIGN_OR_RETURN(const Subject subject, Choose(std::move(file->module)));

    LayoutWorker worker;
    HLOSCOPE_ASSIGN_OR_RETURN(const std::string drawing,
                              map_ ? RenderMapSvg(*subject.module, /*diff=*/nullptr, worker)
                              : suffix == ".dot" ? WriteDot(Picture(subject))
                                                 : RenderSvg(subject, worker));
    HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(output_, drawing));
    if (console.wants_json()) {
      console.PrintJson({{"computation", subject.module->Find(subject.computation)->name()},
                         {"output", output_.string()}});
    }
    return ExitCode::kYes;
  }

 private:
  absl::StatusOr<Subject> Choose(std::shared_ptr<const HloModule> module) const {
    const HloComputation* computation = module->entry();
    if (computation_) {
      const absl::string_view name = absl::StripPrefix(*computation_, "%");
      computation = module->FindComputation(name);
      if (computation == nullptr) return Invalid("there is no computation %%%s", name);
    }
    if (!focus_) return Subject::Of(std::move(module), computation->id());

    const absl::string_view name = absl::StripPrefix(*focus_, "%");
    const HloInstruction* centre = computation->FindInstruction(name);
    if (centre == nullptr && !computation_) centre = module->FindInstruction(name);
    if (centre == nullptr) {
      return Invalid("there is no instruction %%%s%s", name,
                     computation_ ? " in %" + computation->name() : "");
    }
    Subject subject = Subject::Of(std::move(module), centre->parent()->id());
    subject.focus = Focus{.anchors = {{centre->id()}}};
    return subject;
  }

  std::filesystem::path file_;
  std::filesystem::path output_;
  std::optional<std::string> computation_;
  std::optional<std::string> focus_;
  bool map_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRenderCommand() { return std::make_unique<RenderCommand>(); }

}  // namespace hloscope
