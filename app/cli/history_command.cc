#include <algorithm>
#include <memory>
#include <ostream>
#include <string>
#include <utility>

#include <CLI/CLI.hpp>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/change_output.h"
#include "app/cli/dump_command.h"
#include "core/base/status_macros.h"
#include "core/timeline/history.h"

namespace hloscope {
namespace {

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
  absl::StatusOr<InstructionPlace> Find(const Recording& recording) const {
    if (!stage_) return FindInstructionByName(recording, name_);
    HLOSCOPE_ASSIGN_OR_RETURN(const int stage, recording.module().FindStage(*stage_));
    return FindInstructionByName(recording, name_, stage);
  }

  absl::StatusOr<ExitCode> Answer(const DumpFolder& /*dump*/,
                                  absl::Span<const DumpModule* const> modules,
                                  Console& console) override {
    absl::Status first_miss;
    for (const DumpModule* module : modules) {
      const Recording recording(*module, /*cache_bytes=*/0);
      const absl::StatusOr<InstructionPlace> place = Find(recording);
      first_miss.Update(place.status());
      if (!place.ok()) continue;
      if (modules.size() > 1) {
        console.err() << "note: " << module->Label()
                      << " is the largest module that has it; --module chooses another\n";
      }
      return Trace(recording, *place, console);
    }
    return first_miss;
  }

  static absl::StatusOr<ExitCode> Trace(const Recording& recording, const InstructionPlace& place,
                                        Console& console) {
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
                         {"found_in", recording.step(place.stage).Number()},
                         {"events", std::move(events)},
                         {"unreadable", std::move(unreadable)}});
      return ExitCode::kYes;
    }
    int width = 0;
    for (const HistoryEvent& event : history.events) {
      width = std::max(width, static_cast<int>(event.name.size()));
    }
    for (const HistoryEvent& event : history.events) {
      console.out() << absl::StrFormat("%-5s  %%%-*s  %s%s\n", recording.step(event.stage).Number(),
                                       width, event.name, event.is_guess ? "a guess: " : "",
                                       event.description);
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

}  // namespace

std::unique_ptr<Command> MakeHistoryCommand() { return std::make_unique<HistoryCommand>(); }

}  // namespace hloscope
