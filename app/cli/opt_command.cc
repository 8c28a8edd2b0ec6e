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
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/verdict.h"
#include "core/io/text/printer.h"
#include "core/ir/verifier/verifier.h"
#include "core/passes/pipeline.h"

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
  int width = 0;
  for (const Pass& pass : passes) width = std::max(width, static_cast<int>(pass.name.size()));
  for (const Pass& pass : passes) {
    console.out() << absl::StrFormat("%-*s  %s\n", width, pass.name, pass.summary);
  }
  return ExitCode::kYes;
}

void Explain(const RewriteLog& log, std::ostream& out) {
  std::string text;
  int64_t number = 0;
  for (const Rewrite& rewrite : log.rewrites) {
    absl::StrAppendFormat(&text, "rewrite %d: %s: %s%s: %s\n", ++number, rewrite.pass, rewrite.rule,
                          rewrite.reassociates ? " (reassociates)" : "", rewrite.why);
    for (const std::string& remark : rewrite.remarks) {
      absl::StrAppendFormat(&text, "  remark: %s\n", remark);
    }
  }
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

Json ToJson(const Verdict& verdict) {
  constexpr const char* kOutcomes[] = {"same", "same_within_rounding", "different", "not_checked"};
  return {{"outcome", kOutcomes[static_cast<size_t>(verdict.outcome)]},
          {"summary", verdict.summary},
          {"detail", verdict.detail}};
}

ExitCode ExitCodeOf(const Verdict& verdict) {
  if (verdict.outcome == Verdict::Outcome::kNotChecked) return ExitCode::kTrouble;
  return verdict.outcome == Verdict::Outcome::kDifferent ? ExitCode::kNo : ExitCode::kYes;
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

class OptCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand("opt", "Run passes on a module, and print it");
    CLI::Option* file = app->add_option("file", path_, "The module, or - for standard input");
    app->add_option("--passes", passes_, "The passes to run, in order")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
    app->add_option("--max-rewrites", max_rewrites_, "Stop after this many rewrites")
        ->check(CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max(), "N"));
    app->add_flag("--explain", explain_, "Give each rewrite and decline on standard error");
    app->add_flag("--check", check_, "Evaluate before and after, and compare the results");
    app->add_option("-o,--output", output_, "Write the module to this file");
    app->add_flag("--list-passes", list_passes_, "List the passes")->excludes(file);
    return app;
  }

  ExitCode Run(Console& console) override {
    if (list_passes_) return ListPasses(console);
    if (path_.empty()) return console.Trouble(Invalid("opt needs a file, or --list-passes"));
    std::erase(passes_, "");
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;

    const std::vector<Diagnostic> problems = Verify(*file->module);
    const auto start = std::chrono::steady_clock::now();
    const absl::StatusOr<PipelineResult> result = RunPipeline(
        *file->module, passes_, {.max_rewrites = max_rewrites_, .known_problems = problems});
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    if (!result.ok()) return console.Trouble(result.status());

    Json answer = console.wants_json() ? ToJson(*file->module, *result) : Json::object();
    answer["seconds"] = elapsed.count();
    if (explain_) Explain(result->log, console.err());
    ReportProblems(*file, problems, *result, console, answer);
    ExitCode code = HasErrors(result->faults) ? ExitCode::kNo : ExitCode::kYes;
    if (check_ && code == ExitCode::kYes) {
      const Verdict verdict = Check(*file->module, *result);
      console.err() << "check: " << verdict.summary << '\n';
      if (!verdict.detail.empty()) console.err() << verdict.detail << '\n';
      answer["check"] = ToJson(verdict);
      code = ExitCodeOf(verdict);
    }

    const std::string text = PrintModule(*result->module);
    if (output_.empty() || output_ == "-") {
      if (console.wants_json()) answer["module"] = text;
      if (!console.wants_json()) console.out() << text;
    } else if (code == ExitCode::kYes) {
      if (const absl::Status written = WriteFileAtomically(output_, text); !written.ok()) {
        return console.Trouble(written);
      }
    }
    if (console.wants_json()) console.PrintJson(answer);
    return code;
  }

 private:
  static Verdict Check(const HloModule& input, const PipelineResult& result) {
    return CheckSameResults(input, *result.module, {.related_by_id = true});
  }

  std::string path_;
  std::vector<std::string> passes_;
  std::optional<int64_t> max_rewrites_;
  std::string output_;
  bool explain_ = false;
  bool check_ = false;
  bool list_passes_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeOptCommand() { return std::make_unique<OptCommand>(); }

}  // namespace hloscope
