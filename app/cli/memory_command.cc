#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "app/cli/dump_command.h"
#include "app/cli/metric_flags.h"
#include "app/cli/text_table.h"
#include "core/analysis/memory/holdings.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/timeline/measures/measures.h"

namespace hloscope {
namespace {

class MemoryCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        program.add_subcommand("memory", "Find the peak of memory, and what is live there");
    app->add_option("path", path_, "A module, a dump folder or a profile")->required();
    app->add_option("--module", module_, "Of a dump folder: its name or id; by default the largest")
        ->type_name("M");
    app->add_option("--stage", stage_, "Of a dump folder: a number, first or last")
        ->type_name("S")
        ->capture_default_str();
    app->add_option("--at", at_, "List what is live at this instruction or step, not at the peak")
        ->type_name("NAME");
    const std::map<std::string, HoldingKey> keys = {
        {"value", HoldingKey::kValue}, {"line", HoldingKey::kLine}, {"block", HoldingKey::kBlock}};
    app->add_option("--group")
        ->description("Put together alike values (the default), or those of a line or a block")
        ->check(CLI::IsMember(keys))
        ->type_name("BY")
        ->each([this, keys](const std::string& name) { key_ = keys.at(name); });
    app->add_option("--top", top_, "How many groups to list")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    app->add_flag("--curve", wants_curve_, "Also give the live bytes of every step");
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    std::optional<Recording> recording;
    int index = 0;
    if (std::error_code ignored; std::filesystem::is_directory(path_, ignored)) {
      HLOSCOPE_ASSIGN_OR_RETURN(const DumpModule dumped, console.ModuleOf(path_, module_));
      recording.emplace(dumped);
      HLOSCOPE_ASSIGN_OR_RETURN(index, dumped.FindStage(stage_));
    }
    const std::optional<ModuleFile> file =
        console.Read(recording ? recording->step(index).path : std::filesystem::path(path_));
    if (!file) return ExitCode::kTrouble;
    const HloModule& module = *file->module;
    const Reports reports = ReadReportsOf(file->name);
    console.Warn(reports.warnings);
    memory_ = MemoryUse::Of(module, reports.buffers.get());
    const CostAnalysis costs(module);
    map_.emplace(module, costs);
    std::vector<Advice> advice = Advise(memory_, costs, *map_);
    // Reading a file again gives the same ids.
    if (recording) NameMakersOfCopies(advice, *recording, index);
    HLOSCOPE_RETURN_IF_ERROR(FindStep());
    if (console.wants_json()) {
      console.PrintJson(AsJson(module, advice));
    } else {
      Print(module, advice, console.out());
    }
    return ExitCode::kYes;
  }

 private:
  absl::Status FindStep() {
    if (!at_) return absl::OkStatus();
    const Instructions& steps = memory_.steps;
    const auto named = std::ranges::find_if(
        steps, [&](Op op) { return op->name() == absl::StripPrefix(*at_, "%"); });
    auto step = static_cast<int32_t>(named - steps.begin());
    if (named == steps.end() &&
        !(absl::SimpleAtoi(*at_, &step) && step >= 0 && step < std::ssize(steps))) {
      return Invalid(
          "%s is neither an instruction that runs outside a fusion nor a step from 0 to %d", *at_,
          steps.size() - 1);
    }
    step_ = step;
    return absl::OkStatus();
  }

  int32_t StepIn(const MemorySpace& space) const { return step_.value_or(space.peak_step); }
  std::vector<Holding> HoldingsIn(const MemorySpace& space) {
    return GroupBuffers(space.LiveAt(StepIn(space)), key_, *map_, lines_);
  }

  void Print(const HloModule& module, const std::vector<Advice>& advice, std::ostream& out) {
    out << module.name() << ": " << Count(std::ssize(memory_.steps), "step") << ", from "
        << memory_.source << '\n';
    if (!memory_.caveat.empty()) out << "Note: " << memory_.caveat << ".\n";
    for (const MemorySpace& space : memory_.spaces) PrintSpace(space, out);
    if (!advice.empty()) out << "\nWhat may help\n";
    for (const Advice& each : advice) out << "  " << each.text << '\n';
  }

  void PrintSpace(const MemorySpace& space, std::ostream& out) {
    const auto place = [&](int32_t step) {
      return absl::StrCat(" at step ", step, ", ", DescribeStep(memory_.steps[step], *map_));
    };
    out << '\n'
        << (memory_.spaces.size() > 1 ? absl::StrCat("Memory space ", space.number, "\n") : "")
        << "Peak: " << HumanBytes(space.peak_bytes()) << place(space.peak_step) << '\n';
    if (space.allocated_bytes)
      out << "XLA allocates " << HumanBytes(*space.allocated_bytes) << '\n';
    const LiveBytes& live = space.curve[StepIn(space)];
    std::vector<std::string> roles;
    for (const MemoryRole role : kMemoryRoles) {
      if (live[role] > 0)
        roles.push_back(absl::StrCat(Spelling(role), " ", HumanBytes(live[role])));
    }
    out << "Live" << (step_ ? place(*step_) : " there") << ": " << absl::StrJoin(roles, ", ")
        << '\n';

    const std::vector<Holding> holdings = HoldingsIn(space);
    TextTable rows = {{"what", "arrays", "kind", "bytes", "padding", "steps", "source", "shape"}};
    int64_t rest = live.total();
    for (const Holding& holding : absl::MakeSpan(holdings).subspan(0, top_)) {
      rows.push_back({holding.name, GroupDigits(std::ssize(holding.buffers)),
                      std::string(Spelling(holding.largest().role)), HumanBytes(holding.bytes),
                      holding.padding > 0 ? HumanBytes(holding.padding) : "",
                      absl::StrCat(holding.first, "-", holding.last),
                      key_ == HoldingKey::kLine ? "" : holding.line, holding.shape});
      rest -= holding.bytes;
    }
    if (holdings.size() > top_) {
      rows.push_back({absl::StrCat(holdings.size() - top_, " more"), "", "", HumanBytes(rest)});
    }
    if (!holdings.empty()) PrintTable(rows, "lrlrrrll", out);
    if (wants_curve_) PrintCurve(space, out);
  }

  void PrintCurve(const MemorySpace& space, std::ostream& out) const {
    TextTable rows = {{"step", "instruction", "bytes"}};
    for (size_t step = 0; step < space.curve.size(); ++step) {
      rows.push_back(
          {absl::StrCat(step), memory_.steps[step]->Ref(), GroupDigits(space.curve[step].total())});
    }
    out << '\n';
    PrintTable(rows, "rlr", out);
  }

  Json AsJson(const HloModule& module, const std::vector<Advice>& advice) {
    Json spaces = Json::array();
    for (const MemorySpace& space : memory_.spaces) spaces.push_back(AsJson(space));
    Json hints = Json::array();
    for (const Advice& each : advice) {
      hints.push_back({{"kind", std::string(Spelling(each.kind))},
                       {"instruction", each.instruction->name()},
                       {"bytes", each.bytes},
                       {"text", each.text}});
    }
    return {{"module", module.name()},
            {"from", memory_.source},
            {"caveat", OrNull(memory_.caveat)},
            {"steps", memory_.steps.size()},
            {"peak_bytes", spaces[0]["peak_bytes"]},
            {"allocated_bytes", spaces[0]["allocated_bytes"]},
            {"spaces", spaces},
            {"advice", std::move(hints)}};
  }

  Json AsJson(const MemorySpace& space) {
    const std::vector<Holding> holdings = HoldingsIn(space);
    Json live = Json::array();
    for (const Holding& holding : absl::MakeSpan(holdings).subspan(0, top_)) {
      live.push_back({{"name", holding.name},
                      {"instruction", holding.largest().value.instruction->name()},
                      {"arrays", holding.buffers.size()},
                      {"kind", std::string(Spelling(holding.largest().role))},
                      {"bytes", holding.bytes},
                      {"padding_bytes", holding.padding},
                      {"first_step", holding.first},
                      {"last_step", holding.last},
                      {"source", OrNull(holding.line)},
                      {"shape", holding.shape}});
    }
    Json answer = {
        {"space", space.number},
        {"peak_bytes", space.peak_bytes()},
        {"allocated_bytes", space.allocated_bytes ? Json(*space.allocated_bytes) : Json()},
        {"peak_step", space.peak_step},
        {"peak_instruction", memory_.steps[space.peak_step]->name()},
        {"step", StepIn(space)}};
    for (const MemoryRole role : kMemoryRoles) {
      answer[absl::StrCat(Spelling(role), "_bytes")] = space.curve[StepIn(space)][role];
    }
    answer["live"] = std::move(live);
    for (size_t step = 0; wants_curve_ && step < space.curve.size(); ++step) {
      answer["curve"].push_back(
          {{"instruction", memory_.steps[step]->name()}, {"bytes", space.curve[step].total()}});
    }
    return answer;
  }

  std::string path_;
  std::optional<std::string> module_;
  std::string stage_ = "last";
  std::optional<std::string> at_;
  HoldingKey key_ = HoldingKey::kValue;
  size_t top_ = 10;
  bool wants_curve_ = false;

  MemoryUse memory_;
  std::optional<ModuleMap> map_;
  SourceLines lines_;
  std::optional<int32_t> step_;
};

}  // namespace

std::unique_ptr<Command> MakeMemoryCommand() { return std::make_unique<MemoryCommand>(); }

}  // namespace hloscope
