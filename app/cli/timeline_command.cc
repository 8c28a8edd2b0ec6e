#include <algorithm>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/dump_command.h"
#include "app/cli/metric_flags.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/timeline/measures/measures.h"

namespace hloscope {
namespace {

class TimelineCommand final : public DumpCommand {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        DeclareWithFolder(program, "timeline", "List a dump's stages, and what each changed");
    app->add_flag("--all", all_, "Also list the stages that changed nothing");
    metric_flags_.Declare(*app, "Also give each stage's total of this metric");
    return app;
  }

 private:
  absl::StatusOr<ExitCode> Answer(const DumpFolder& dump,
                                  absl::Span<const DumpModule* const> modules,
                                  Console& console) override {
    if (modules.size() > 1) {
      console.err() << "note: " << modules.front()->Label() << " is the largest of "
                    << Count(std::ssize(modules), "module") << "; --module chooses another\n";
    }
    // Each stage is visited once, so the smallest cache will do.
    const Recording recording(*modules.front(), /*cache_bytes=*/0);
    HLOSCOPE_ASSIGN_OR_RETURN(const auto profile, metric_flags_.ReadProfile());
    kind_ = metric_flags_.kind();
    if (kind_ == MetricKind::kTime && profile == nullptr)
      return Invalid("--by time needs --profile");
    if (kind_) totals_.resize(recording.size());
    recording.SummarizeAll([&](int index) {
      if (!kind_) return;
      const auto previous = recording.RepeatsPrevious(index) ? TotalAt(index - 1) : std::nullopt;
      totals_[index] = TotalOf(*kind_, recording, index, previous, profile);
    });
    int unreadable = 0;
    for (int index = 0; index < recording.size(); ++index) {
      const absl::Status error = recording.Summarize(index).error;
      if (!error.ok()) console.err() << error.message() << '\n';
      unreadable += !error.ok();
    }
    if (console.wants_json()) {
      console.PrintJson(AsJson(dump, recording));
    } else {
      PrintStages(recording, console.out());
      PrintOtherModules(dump, recording.module(), console.out());
    }
    if (unreadable == recording.size()) return ExitCode::kTrouble;
    return unreadable == 0 ? ExitCode::kYes : ExitCode::kNo;
  }

  std::optional<double> TotalAt(int index) const {
    return kind_ && index >= 0 ? totals_[index] : std::nullopt;
  }

  // Two more columns, or nothing without a metric.
  std::string MetricCells(absl::string_view total, absl::string_view change) const {
    // Both may have one character of two bytes.
    const int total_width = 9 + absl::StrContains(total, "µ");
    const int change_width = 6 + absl::StrContains(change, "×");
    return kind_ ? absl::StrFormat("  %*s  %*s", total_width, total, change_width, change) : "";
  }

  Json AsJson(const DumpFolder& dump, const Recording& recording) const {
    Json stages = Json::array();
    for (int index = 0; index < recording.size(); ++index) {
      const StepSummary summary = recording.Summarize(index);
      const DiffCounts& counts = summary.counts;
      Json stage = ToJson(recording.step(index));
      stage["error"] = OrNull(std::string(summary.error.message()));
      stage["instructions"] = summary.error.ok() ? Json(summary.instruction_count) : Json();
      stage["diff"] = !summary.compared_with
                          ? Json()
                          : Json{{"from", recording.step(*summary.compared_with).Number()},
                                 {"same", summary.changed_nothing},
                                 {"unchanged", counts.unchanged},
                                 {"changed", counts.changed},
                                 {"added", counts.added},
                                 {"removed", counts.removed},
                                 {"moved", counts.moved}};
      if (kind_)
        stage[std::string(Info(*kind_).name)] = TotalAt(index) ? Json(*TotalAt(index)) : Json();
      stages.push_back(std::move(stage));
    }
    Json modules = Json::array();
    for (const DumpModule& module : dump.modules) {
      modules.push_back({{"module", module.Label()},
                         {"id", module.id},
                         {"name", module.name},
                         {"stage_count", module.stages.size()}});
    }
    return {{"module", recording.module().Label()},
            {"stages", std::move(stages)},
            {"modules", std::move(modules)}};
  }

  static std::string Changes(const StepSummary& summary) {
    if (!summary.error.ok()) return "cannot be read";
    if (!summary.compared_with) return "";
    if (summary.changed_nothing) return "none";
    const std::string counts = ChangeSummary(summary.counts);
    return counts.empty() ? "header" : counts;
  }

  void PrintStages(const Recording& recording, std::ostream& out) const {
    // What follows the heading of its pipeline, or of the pass that it is from inside.
    const auto row_title = [](const DumpStage& step) {
      if (step.kind == DumpStage::Kind::kPipelineStart) return std::string("  (start)");
      return step.pipeline.empty() ? step.Title() : "  " + step.pass;
    };
    std::vector<int> shown;
    int width = 4;
    for (int index = 0; index < recording.size(); ++index) {
      if (!all_ && recording.Summarize(index).changed_nothing &&
          TotalAt(index) == TotalAt(index - 1))
        continue;
      shown.push_back(index);
      width = std::max(width, static_cast<int>(row_title(recording.step(index)).size()));
    }
    out << recording.module().Label() << ": " << Count(recording.size(), "stage");
    if (const int64_t hidden = recording.size() - std::ssize(shown); hidden > 0) {
      out << ", of which " << GroupDigits(hidden) << " changed nothing (--all lists them)";
    }
    out << absl::StrFormat("\n\nstage  %-*s  instructions%s  changes\n", width, "pass",
                           MetricCells(kind_ ? Info(*kind_).name : "", ""));
    std::string pipeline;
    for (const int index : shown) {
      const DumpStage& step = recording.step(index);
      if (step.pipeline != std::exchange(pipeline, step.pipeline) && !pipeline.empty()) {
        out << "       " << pipeline << ":\n";
      }
      const StepSummary summary = recording.Summarize(index);
      const std::string changes = Changes(summary);
      const std::optional<double> total = TotalAt(index);
      const std::string line =
          absl::StrFormat("%-5s  %-*s  %12s%s  %s", step.Number(), width, row_title(step),
                          summary.error.ok() ? GroupDigits(summary.instruction_count) : "",
                          MetricCells(total ? Info(*kind_).format(*total) : "",
                                      DescribeChange(TotalAt(index - 1), total)),
                          changes);
      out << absl::StripTrailingAsciiWhitespace(line) << '\n';
    }
    if (const std::optional<Rise> rise = FindLargestRise(recording, totals_)) {
      const MetricInfo& info = Info(*kind_);
      out << "\nThe " << info.title << " rose most " << recording.Attribution(rise->to) << ": from "
          << info.format(*totals_[rise->from]) << " to " << info.format(*totals_[rise->to]) << '\n';
    }
  }

  static void PrintOtherModules(const DumpFolder& dump, const DumpModule& chosen,
                                std::ostream& out) {
    if (dump.modules.size() > 1) out << "\nother modules:\n";
    for (const DumpModule& module : dump.modules) {
      if (module.stages[0].path == chosen.stages[0].path) continue;
      out << "  " << module.Label() << ": " << Count(std::ssize(module.stages), "stage") << ", "
          << HumanBytes(static_cast<double>(module.stages[0].bytes)) << " at first\n";
    }
  }

  bool all_ = false;
  MetricFlags metric_flags_;
  std::optional<MetricKind> kind_;
  std::vector<std::optional<double>> totals_;  // By stage, if there is a metric.
};

}  // namespace

std::unique_ptr<Command> MakeTimelineCommand() { return std::make_unique<TimelineCommand>(); }

}  // namespace hloscope
