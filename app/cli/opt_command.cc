#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/eval_flags.h"
#include "app/cli/module_output.h"
#include "app/cli/text_table.h"
#include "app/cli/verdict_output.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/verdict.h"
#include "core/io/module_writer.h"
#include "core/ir/verifier/verifier.h"
#include "core/passes/pipeline.h"
#include "core/picture/html_steps.h"
#include "core/timeline/external_command.h"
#include "core/timeline/stage_check.h"
#include "core/timeline/xla/xla_passes.h"
#include "core/xla/one_pass.h"

namespace hloscope {
namespace {

ExitCode ListPasses(Console& console) {
  const std::vector<Pass>& passes = PassRegistry::Builtin().passes();
  if (console.wants_json()) {
    Json list = Json::array();
    for (const Pass& pass : passes) {
      list.push_back({{"name", pass.name}, {"group", pass.group}, {"summary", pass.summary}});
    }
    console.PrintJson({{"passes", list}});
    return ExitCode::kYes;
  }
  TextTable rows;
  for (const Pass& pass : passes) rows.push_back({pass.name, pass.summary});
  PrintTable(rows, "ll", console.out(), {.indent = "", .has_titles = false});
  return ExitCode::kYes;
}

absl::StatusOr<ExitCode> ListXlaPasses(Console& console) {
  HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<std::string> names, XlaPassNames());
  Json list = Json::array();
  for (const std::string& name : names) {
    list.push_back({{"name", absl::StrCat(kXlaPrefix, name)}});
    if (!console.wants_json()) console.out() << kXlaPrefix << name << '\n';
  }
  if (console.wants_json()) console.PrintJson({{"passes", list}});
  return ExitCode::kYes;
}

// Rewrites count from 1, as for --max-rewrites.
std::string Describe(const Rewrite& rewrite, int64_t number) {
  std::string text =
      absl::StrFormat("rewrite %d: %s: %s%s: %s\n", number, rewrite.pass, rewrite.rule,
                      rewrite.reassociates ? " (reassociates)" : "", rewrite.why);
  for (const std::string& remark : rewrite.remarks) {
    absl::StrAppendFormat(&text, "  remark: %s\n", remark);
  }
  return text;
}

void Explain(const RewriteLog& log, std::ostream& out) {
  std::string text;
  int64_t number = 0;
  for (const Rewrite& rewrite : log.rewrites) text += Describe(rewrite, ++number);
  for (const Decline& decline : log.declines) {
    absl::StrAppendFormat(&text, "declined: %s: %s: %s\n", decline.pass, decline.rule, decline.why);
  }
  out << text << Count(number, "rewrite") << ", " << log.declines.size() << " declined"
      << (log.stopped_early ? "; stopped with more to do\n" : "\n");
}

Json ToJson(const HloModule& input, const PipelineResult& result) {
  const RewriteLog& log = result.log;
  // Null for an instruction that one rewrite made and another removed.
  const auto name = [&](InstructionId id) {
    const HloInstruction* found =
        input.Find(id) != nullptr ? input.Find(id) : result.module->Find(id);
    return found != nullptr ? Json(found->name()) : Json();
  };
  Json rewrites = Json::array();
  for (const Rewrite& rewrite : log.rewrites) {
    rewrites.push_back({{"pass", rewrite.pass},
                        {"rule", rewrite.rule},
                        {"reassociates", rewrite.reassociates},
                        {"instruction", name(rewrite.at)},
                        {"why", rewrite.why},
                        {"removed", rewrite.removed.size()},
                        {"added", rewrite.added.size()},
                        {"changed", rewrite.changed.size()},
                        {"remarks", rewrite.remarks}});
  }
  Json declines = Json::array();
  for (const Decline& decline : log.declines) {
    declines.push_back({{"pass", decline.pass},
                        {"rule", decline.rule},
                        {"instruction", name(decline.at)},
                        {"why", decline.why}});
  }
  return {{"changed", !log.rewrites.empty()},
          {"stopped_early", log.stopped_early},
          {"rewrites", std::move(rewrites)},
          {"declines", std::move(declines)}};
}

// Says what was wrong with the input, which does not count against the passes, and then what does.
void ReportProblems(const ModuleFile& file, std::vector<Diagnostic> old_problems,
                    const PipelineResult& result, Console& console, Json& answer) {
  answer["problems"] = Json::array();
  answer["faults"] = Json::array();
  for (Diagnostic& problem : old_problems) {
    problem.severity = Severity::kWarning;
    answer["problems"].push_back(ToJson(problem, file));
  }
  for (const Diagnostic& fault : result.faults) answer["faults"].push_back(ToJson(fault, file));
  console.err() << file.Format(old_problems) << file.Format(result.faults);
}

class Opt final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand("opt", "Run passes on a module, and print it");
    CLI::Option* file = app->add_option("file", path_, "The module, or - for standard input");
    app->add_option("--passes", passes_, "The passes to run, in order; xla:NAME is real XLA's")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    app->add_option("--max-rewrites", max_rewrites_, "Stop after this many rewrites")
        ->check(CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max(), "N"));
    app->add_flag("--explain", explain_, "Give each rewrite and decline on standard error");
    app->add_option("--steps", steps_, "Also write each rewrite, with its picture, as one page")
        ->type_name("OUT.html");
    app->add_option("--command", command_,
                    "Have this program change the module, in place of passes")
        ->type_name("'PROGRAM ARGS'")
        ->excludes("--passes", "--max-rewrites", "--explain", "--steps");
    app->add_flag("--check", check_, "Evaluate before and after, and compare the results");
    flags_.DeclareForCheck(*app);
    CLI::Option* proto =
        app->add_flag("--emit-proto", emit_proto_, "Write a binary HloModuleProto, not text");
    app->add_flag("--split-input-file", split_, "Take each module between '// -----' lines in turn")
        ->excludes(proto)
        ->excludes("--steps");
    app->add_option("-o,--output", output_,
                    "Write the module to this file; a proto if it ends in .pb or .pbtxt");
    app->add_flag("--list-passes", list_passes_, "List hloscope's passes")->excludes(file);
    app->add_flag("--list-xla-passes", list_xla_passes_, "List real XLA's")->excludes(file);
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    if (list_passes_) return ListPasses(console);
    if (list_xla_passes_) return ListXlaPasses(console);
    if (path_.empty()) return Invalid("opt needs a file, or --list-passes");
    std::erase(passes_, "");
    const bool to_file = !output_.empty() && output_ != "-";
    if (format() != ModuleFormat::kText && split_) {
      return Invalid("a proto holds only one module");
    }
    if (emit_proto_ && console.wants_json() && !to_file) {
      return Invalid("JSON cannot hold a proto; write that to a file with -o");
    }
    const std::vector<ModuleFile> files = console.ReadAll(path_);
    if (files.size() > 1 && !split_) {
      return Invalid("%s has %d modules; to take each in turn, add --split-input-file", path_,
                     files.size());
    }

    ExitCode code = ExitCode::kYes;
    Json answers = Json::array();
    std::vector<std::string> outputs;
    for (const ModuleFile& file : files) {
      if (!console.Accept(file)) return ExitCode::kTrouble;
      Json answer = Json::object();
      HLOSCOPE_ASSIGN_OR_RETURN(const ExitCode outcome,
                                Optimize(file, console, answer, outputs.emplace_back()));
      code = std::max(code, outcome);
      if (console.wants_json() && !to_file) answer["module"] = outputs.back();
      answers.push_back(std::move(answer));
    }

    const std::string output = absl::StrJoin(outputs, "\n// -----\n\n");
    if (!to_file && !console.wants_json()) console.out() << output;
    if (to_file && code == ExitCode::kYes) {
      HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(output_, output));
    }
    if (console.wants_json()) console.PrintJson(split_ ? Json{{"modules", answers}} : answers[0]);
    return code;
  }

 private:
  // Runs the passes on one module, and gives the result as it is to be written.
  absl::StatusOr<ExitCode> Optimize(const ModuleFile& file, Console& console, Json& answer,
                                    std::string& output) const {
    if (command_ || std::ranges::any_of(passes_, IsXlaPass)) {
      return RunElsewhere(file, console, answer, output);
    }
    const std::vector<Diagnostic> problems = Verify(*file.module);
    const auto start = std::chrono::steady_clock::now();
    HLOSCOPE_ASSIGN_OR_RETURN(PipelineResult result, RunPipeline(*file.module, passes_,
                                                                 {.max_rewrites = max_rewrites_,
                                                                  .known_problems = problems}));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    if (console.wants_json()) answer = ToJson(*file.module, result);
    answer["seconds"] = elapsed.count();
    if (explain_) Explain(result.log, console.err());
    ReportProblems(file, problems, result, console, answer);
    HLOSCOPE_ASSIGN_OR_RETURN(output, Serialize(*result.module, file, console, answer));
    if (HasErrors(result.faults)) return ExitCode::kNo;
    if (!check_ && !steps_) return ExitCode::kYes;
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr input, StageOf(file));
    const StagePtr stage = StageOfPasses(input, passes_, std::move(result));
    if (steps_) HLOSCOPE_RETURN_IF_ERROR(WriteSteps(*stage, file));
    return check_ ? Check(*input, *stage, file, console, answer) : ExitCode::kYes;
  }

  absl::Status WriteSteps(const Stage& stage, const ModuleFile& file) const {
    HLOSCOPE_RETURN_IF_ERROR(CheckKeepsModules(*steps_, {path_, file.name}));
    LayoutWorker worker;
    const Example* lesson = stage.parent()->origin_if<Stage::FromFile>()->lesson.get();
    HLOSCOPE_ASSIGN_OR_RETURN(const std::string page, WriteHtmlSteps(stage, lesson, worker));
    return WriteFileAtomically(*steps_, page);
  }

  // The same for --command and for XLA's passes, which keep no log of rewrites.
  absl::StatusOr<ExitCode> RunElsewhere(const ModuleFile& file, Console& console, Json& answer,
                                        std::string& output) const {
    if (steps_) return Invalid("only hloscope's own passes have steps");
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr input, StageOf(file));
    const auto start = std::chrono::steady_clock::now();
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr stage,
                              command_
                                  ? PreviewCommand(input, *command_)
                                  : PreviewPasses(input, passes_, {.max_rewrites = max_rewrites_}));
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const bool is_broken = HasErrors(stage->problems) && !HasErrors(input->problems);
    const ModuleFile printed{.name = stage->label};
    console.err() << printed.Format(stage->problems);
    answer = {{"changed", !stage->diff()->empty()},
              {"problems", Json::array()},
              {"faults", Json::array()},
              {"seconds", elapsed.count()}};
    if (const auto* by_xla = stage->origin_if<Stage::FromXla>()) {
      for (const std::string& note : by_xla->notes) console.err() << "note: " << note << '\n';
      answer["changed"] = !PassesChangedNothing(*stage);
      answer["notes"] = by_xla->notes;
    }
    for (const Diagnostic& problem : stage->problems) {
      answer[is_broken ? "faults" : "problems"].push_back(ToJson(problem, printed));
    }
    HLOSCOPE_ASSIGN_OR_RETURN(output, Serialize(*stage->module, file, console, answer));
    if (is_broken) return ExitCode::kNo;
    return check_ ? Check(*input, *stage, file, console, answer) : ExitCode::kYes;
  }

  static absl::StatusOr<StagePtr> StageOf(const ModuleFile& file) {
    return OpenStage({.name = file.name, .text = file.text, .module = file.module->Clone()});
  }

  ModuleFormat format() const { return emit_proto_ ? ModuleFormat::kProto : FormatOfName(output_); }

  absl::StatusOr<std::string> Serialize(const HloModule& module, const ModuleFile& file,
                                        Console& console, Json& answer) const {
    WrittenProto written = WriteModule(module, format());
    HLOSCOPE_RETURN_IF_ERROR(WarnOfLosses(written.losses, output_, {path_, file.name}, console));
    if (format() != ModuleFormat::kText || !written.losses.empty()) {
      answer["not_written"] = written.losses;
    }
    return std::move(written.bytes);
  }

  // Checks as the window does.
  absl::StatusOr<ExitCode> Check(const Stage& input, const Stage& stage, const ModuleFile& file,
                                 Console& console, Json& answer) const {
    HLOSCOPE_ASSIGN_OR_RETURN(const CheckOptions options, flags_.For(path_, file, console));
    const Verdict verdict = CheckStages(input, stage, *DiffStages(input, stage), options);
    PrintVerdict(verdict, console.err());
    answer["check"] = ToJson(verdict);
    if (verdict.agrees()) return ExitCode::kYes;
    if (verdict.outcome != Verdict::Outcome::kDifferent) return ExitCode::kTrouble;
    if (const absl::StatusOr<int64_t> faulty = FindFaultyRewrite(stage, options); faulty.ok()) {
      console.err() << "first at fault is "
                    << Describe(stage.log()->rewrites[*faulty], *faulty + 1);
      answer["check"]["faulty_rewrite"] = *faulty + 1;
    }
    return ExitCode::kNo;
  }

  std::string path_;
  std::vector<std::string> passes_;
  std::optional<std::string> command_;
  std::optional<std::string> steps_;
  std::optional<int64_t> max_rewrites_;
  std::string output_;
  bool explain_ = false;
  bool check_ = false;
  EvalFlags flags_;
  bool emit_proto_ = false;
  bool split_ = false;
  bool list_passes_ = false;
  bool list_xla_passes_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeOptCommand() { return std::make_unique<Opt>(); }

}  // namespace hloscope
