#include <algorithm>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/analysis/cost.h"
#include "core/analysis/loops/loop_slots.h"
#include "core/analysis/statistics.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_agreement.h"

namespace hloscope {
namespace {

using Table = std::vector<std::vector<std::string>>;

// `alignment` has an 'l' or an 'r' for each column.
void PrintTable(const Table& rows, absl::string_view alignment, std::ostream& out) {
  std::vector<int> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max<int>(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppendFormat(&line, "  %*s", alignment[i] == 'l' ? -widths[i] : widths[i], row[i]);
    }
    out << absl::StripTrailingAsciiWhitespace(line) << '\n';
  }
}

class Report {
 public:
  Report(const HloModule& module, size_t max_costliest)
      : module_(module),
        costs_(module),
        statistics_(GatherStatistics(module, costs_, max_costliest)),
        loops_(ListLoops(module)) {}

  void Print(std::ostream& out) const {
    const Cost& total = costs_.Of(*module_.entry());
    out << module_.name() << ": " << Count(std::ssize(module_.computations()), "computation")
        << ", " << Count(module_.instruction_count(), "instruction") << ", "
        << Count(std::ssize(loops_), "loop") << "\nOne run: about " << HumanNumber(total.flops)
        << " flops, and " << HumanBytes(total.bytes) << " read and written"
        << (total.has_unknown_trips ? ", counting one trip where the number is unknown" : "")
        << "\n\nOpcodes\n";
    Table opcodes = {{"opcode", "count", "flops", "bytes"}};
    for (const auto& [opcode, count, cost] : statistics_.opcodes) {
      opcodes.push_back(
          {opcode, GroupDigits(count), HumanNumber(cost.flops), HumanBytes(cost.bytes)});
    }
    PrintTable(opcodes, "lrrr", out);

    Table costliest = {{"instruction", "opcode", "in", "runs", "flops", "bytes"}};
    for (const auto& [id, runs, cost] : statistics_.costliest) {
      costliest.push_back({At(id).Ref(), std::string(At(id).opcode_spelling()),
                           At(id).parent()->name(), HumanNumber(runs), HumanNumber(cost.flops),
                           HumanBytes(cost.bytes)});
    }
    if (!statistics_.costliest.empty()) {
      out << "\nCostliest instructions\n";
      PrintTable(costliest, "lllrrr", out);
    }
    for (const LoopEntry& loop : loops_) PrintLoop(loop, out);
  }

  Json ToJson() const {
    Json opcodes = Json::array();
    for (const auto& [opcode, count, cost] : statistics_.opcodes) {
      opcodes.push_back(
          {{"opcode", opcode}, {"count", count}, {"flops", cost.flops}, {"bytes", cost.bytes}});
    }
    Json costliest = Json::array();
    for (const auto& [id, runs, cost] : statistics_.costliest) {
      costliest.push_back({{"instruction", At(id).name()},
                           {"opcode", std::string(At(id).opcode_spelling())},
                           {"computation", At(id).parent()->name()},
                           {"runs", runs},
                           {"flops", cost.flops},
                           {"bytes", cost.bytes}});
    }
    Json loops = Json::array();
    for (const LoopEntry& loop : loops_) loops.push_back(ToJson(loop));
    const Cost& total = costs_.Of(*module_.entry());
    return {{"module", module_.name()},
            {"computations", module_.computations().size()},
            {"instructions", module_.instruction_count()},
            {"flops", total.flops},
            {"bytes", total.bytes},
            {"has_unknown_trips", total.has_unknown_trips},
            {"opcodes", std::move(opcodes)},
            {"costliest", std::move(costliest)},
            {"loops", std::move(loops)}};
  }

 private:
  const HloInstruction& At(InstructionId id) const { return *module_.Find(id); }

  void PrintLoop(const LoopEntry& entry, std::ostream& out) const {
    constexpr size_t kReadersShown = 2;
    const HloInstruction& loop = At(entry.loop);
    out << "\nwhile " << loop.Ref() << " in " << loop.parent()->name()
        << (entry.parent ? ", inside " + At(loops_[*entry.parent].loop).Ref() : "") << ": "
        << (entry.trip_count ? Count(*entry.trip_count, "trip") : "trip count unknown") << ", "
        << HumanBytes(static_cast<double>(loop.shape().ByteSize())) << " of state\n";
    Table rows = {{"slot", "shape", "bytes", "role", "first value", "writer", "readers"}};
    for (const LoopSlot& slot : LoopSlots(loop)) {
      std::string readers =
          absl::StrJoin(absl::MakeSpan(slot.readers).subspan(0, kReadersShown), ", ",
                        [&](std::string* text, InstructionId id) { *text += At(id).Ref(); });
      if (slot.readers.size() > kReadersShown) {
        absl::StrAppend(&readers, " and ", slot.readers.size() - kReadersShown, " more");
      }
      rows.push_back({absl::StrJoin(slot.index, ","), Brief(slot.shape),
                      HumanBytes(static_cast<double>(slot.bytes)), std::string(Spelling(slot.role)),
                      At(slot.first_value).Ref(), slot.writer ? At(*slot.writer).Ref() : "",
                      readers});
    }
    PrintTable(rows, "llrllll", out);
  }

  Json ToJson(const LoopEntry& entry) const {
    const HloInstruction& loop = At(entry.loop);
    Json slots = Json::array();
    for (const LoopSlot& slot : LoopSlots(loop)) {
      Json readers = Json::array();
      for (const InstructionId id : slot.readers) readers.push_back(At(id).name());
      slots.push_back({{"index", std::vector<int64_t>(slot.index.begin(), slot.index.end())},
                       {"shape", slot.shape.ToString()},
                       {"bytes", slot.bytes},
                       {"role", std::string(Spelling(slot.role))},
                       {"first_value", At(slot.first_value).name()},
                       {"writer", slot.writer ? Json(At(*slot.writer).name()) : Json()},
                       {"readers", std::move(readers)},
                       {"used_after_loop", slot.used_after_loop}});
    }
    return {{"while", loop.name()},
            {"computation", loop.parent()->name()},
            {"inside", entry.parent ? Json(At(loops_[*entry.parent].loop).name()) : Json()},
            {"trip_count", entry.trip_count ? Json(*entry.trip_count) : Json()},
            {"flops", costs_.Of(loop).flops},
            {"bytes", costs_.Of(loop).bytes},
            {"slots", std::move(slots)}};
  }

  const HloModule& module_;
  CostAnalysis costs_;
  ModuleStatistics statistics_;
  std::vector<LoopEntry> loops_;
};

class StatsCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand(
        "stats", "Count opcodes, estimate costs, and list loops with their slots");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("--top", top_, "How many of the costliest instructions to list")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    return app;
  }

  ExitCode Run(Console& console) override {
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;
    const Report report(*file->module, top_);
    if (console.wants_json()) {
      console.PrintJson(report.ToJson());
    } else {
      report.Print(console.out());
    }
    return ExitCode::kYes;
  }

 private:
  std::string path_;
  size_t top_ = 10;
};

}  // namespace

std::unique_ptr<Command> MakeStatsCommand() { return std::make_unique<StatsCommand>(); }

}  // namespace hloscope
