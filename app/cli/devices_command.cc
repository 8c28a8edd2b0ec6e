#include <algorithm>
#include <memory>
#include <optional>
#include <ostream>
#include <string>

#include <CLI/CLI.hpp>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/analysis/communication/communication.h"
#include "core/analysis/metric/source_lines.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

Json DeviceGroupsJson(const HloInstruction& instruction) {
  Json lists = Json::array();
  for (const Dims& group : GroupsOf(instruction, NamedDevices(*instruction.parent()->parent()))
                               .value_or(DeviceGroups())
                               .groups)
    lists.push_back(group);
  return lists;
}

class DevicesCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app = program.add_subcommand(
        "devices", "List collectives by bytes sent, and the largest replicated arrays");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("--top", top_, "How many of each")->capture_default_str();
    app->add_option("--instruction", name_, "Instead, list this one's tiles or groups");
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;
    if (name_.empty()) return List(*file->module, console);
    const Op instruction = file->module->FindInstruction(absl::StripPrefix(name_, "%"));
    if (instruction == nullptr) return Invalid("there is no instruction %s", name_);
    return Show(*instruction, console);
  }

 private:
  ExitCode List(const HloModule& module, Console& console) const {
    const CostAnalysis costs(module);
    const std::vector<Collective> collectives = Collectives(module, costs);
    Json answer = {{"devices", NamedDevices(module).count()},
                   {"bytes_sent", TotalBytes(collectives)},
                   {"collectives", Json::array()},
                   {"replicated", Json::array()}};
    std::string text = DescribeTraffic(module, costs, collectives) + "\n";
    for (const Collective& each : absl::MakeSpan(collectives).subspan(0, top_)) {
      const Op op = each.instruction;
      const std::string source = SourceLineOf(*op);
      answer["collectives"].push_back({{"instruction", op->name()},
                                       {"opcode", std::string(op->opcode_spelling())},
                                       {"bytes_sent", each.bytes},
                                       {"runs", each.runs},
                                       {"groups", DeviceGroupsJson(*op)},
                                       {"source", source}});
      absl::StrAppendFormat(&text, "  %9s × %-4s %-26s %-24s %s%s%s\n", HumanBytes(each.bytes),
                            HumanNumber(each.runs), op->Ref(), op->opcode_spelling(), each.groups,
                            source.empty() ? "" : "  ", source);
    }
    for (const ReplicatedArray& each : LargestReplicated(module, costs, top_)) {
      if (answer["replicated"].empty()) text += "largest replicated arrays, on one device:\n";
      const std::string shape = each.shape.ToStringWithoutLayout();
      answer["replicated"].push_back({{"instruction", each.instruction->name()},
                                      {"shape", shape},
                                      {"bytes", each.shape.ByteSize()},
                                      {"copies", each.copies}});
      absl::StrAppendFormat(&text, "  %9s × %-4d %-26s %s\n", HumanBytes(each.shape.ByteSize()),
                            each.copies, each.instruction->Ref(), shape);
    }
    console.wants_json() ? console.PrintJson(answer) : void(console.out() << text);
    return ExitCode::kYes;
  }

  absl::StatusOr<ExitCode> Show(const HloInstruction& instruction, Console& console) const {
    Json answer = {{"arrays", Json::array()}};
    std::string text;
    for (const Placement& each : PlacementsOf(instruction, top_)) {
      absl::StrAppend(&text, instruction.shape().Subshape(each.index).ToStringWithoutLayout(), ": ",
                      each.description, "\n");
      Json holders = Json::array();
      for (int64_t tile = 0; !each.tiles.partitions.empty() && tile < each.tiles.tile_count();
           ++tile) {
        holders.push_back(each.tiles.HoldersOf(tile));
        absl::StrAppend(&text, "  tile ", tile, ": ", DeviceList(each.tiles.HoldersOf(tile)), "\n");
      }
      answer["arrays"].push_back({{"index", each.index},
                                  {"cuts", each.tiles.counts},
                                  {"tile_sizes", each.tile_sizes},
                                  {"holders", holders}});
    }
    if (Communicates(instruction)) {
      const absl::StatusOr<DeviceGroups> groups =
          GroupsOf(instruction, NamedDevices(*instruction.parent()->parent()));
      if (!groups.ok()) return Invalid("%s %s", instruction.Ref(), groups.status().message());
      answer["groups"] = DeviceGroupsJson(instruction);
      absl::StrAppend(&text, DescribeGroups(*groups), "\n");
    }
    console.wants_json()
        ? console.PrintJson(answer)
        : void(console.out() << (text.empty() ? "it has no sharding and no groups\n" : text));
    return text.empty() ? ExitCode::kNo : ExitCode::kYes;
  }

  std::string path_;
  std::string name_;
  size_t top_ = 20;
};

}  // namespace

std::unique_ptr<Command> MakeDevicesCommand() { return std::make_unique<DevicesCommand>(); }

}  // namespace hloscope
