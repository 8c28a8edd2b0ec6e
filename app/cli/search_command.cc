#include <memory>
#include <optional>
#include <ostream>
#include <string>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>

#include "app/cli/command.h"
#include "core/analysis/map/block_facts.h"
#include "core/analysis/search.h"
#include "core/base/status_macros.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

class SearchCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        program.add_subcommand("search", "List the blocks and instructions that match a query");
    app->add_option("file", path_, "The module, or - for standard input")->required();
    app->add_option("query", query_,
                    "Terms that must all match, as one word: 'name /expression/ op: shape: scope: "
                    "src: attr:'")
        ->required();
    return app;
  }

  absl::StatusOr<ExitCode> Run(Console& console) override {
    if (absl::StripAsciiWhitespace(query_).empty()) return Invalid("the query is empty");
    const std::optional<ModuleFile> file = console.Read(path_);
    if (!file) return ExitCode::kTrouble;
    HLOSCOPE_ASSIGN_OR_RETURN(const Instructions hits, Search(*file->module, query_));
    const ModuleMap map(*file->module, CostAnalysis(*file->module));
    Json blocks = Json::array();
    for (const BlockId block : SearchBlocks(map, query_)) {
      blocks.push_back(map.PathName(block));
      if (!console.wants_json()) console.out() << "block " << map.PathName(block) << '\n';
    }
    const bool found = !hits.empty() || !blocks.empty();
    Json list = Json::array();
    for (const Op hit : hits) {
      if (console.wants_json()) {
        list.push_back({{"instruction", hit->name()},
                        {"computation", hit->parent()->name()},
                        {"opcode", std::string(hit->opcode_spelling())},
                        {"shape", hit->shape().ToString()}});
      } else {
        console.out() << hit->parent()->name() << ": "
                      << PrintInstruction(*hit, PrintOptions::Brief()) << '\n';
      }
    }
    if (console.wants_json())
      console.PrintJson({{"blocks", std::move(blocks)}, {"hits", std::move(list)}});
    return found ? ExitCode::kYes : ExitCode::kNo;
  }

 private:
  std::string path_;
  std::string query_;
};

}  // namespace

std::unique_ptr<Command> MakeSearchCommand() { return std::make_unique<SearchCommand>(); }

}  // namespace hloscope
