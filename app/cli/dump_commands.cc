// The commands that read a folder written by --xla_dump_to: timeline, history and bisect.

#include <algorithm>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/change_output.h"
#include "app/cli/command.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/inputs.h"
#include "core/timeline/bisection.h"
#include "core/timeline/history.h"
#include "core/timeline/recording.h"

namespace hloscope {
namespace {

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

// "0006", as in its file's name. The two ends have no number.
std::string NumberOf(const DumpStage& step) {
  if (step.step >= 0) return absl::StrFormat("%04d", step.step);
  return step.kind == DumpStage::Kind::kBeforeOptimizations ? "first" : "last";
}

// The pass that was running, also for a file from inside one.
std::string PassOf(const DumpStage& step) {
  if (step.kind == DumpStage::Kind::kInsidePass) return step.pipeline;
  return step.kind == DumpStage::Kind::kAfterPass ? step.pass : "";
}

std::string PipelineOf(const DumpStage& step) {
  return step.kind == DumpStage::Kind::kInsidePass ? "" : step.pipeline;
}

Json ToJson(const DumpStage& step) {
  return {{"stage", NumberOf(step)},
          {"label", step.Title()},
          {"pass", OrNull(PassOf(step))},
          {"pipeline", OrNull(PipelineOf(step))},
          {"file", step.path.string()}};
}

class DumpCommand : public Command {
 public:
  ExitCode Run(Console& console) final {
    const absl::StatusOr<ExitCode> code = OpenAndAnswer(console);
    return code.ok() ? *code : console.Trouble(code.status());
  }

 protected:
  CLI::App* DeclareWithFolder(CLI::App& program, std::string name, std::string summary) {
    CLI::App* app = program.add_subcommand(std::move(name), std::move(summary));
    app->add_option("folder", folder_, "A folder written by --xla_dump_to")->required();
    app->add_option("--module", module_, "Its name or id; by default the largest")->type_name("M");
    return app;
  }

  virtual absl::StatusOr<ExitCode> Answer(const DumpFolder& dump, const Recording& recording,
                                          Console& console) = 0;

 private:
  absl::StatusOr<ExitCode> OpenAndAnswer(Console& console) {
    HLOSCOPE_ASSIGN_OR_RETURN(const DumpFolder dump, ListDumpFolder(folder_));
    HLOSCOPE_ASSIGN_OR_RETURN(const DumpModule* module,
                              module_ ? dump.Find(*module_) : &dump.Largest());
    if (!module_ && dump.modules.size() > 1) {
      console.err() << "note: " << module->Label() << " is the largest of "
                    << Count(std::ssize(dump.modules), "module") << "; --module chooses another\n";
    }
    // Each stage is visited once, in order, so the smallest cache will do.
    return Answer(dump, Recording(*module, /*cache_bytes=*/0), console);
  }

  std::string folder_;
  std::optional<std::string> module_;
};

class TimelineCommand final : public DumpCommand {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        DeclareWithFolder(program, "timeline", "List a dump's stages, and what each changed");
    app->add_flag("--all", all_, "Also list the stages that changed nothing");
    return app;
  }

 private:
  absl::StatusOr<ExitCode> Answer(const DumpFolder& dump, const Recording& recording,
                                  Console& console) override {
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

  static Json AsJson(const DumpFolder& dump, const Recording& recording) {
    Json stages = Json::array();
    for (int index = 0; index < recording.size(); ++index) {
      const StepSummary summary = recording.Summarize(index);
      const DiffCounts& counts = summary.counts;
      Json stage = ToJson(recording.step(index));
      stage["error"] = OrNull(std::string(summary.error.message()));
      stage["instructions"] = summary.error.ok() ? Json(summary.instruction_count) : Json();
      stage["diff"] = !summary.compared_with
                          ? Json()
                          : Json{{"from", NumberOf(recording.step(*summary.compared_with))},
                                 {"same", summary.changed_nothing},
                                 {"unchanged", counts.unchanged},
                                 {"changed", counts.changed},
                                 {"added", counts.added},
                                 {"removed", counts.removed},
                                 {"moved", counts.moved}};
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
      if (!all_ && recording.Summarize(index).changed_nothing) continue;
      shown.push_back(index);
      width = std::max(width, static_cast<int>(row_title(recording.step(index)).size()));
    }
    out << recording.module().Label() << ": " << Count(recording.size(), "stage");
    if (const int64_t hidden = recording.size() - std::ssize(shown); hidden > 0) {
      out << ", of which " << GroupDigits(hidden) << " changed nothing (--all lists them)";
    }
    out << absl::StrFormat("\n\nstage  %-*s  instructions  changes\n", width, "pass");
    std::string pipeline;
    for (const int index : shown) {
      const DumpStage& step = recording.step(index);
      if (step.pipeline != std::exchange(pipeline, step.pipeline) && !pipeline.empty()) {
        out << "       " << pipeline << ":\n";
      }
      const StepSummary summary = recording.Summarize(index);
      const std::string changes = Changes(summary);
      out << absl::StrFormat("%-5s  %-*s  %12s%s%s\n", NumberOf(step), width, row_title(step),
                             summary.error.ok() ? GroupDigits(summary.instruction_count) : "",
                             changes.empty() ? "" : "  ", changes);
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
};

class HistoryCommand final : public DumpCommand {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = DeclareWithFolder(program, "history",
                                      "Tell which passes made, changed and removed an instruction");
    app->add_option("--instruction", name_, "Its name")->type_name("NAME")->required();
    app->add_option("--stage", stage_,
                    "Where it has that name: a number, first or last; by default the last such")
        ->type_name("S");
    return app;
  }

 private:
  absl::StatusOr<std::optional<int>> ChosenStage(const Recording& recording) const {
    if (!stage_) return std::nullopt;
    if (*stage_ == "first") return 0;
    if (*stage_ == "last") return recording.size() - 1;
    int64_t number = 0;
    const bool is_number = absl::SimpleAtoi(*stage_, &number) && number >= 0;
    for (int index = 0; is_number && index < recording.size(); ++index) {
      if (recording.step(index).step == number) return index;
    }
    return Invalid("%s has no stage %s", recording.module().Label(), *stage_);
  }

  absl::StatusOr<ExitCode> Answer(const DumpFolder& /*dump*/, const Recording& recording,
                                  Console& console) override {
    HLOSCOPE_ASSIGN_OR_RETURN(const std::optional<int> stage, ChosenStage(recording));
    HLOSCOPE_ASSIGN_OR_RETURN(const InstructionPlace place,
                              FindInstructionByName(recording, name_, stage));
    HLOSCOPE_ASSIGN_OR_RETURN(const History history,
                              TraceHistory(recording, place.stage, place.instruction));
    Json unreadable = Json::array();
    for (const int index : history.unreadable_stages) {
      console.err() << "warning: " << recording.step(index).path.string() << " cannot be read\n";
      unreadable.push_back(ToJson(recording.step(index)));
    }
    if (console.wants_json()) {
      Json events = Json::array();
      for (const HistoryEvent& event : history.events) events.push_back(AsJson(event, recording));
      console.PrintJson({{"module", recording.module().Label()},
                         {"found_in", NumberOf(recording.step(place.stage))},
                         {"events", std::move(events)},
                         {"unreadable", std::move(unreadable)}});
      return ExitCode::kYes;
    }
    int width = 0;
    for (const HistoryEvent& event : history.events) {
      width = std::max(width, static_cast<int>(event.name.size()));
    }
    for (const HistoryEvent& event : history.events) {
      console.out() << absl::StrFormat("%-5s  %%%-*s  %s%s\n",
                                       NumberOf(recording.step(event.stage)), width, event.name,
                                       event.is_guess ? "a guess: " : "", event.description);
    }
    return ExitCode::kYes;
  }

  static Json AsJson(const HistoryEvent& event, const Recording& recording) {
    Json answer = {
        {"event", std::string(Spelling(event.kind))}, {"instruction", event.name},
        {"computation", event.computation},           {"guess", event.is_guess},
        {"description", event.description},           {"changes", ToJson(event.changes)}};
    answer.update(ToJson(recording.step(event.stage)));
    answer["previous_file"] =
        event.previous_stage ? Json(recording.step(*event.previous_stage).path.string()) : Json();
    return answer;
  }

  std::string name_;
  std::optional<std::string> stage_;
};

class BisectCommand final : public DumpCommand {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        DeclareWithFolder(program, "bisect", "Find the first stage of a dump whose results differ");
    app->add_option("--input", inputs_, "An .npy file for each array of the parameters, in order")
        ->type_name("X.npy")
        ->allow_extra_args(false);
    app->add_option("--seed", seed_, "Of the inputs, which are then not taken from a snapshot")
        ->type_name("N");
    return app;
  }

 private:
  // Sets the arguments, and says where they are from.
  absl::StatusOr<std::string> ChooseInputs(const Recording& recording, BisectOptions& options,
                                           Console& console) const {
    options.eval.seed = seed_.value_or(0);
    if (!inputs_.empty()) {
      absl::StatusOr<StagePtr> first = recording.Load(0);
      for (int i = 1; !first.ok() && i < recording.size(); ++i) first = recording.Load(i);
      HLOSCOPE_RETURN_IF_ERROR(first.status());
      HLOSCOPE_ASSIGN_OR_RETURN(options.arguments, ReadArguments(*(*first)->module, inputs_));
      return "files";
    }
    if (seed_) return "seeded";
    auto recorded = recording.RecordedArguments();
    if (!recorded.ok()) {
      console.err() << "warning: the snapshot is not used: " << recorded.status().message() << '\n';
    }
    options.arguments = std::move(recorded).value_or(std::nullopt);
    if (!options.arguments) return "seeded";
    console.err() << "note: the inputs are those of " << recording.module().snapshots[0].string()
                  << '\n';
    return "snapshot";
  }

  absl::StatusOr<ExitCode> Answer(const DumpFolder& /*dump*/, const Recording& recording,
                                  Console& console) override {
    BisectOptions options;
    HLOSCOPE_ASSIGN_OR_RETURN(const std::string inputs, ChooseInputs(recording, options, console));
    HLOSCOPE_ASSIGN_OR_RETURN(const Bisection bisection, Bisect(recording, options));
    if (console.wants_json()) {
      console.PrintJson(AsJson(bisection, recording, inputs));
    } else {
      Print(bisection, recording, console.out());
    }
    if (bisection.outcome == Bisection::Outcome::kNotChecked) return ExitCode::kTrouble;
    return bisection.culprit ? ExitCode::kNo : ExitCode::kYes;
  }

  static Json AsJson(const Bisection& bisection, const Recording& recording,
                     const std::string& inputs) {
    constexpr const char* kOutcomes[] = {"agree", "found", "not_checked"};
    Json answer = {{"module", recording.module().Label()},
                   {"outcome", kOutcomes[static_cast<size_t>(bisection.outcome)]},
                   {"summary", bisection.summary},
                   {"detail", bisection.detail},
                   {"inputs", inputs}};
    if (const std::optional<Bisection::Culprit>& culprit = bisection.culprit) {
      answer.update(ToJson(recording.step(culprit->stage)));
      answer["previous_file"] = recording.step(culprit->last_agreeing).path.string();
      answer["instruction"] = OrNull(culprit->instruction_name);
    }
    answer["agreeing_count"] = bisection.agreeing_count;
    answer["skipped"] = Json::array();
    for (const auto& [stage, reason] : bisection.skipped) {
      answer["skipped"].emplace_back(ToJson(recording.step(stage)))["reason"] = reason;
    }
    return answer;
  }

  static void Print(const Bisection& bisection, const Recording& recording, std::ostream& out) {
    absl::string_view last_reason;
    for (const auto& [stage, reason] : bisection.skipped) {
      if (reason != std::exchange(last_reason, reason)) out << "skipped: " << reason << '\n';
      out << absl::StrFormat("  %-5s  %s\n", NumberOf(recording.step(stage)),
                             recording.Label(stage));
    }
    out << bisection.summary;
    if (const std::optional<Bisection::Culprit>& culprit = bisection.culprit) {
      const DumpStage& step = recording.step(culprit->stage);
      out << " (stage " << NumberOf(step) << ")\n  " << step.path.string();
    }
    out << '\n' << bisection.detail << '\n';
  }

  std::vector<std::string> inputs_;
  std::optional<uint64_t> seed_;
};

}  // namespace

std::unique_ptr<Command> MakeTimelineCommand() { return std::make_unique<TimelineCommand>(); }
std::unique_ptr<Command> MakeHistoryCommand() { return std::make_unique<HistoryCommand>(); }
std::unique_ptr<Command> MakeBisectCommand() { return std::make_unique<BisectCommand>(); }

}  // namespace hloscope
