#include <chrono>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include <CLI/CLI.hpp>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/dump_command.h"
#include "app/cli/eval_flags.h"
#include "app/cli/verdict_output.h"
#include "app/cli/xla_flags.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/timeline/dump_bisection.h"
#include "core/timeline/recording.h"
#include "core/timeline/timeline.h"
#include "core/timeline/xla/confirmation.h"

namespace hloscope {
namespace {

// Says where a bisection is, at most once in two seconds, so a quick one says nothing.
class BisectProgress {
 public:
  explicit BisectProgress(std::ostream& out) : out_(out) {}

  void operator()(const DumpModule& module, int stage) {
    if (Clock::now() - last_ < std::chrono::seconds(2)) return;
    last_ = Clock::now();
    out_ << "checking " << module.Label() << ", stage " << stage + 1 << " of "
         << module.stages.size() << ": " << module.stages[stage].Title() << '\n';
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::ostream& out_;
  Clock::time_point last_ = Clock::now();
};

Json ToJson(const ModuleBisection& result) {
  constexpr const char* kSources[] = {"seeded", "files", "snapshot"};
  const Bisection& bisection = result.bisection;
  const std::vector<DumpStage>& stages = result.module->stages;
  Json answer = {{"module", result.module->Label()},
                 {"outcome", std::string(Spelling(bisection.outcome))},
                 {"summary", bisection.summary},
                 {"detail", bisection.detail},
                 {"inputs", kSources[static_cast<size_t>(result.inputs)]}};
  if (const std::optional<Bisection::Culprit>& culprit = bisection.culprit) {
    answer.update(ToJson(stages[culprit->stage]));
    answer["previous_file"] = stages[culprit->last_agreeing].path.string();
    answer["instruction"] = OrNull(culprit->instruction_name);
    answer["fault"] = std::string(Spelling(culprit->kind));
    if (culprit->witness) answer["witness"] = ToJson(*culprit->witness);
  }
  answer["agreeing_count"] = bisection.agreeing_count;
  if (const auto& places = bisection.places) {
    answer["places"] = {{"checked", places->checked}, {"total", places->total}};
  }
  answer["skipped"] = Json::array();
  for (const Bisection::Skipped& skipped : bisection.skipped) {
    answer["skipped"]
        .emplace_back(ToJson(stages[skipped.stage]))
        .update({{"reason", skipped.reason},
                 {"covered", skipped.is_covered},
                 {"unchecked_places", ToJson(skipped.unchecked_places)}});
  }
  answer["remarks"] = Json::array();
  for (const auto& [stage, text] : bisection.remarks) {
    answer["remarks"].emplace_back(ToJson(stages[stage]))["remark"] = text;
  }
  return answer;
}

Json ToJson(const DumpBisection& all) {
  Json answer = ToJson(all.deciding());
  answer["outcome"] = std::string(Spelling(all.outcome));
  answer["summary"] = all.summary;
  Verdict::Places sum;
  for (const ModuleBisection& each : all.modules) {
    answer["modules"].push_back(ToJson(each));
    if (const auto& places = each.bisection.places) {
      answer["places"] = {{"checked", sum.checked += places->checked},
                          {"total", sum.total += places->total}};
    }
  }
  return answer;
}

void Print(const ModuleBisection& result, bool with_detail, std::ostream& out) {
  const Bisection& bisection = result.bisection;
  const std::vector<DumpStage>& stages = result.module->stages;
  absl::string_view last_reason;
  for (const auto& [stage, reason, is_covered, unchecked_places] : bisection.skipped) {
    if (reason != std::exchange(last_reason, reason)) out << "skipped: " << reason << '\n';
    out << absl::StrFormat("  %-5s  %s%s\n", stages[stage].Number(), stages[stage].Title(),
                           is_covered ? " (covered: the stages around it agree)" : "");
    if (!is_covered) PrintUnchecked(unchecked_places, out);
  }
  for (const auto& [stage, text] : bisection.remarks) {
    out << "remark on stage " << stages[stage].Number() << ": " << text << '\n';
  }
  out << bisection.summary;
  if (bisection.culprit) {
    const DumpStage& step = stages[bisection.culprit->stage];
    out << " (stage " << step.Number() << ")\n  " << step.path.string();
  }
  out << '\n';
  if (with_detail) out << bisection.detail << '\n';
}

// The answer comes last, where a long output leaves it in sight.
void Print(const DumpBisection& all, std::ostream& out) {
  const ModuleBisection& deciding = all.deciding();
  if (all.modules.size() == 1) return Print(deciding, /*with_detail=*/true, out);
  for (const ModuleBisection& each : all.modules) {
    if (&each == &deciding) continue;
    const Bisection& bisection = each.bisection;
    const bool is_one_line = bisection.skipped.empty() && bisection.remarks.empty();
    out << each.module->Label() << (is_one_line ? ": " : ":\n");
    Print(each, bisection.outcome != Bisection::Outcome::kAgree, out);
  }
  out << '\n' << deciding.module->Label() << ":\n";
  Print(deciding, /*with_detail=*/true, out);
  if (all.summary != deciding.bisection.summary) out << '\n' << all.summary << '\n';
}

Json ToJson(const XlaConfirmation& confirmation) {
  Json answer = {{"outcome", std::string(Spelling(confirmation.outcome))},
                 {"summary", confirmation.summary},
                 {"jaxlib", confirmation.jaxlib_version},
                 {"element", confirmation.element}};
  for (const auto& [of, value, is_right] : confirmation.results) {
    answer["results"].push_back({{"of", of}, {"value", value}, {"agrees", is_right}});
  }
  return answer;
}

class BisectCommand final : public DumpCommand {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        DeclareWithFolder(program, "bisect", "Find the first stage of a dump whose results differ");
    flags_.DeclareForCheck(*app);
    app->add_flag("--confirm", confirm_, "Then run real XLA, with and without the guilty pass");
    DeclareXlaFlags(*app, xla_);
    app->add_option("--reproducer", reproducer_,
                    "Write the place at fault into this new or empty folder, as two small modules "
                    "with inputs")
        ->type_name("DIR");
    return app;
  }

 private:
  absl::StatusOr<ExitCode> Answer(const DumpFolder& dump,
                                  absl::Span<const DumpModule* const> modules,
                                  Console& console) override {
    HLOSCOPE_ASSIGN_OR_RETURN(
        const DumpBisection all,
        BisectModules(modules, flags_.request(), flags_.limits(), BisectProgress(console.err())));
    for (const ModuleBisection& each : all.modules) console.Warn(each.warnings);
    if (all.deciding().inputs == Inputs::Source::kSnapshot) {
      console.err() << "note: the inputs include those of "
                    << Count(std::ssize(all.deciding().module->snapshots), "snapshot") << '\n';
    }
    if (!console.wants_json()) Print(all, console.out());
    Json answer = ToJson(all);
    const ExitCode of_xla =
        confirm_ ? Confirm(dump, all.deciding(), console, answer) : ExitCode::kYes;
    if (console.wants_json()) console.PrintJson(answer);
    if (all.outcome == Bisection::Outcome::kFound) {
      if (!reproducer_.empty()) HLOSCOPE_RETURN_IF_ERROR(WriteReproducer(all.deciding(), console));
      return ExitCode::kNo;
    }
    if (!reproducer_.empty())
      console.err() << "note: no fault was found, so there is no reproducer\n";
    if (of_xla != ExitCode::kYes) return of_xla;
    return all.outcome == Bisection::Outcome::kAgree ? ExitCode::kYes : ExitCode::kTrouble;
  }

  // A failure here loses nothing of the bisection.
  ExitCode Confirm(const DumpFolder& dump, const ModuleBisection& found, Console& console,
                   Json& answer) const {
    const Timeline timeline(std::make_shared<const DumpFolder>(dump),
                            static_cast<int>(found.module - dump.modules.data()));
    const absl::StatusOr<XlaConfirmation> confirmation =
        ConfirmWithXla(timeline, found.bisection.culprit, flags_.request(), flags_.limits(), xla_);
    if (!confirmation.ok()) {
      console.err() << "hloscope-cli: error: cannot confirm: " << confirmation.status().message()
                    << '\n';
      answer["xla"] = {{"error", std::string(confirmation.status().message())}};
      return ExitCode::kTrouble;
    }
    answer["xla"] = ToJson(*confirmation);
    if (!console.wants_json()) console.out() << '\n' << confirmation->Describe() << '\n';
    return confirmation->outcome == XlaConfirmation::Outcome::kAgrees ? ExitCode::kYes
                                                                      : ExitCode::kNo;
  }

  absl::Status WriteReproducer(const ModuleBisection& found, Console& console) const {
    const absl::StatusOr<Reproducer> reproducer =
        ReproducerOf(found.bisection, Recording(*found.module), flags_.limits());
    if (!reproducer.ok())
      return Invalid("there is no reproducer: %s", reproducer.status().message());
    HLOSCOPE_RETURN_IF_ERROR(reproducer->Write(reproducer_));
    console.err() << "note: wrote a reproducer to " << reproducer_ << '\n';
    return absl::OkStatus();
  }

  bool confirm_ = false;
  XlaOptions xla_;
  EvalFlags flags_;
  std::string reproducer_;
};

}  // namespace

std::unique_ptr<Command> MakeBisectCommand() { return std::make_unique<BisectCommand>(); }

}  // namespace hloscope
