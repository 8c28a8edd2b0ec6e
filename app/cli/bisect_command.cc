#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/dump_command.h"
#include "core/base/status_macros.h"
#include "core/eval/inputs.h"
#include "core/timeline/bisection.h"

namespace hloscope {
namespace {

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

std::unique_ptr<Command> MakeBisectCommand() { return std::make_unique<BisectCommand>(); }

}  // namespace hloscope
