#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/diff_output.h"
#include "app/cli/eval_flags.h"
#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/diff/module_diff.h"
#include "core/diff/module_pairs.h"
#include "core/picture/html_report.h"
#include "core/xla/stablehlo.h"

namespace hloscope {
namespace {

bool IsRegularFile(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(path, ignored);
}

class DiffCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        program.add_subcommand("diff", "Compare two modules, whatever their names and order");
    app->add_option("before", paths_[0], "The first module, or - for standard input")->required();
    app->add_option("after", paths_[1], "The second module")->required();
    app->add_flag("--ignore-layouts", options_.ignore_layouts, "Layouts are no difference");
    app->add_flag("--ignore-shapes", options_.ignore_shapes, "Shapes are no difference");
    app->add_flag("--metadata", options_.compare_metadata, "Metadata is a difference");
    app->add_option("--context", text_.context, "Unchanged lines around each change")
        ->check(CLI::Range(0, 1000, "N"))
        ->capture_default_str();
    app->add_flag("--brief", text_.brief, "Only the totals and the patterns, without the text");
    app->add_option("--pattern", text_.pattern, "Only the places of the pattern with this number")
        ->check(CLI::Range(1, 1'000'000'000, "N"));
    app->add_flag("--check", check_, "Also evaluate both, and compare the results");
    app->add_option("--html", html_, "Also write a page for a review, with the check")
        ->type_name("OUT");
    flags_.DeclareForCheck(*app);
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    HLOSCOPE_RETURN_IF_ERROR(CheckKeepsModules(html_.value_or(""), {paths_[0], paths_[1]}));
    // Broken HLO is worth comparing, so nothing is verified.
    std::vector<ModuleFile> files[2];
    const auto read = [&](int64_t side) { files[side] = ReadAnyModuleFiles(paths_[side]); };
    if (IsRegularFile(paths_[0]) && IsRegularFile(paths_[1])) {
      ParallelFor(2, read);
    } else {  // They may be two names for one pipe, which cannot be shared.
      read(0);
      read(1);
    }
    for (const std::vector<ModuleFile>& side : files) {
      for (const ModuleFile& file : side) {
        if (!console.Accept(file)) return ExitCode::kTrouble;
      }
    }
    HLOSCOPE_ASSIGN_OR_RETURN(FileReport compared, Compare(files[0], files[1], console));
    const auto kept = std::make_shared<const FileReport>(std::move(compared));
    LeaveForExit(kept);
    const FileReport& report = *kept;
    if (html_) {
      LayoutWorker worker;
      HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(*html_, WriteHtmlReport(report, worker)));
    }
    if (console.wants_json()) {
      console.PrintJson(ToJson(report));
    } else {
      text_.brief |= html_.has_value();
      PrintReport(report, text_, console.out());
    }
    return report.same() ? ExitCode::kYes : ExitCode::kNo;
  }

 private:
  absl::StatusOr<FileReport> Compare(std::vector<ModuleFile>& before,
                                     std::vector<ModuleFile>& after, Console& console) {
    const auto modules_of = [](const std::vector<ModuleFile>& files) {
      std::vector<const HloModule*> modules;
      for (const ModuleFile& file : files) modules.push_back(file.module.get());
      return modules;
    };
    const auto title_of = [](const ModuleFile& file) {
      if (file.part_count == 1) return file.name;
      return absl::StrCat(file.name, " #", file.part + 1, " (", file.module->name(), ")");
    };
    FileReport report;
    for (const auto [was, is] : PairModules(modules_of(before), modules_of(after))) {
      if (!is) {
        report.removed.push_back(title_of(before[*was]));
      } else if (!was) {
        report.added.push_back(title_of(after[*is]));
      } else {
        std::optional<CheckOptions> check;
        if (check_ || html_) {
          HLOSCOPE_ASSIGN_OR_RETURN(check, flags_.For(paths_[0], before[*was], console));
        }
        ReportSubject& pair = report.pairs.emplace_back();
        pair.before_title = title_of(before[*was]);
        pair.after_title = title_of(after[*is]);
        if (before.size() == 1 && after.size() == 1) {
          pair.reports = {ReadReportsOf(before[0].name), ReadReportsOf(after[0].name)};
        }
        pair.diff = std::make_shared<const ModuleDiff>(DiffByStructure(
            std::move(before[*was].module), std::move(after[*is].module), options_));
        if (check) pair.verdict = CheckDiff(*pair.diff, *check);
      }
    }
    return report;
  }

  std::string paths_[2];
  DiffOptions options_;
  TextOptions text_;
  bool check_ = false;
  EvalFlags flags_;
  std::optional<std::string> html_;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand() { return std::make_unique<DiffCommand>(); }

}  // namespace hloscope
