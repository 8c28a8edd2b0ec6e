#include <memory>
#include <optional>
#include <ostream>
#include <string>

#include <CLI/CLI.hpp>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/analysis/map/block_facts.h"
#include "core/analysis/map/module_map.h"
#include "core/analysis/map/module_summary.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

class MapCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand("map", "Print the blocks of a module as a tree");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("--depth", depth_, "How many levels to print; 4 by default, and all in JSON")
        ->type_name("N")
        ->check(CLI::PositiveNumber);
    app->add_flag("--summary", summary_,
                  "Print its parameters, types, collectives and library calls instead");
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;
    if (summary_) return PrintSummary(SummarizeModule(*file->module), console);
    const CostAnalysis costs(*file->module);
    const ModuleMap map(*file->module, costs);
    if (console.wants_json()) {
      console.PrintJson({{"root", BlockJson(map, BlockId::kRoot, 0)}});
      return ExitCode::kYes;
    }
    const Block& root = map[BlockId::kRoot];
    console.out() << root.name << ": " << Count(root.instruction_count, "instruction") << ", "
                  << HumanNumber(root.flops) << " flops\n";
    for (const BlockId child : root.children) Print(map, child, 1, console.out());
    return ExitCode::kYes;
  }

 private:
  static constexpr int kDefaultDepth = 4;

  static ExitCode PrintSummary(const ModuleSummary& summary, Console& console) {
    Json answer = {{"parameter_elements", summary.parameter_elements}};
    for (const auto& [key, rows] : {std::pair("parameters", &summary.parameters),
                                    {"types", &summary.types},
                                    {"collectives", &summary.collectives},
                                    {"library_calls", &summary.library_calls}}) {
      Json& list = answer[key] = Json::array();
      if (!console.wants_json() && !rows->empty()) console.out() << key << '\n';
      for (const auto& [name, first, count, bytes] : *rows) {
        list.push_back({{"name", name}, {"count", count}, {"bytes", bytes}});
        if (console.wants_json()) continue;
        console.out() << absl::StrFormat("%8s %10s  %s\n", GroupDigits(count), HumanBytes(bytes),
                                         name);
      }
    }
    if (console.wants_json()) console.PrintJson(answer);
    return ExitCode::kYes;
  }

  Json BlockJson(const ModuleMap& map, BlockId id, int depth) const {
    const Block& block = map[id];
    Json differing = Json::array();
    for (const InstanceId each : map.RepeatsOf(block.instances.front())) {
      if (map[each].difference.empty()) continue;
      differing.push_back({{"repeat", map[each].label}, {"difference", map[each].difference}});
    }
    Json children = Json::array();
    for (const BlockId child : block.children) {
      if (depth != depth_) children.push_back(BlockJson(map, child, depth + 1));
    }
    return {{"name", block.name},
            {"repeats", block.repeats.value_or(1)},
            {"repeats_known", block.repeats.has_value() && !block.may_end_sooner},
            {"differing", std::move(differing)},
            {"instructions", block.instruction_count},
            {"flops", block.flops},
            {"children", std::move(children)}};
  }

  void Print(const ModuleMap& map, BlockId id, int depth, std::ostream& out) const {
    const Block& block = map[id];
    const InstanceId first = block.instances.front();
    out << absl::StrFormat("%5s%*s%s", ShareText(block.flops, map[BlockId::kRoot].flops), 2 * depth,
                           "", block.name);
    if (const std::string count = CountText(block); !count.empty()) out << ' ' << count;
    if (const std::string likeness = LikenessText(map, first); !likeness.empty())
      out << ", " << likeness;
    const bool is_open = depth < depth_.value_or(kDefaultDepth) && !block.children.empty();
    if (!is_open) out << " (" << ContentsText(map, first) << ')';
    out << '\n';
    if (!is_open) return;
    for (const BlockId child : block.children) Print(map, child, depth + 1, out);
  }

  std::string path_;
  std::optional<int> depth_;
  bool summary_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeMapCommand() { return std::make_unique<MapCommand>(); }

}  // namespace hloscope
