#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "app/cli/metric_flags.h"
#include "app/cli/ranking_output.h"
#include "app/cli/text_table.h"
#include "core/analysis/cost.h"
#include "core/analysis/loops/loop_slots.h"
#include "core/analysis/statistics.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/inference/shape_agreement.h"

namespace hloscope {
namespace {

class Report {
 public:
  Report(const HloModule& module, const CostAnalysis& costs, const Metric& metric,
         const Timing* timing, size_t max_costliest)
      : module_(module),
        costs_(costs),
        metric_(metric),
        timing_(timing),
        ranking_(Rank(module, costs, metric, {.count = max_costliest, .timing = timing})),
        statistics_(GatherStatistics(module, costs_, max_costliest)),
        loops_(ListLoops(module)) {}

  void Print(std::ostream& out) const {
    const Cost& total = costs_.Of(*module_.entry());
    out << module_.name() << ": " << Count(std::ssize(module_.computations()), "computation")
        << ", " << Count(module_.instruction_count(), "instruction") << ", "
        << Count(std::ssize(loops_), "loop") << "\nOne run: about " << HumanNumber(total.flops)
        << " flops, and " << HumanBytes(total.bytes) << " read and written"
        << (total.has_unknown_trips ? ", counting a loop of unknown length at its cap, or once"
                                    : "")
        << '\n';
    if (!costs_.uncounted().empty()) out << "Besides, " << DescribeUncounted(costs_) << '\n';
    if (timing_ != nullptr) {
      const double matched = timing_->seconds - timing_->unmatched_seconds;
      out << "Profile " << timing_->profile << ": "
          << HumanSeconds(matched / static_cast<double>(timing_->executions))
          << " a run on one device, over " << Count(timing_->executions, "execution") << "; "
          << timing_->Describe() << '\n';
    }
    if (metric_.kind() == MetricKind::kMemory && !metric_.caveat().empty()) {
      out << "Of memory, note that " << metric_.caveat() << '\n';
    }
    out << "\nOpcodes\n";
    TextTable opcodes = {{"opcode", "count", "flops", "bytes"}};
    for (const auto& [opcode, count, cost] : statistics_.opcodes) {
      opcodes.push_back(
          {opcode, GroupDigits(count), HumanNumber(cost.flops), HumanBytes(cost.bytes)});
    }
    PrintTable(opcodes, "lrrr", out);

    PrintRanking(ranking_, metric_, out);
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
    Json uncounted = Json::array();
    for (const Op op : costs_.uncounted()) {
      uncounted.push_back({{"instruction", op->name()}, {"kernel", KernelName(*op)}});
    }
    Json answer = {{"module", module_.name()},
                   {"computations", module_.computations().size()},
                   {"instructions", module_.instruction_count()},
                   {"flops", total.flops},
                   {"bytes", total.bytes},
                   {"has_unknown_trips", total.has_unknown_trips},
                   {"opcodes", std::move(opcodes)},
                   {"costliest", std::move(costliest)},
                   {"uncounted", std::move(uncounted)},
                   {"ranking", hloscope::ToJson(ranking_, metric_)},
                   {"loops", std::move(loops)}};
    if (timing_ != nullptr) answer.update(hloscope::ToJson(*timing_, costs_));
    return answer;
  }

 private:
  const HloInstruction& At(InstructionId id) const { return *module_.Find(id); }

  void PrintLoop(const LoopEntry& entry, std::ostream& out) const {
    constexpr size_t kReadersShown = 2;
    const HloInstruction& loop = At(entry.loop);
    out << "\nwhile " << loop.Ref() << " in " << loop.parent()->name()
        << (entry.parent ? ", inside " + At(loops_[*entry.parent].loop).Ref() : "") << ": "
        << DescribeTrips(entry) << ", " << HumanBytes(static_cast<double>(loop.shape().ByteSize()))
        << " of state\n";
    if (const std::string why = WhyNoSlots(loop); !why.empty()) {
      out << why << '\n';
      return;
    }
    TextTable rows = {
        {"slot", "name", "shape", "bytes", "role", "first value", "writer", "readers"}};
    for (const LoopSlot& slot : LoopSlots(loop)) {
      std::string readers =
          absl::StrJoin(absl::MakeSpan(slot.readers).subspan(0, kReadersShown), ", ",
                        [&](std::string* text, InstructionId id) { *text += At(id).Ref(); });
      if (slot.readers.size() > kReadersShown) {
        absl::StrAppend(&readers, " and ", slot.readers.size() - kReadersShown, " more");
      }
      rows.push_back({absl::StrJoin(slot.index, ","), slot.name, Brief(slot.shape),
                      HumanBytes(static_cast<double>(slot.bytes)), std::string(Spelling(slot.role)),
                      At(slot.first_value).Ref(), slot.writer ? At(*slot.writer).Ref() : "",
                      readers});
    }
    PrintTable(rows, "lllrllll", out);
  }

  Json ToJson(const LoopEntry& entry) const {
    const HloInstruction& loop = At(entry.loop);
    Json slots = Json::array();
    for (const LoopSlot& slot : LoopSlots(loop)) {
      Json readers = Json::array();
      for (const InstructionId id : slot.readers) readers.push_back(At(id).name());
      slots.push_back({{"index", slot.index},
                       {"name", slot.name},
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
            {"max_trip_count", entry.max_trip_count ? Json(*entry.max_trip_count) : Json()},
            {"problem", WhyNoSlots(loop)},
            {"flops", costs_.Of(loop).flops},
            {"bytes", costs_.Of(loop).bytes},
            {"slots", std::move(slots)}};
  }

  const HloModule& module_;
  const CostAnalysis& costs_;
  const Metric& metric_;
  const Timing* timing_;
  std::vector<RankedGroup> ranking_;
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
    metric_flags_.Declare(*app, "What to rank them by; by default flops, or with a profile time");
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;
    const HloModule& module = *file->module;
    HLOSCOPE_ASSIGN_OR_RETURN(const std::shared_ptr<const Profile> profile,
                              metric_flags_.ReadProfile());
    Reports reports = ReadReportsOf(file->name);
    console.Warn(reports.warnings);
    if (profile != nullptr) reports.profile = profile;
    std::optional<Timing> timing;
    if (reports.profile != nullptr) timing = Timing::Of(module, *reports.profile);
    if (timing && timing->is_doubtful()) {
      console.err() << "warning: " << timing->profile << ": " << timing->Describe() << '\n';
    }
    const CostAnalysis costs(module);
    const MetricKind usual = timing ? MetricKind::kTime : MetricKind::kFlops;
    HLOSCOPE_ASSIGN_OR_RETURN(
        const Metric metric, Measure(metric_flags_.kind().value_or(usual), module, costs, reports));
    const Report report(module, costs, metric, timing ? &*timing : nullptr, top_);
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
  MetricFlags metric_flags_;
};

}  // namespace

std::unique_ptr<Command> MakeStatsCommand() { return std::make_unique<StatsCommand>(); }

}  // namespace hloscope
