#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "app/cli/change_output.h"
#include "app/cli/command.h"
#include "app/cli/eval_flags.h"
#include "app/cli/verdict_output.h"
#include "core/base/file.h"
#include "core/base/wording.h"
#include "core/check/check.h"
#include "core/diff/aligned_text.h"
#include "core/diff/change_list.h"
#include "core/diff/module_diff.h"
#include "core/picture/html_report.h"

namespace hloscope {
namespace {

absl::string_view SignOf(const TextRow& row, const ModuleDiff& diff) {
  if (row.kind == TextRow::Kind::kComputation) return "";
  if (row.kind == TextRow::Kind::kCollapsed) return "  ... ";
  if (row.kind == TextRow::Kind::kContext) return "  ";
  const bool moved =
      row.instruction >= 0 && diff.instructions[row.instruction].state == DiffState::kMoved;
  if (row.kind == TextRow::Kind::kAdded) return moved ? "> " : "+ ";
  return moved ? "< " : "- ";
}

std::string ToText(const std::shared_ptr<const ModuleDiff>& diff, int context) {
  const AlignedText text(diff, context);
  std::string out;
  for (const TextRow& row : text.rows()) {
    absl::StrAppend(&out, SignOf(row, *diff), text.LineOf(row).text, "\n");
  }
  out += '\n';
  // The rest of the changes are plain to see above.
  for (const ChangeGroup& group : GroupChanges(*diff)) {
    const int64_t count = std::ssize(group.instructions);
    if (!group.has_loss && count == 1) continue;
    const InstructionDiff& first = diff->instructions[group.instructions[0]];
    absl::StrAppend(&out, group.has_loss ? "warning: " : "", group.description, " (",
                    (first.after ? first.after : first.before)->Ref(),
                    count > 1 ? absl::StrCat(" and ", GroupDigits(count - 1), " more") : "", ")\n");
  }
  return out;
}

Json ToJson(const HloInstruction* instruction) {
  if (instruction == nullptr) return nullptr;
  return {{"name", instruction->name()},
          {"computation", instruction->parent()->name()},
          {"opcode", std::string(instruction->opcode_spelling())}};
}

Json ToJson(const ModuleDiff& diff) {
  Json instructions = Json::array();
  for (const InstructionDiff& entry : diff.instructions) {
    if (entry.state == DiffState::kUnchanged) continue;
    instructions.push_back({{"state", std::string(Spelling(entry.state))},
                            {"before", ToJson(entry.before)},
                            {"after", ToJson(entry.after)},
                            {"changes", ToJson(entry.changes)}});
  }
  return {{"same", diff.empty()},
          {"unchanged", diff.counts.unchanged},
          {"changed", diff.counts.changed},
          {"added", diff.counts.added},
          {"removed", diff.counts.removed},
          {"moved", diff.counts.moved},
          {"header", ToJson(diff.header_changes)},
          {"instructions", std::move(instructions)}};
}

class DiffCommand final : public Command {
 public:
  CLI::App* Declare(CLI::App& program) override {
    CLI::App* app =
        program.add_subcommand("diff", "Compare two modules, whatever their names and order");
    app->add_option("before", paths_[0], "The first module, or - for standard input")->required();
    app->add_option("after", paths_[1], "The second module")->required();
    app->add_flag("--ignore-layouts", options_.ignore_layouts, "Layouts are no difference");
    app->add_flag("--ignore-shapes", options_.ignore_shapes, "Shapes are no difference");
    app->add_flag("--metadata", options_.compare_metadata, "Metadata is a difference");
    app->add_option("--context", context_, "Unchanged lines around each change")
        ->check(CLI::Range(0, 1000, "N"))
        ->capture_default_str();
    app->add_flag("--check", check_, "Also evaluate both, and compare the results");
    app->add_option("--html", html_, "Also write a page for a review, with the check")
        ->type_name("OUT");
    flags_.DeclareForCheck(*app);
    return app;
  }

  ExitCode Run(Console& console) override {
    if (const absl::Status kept = CheckKeepsModules(html_.value_or(""), {paths_[0], paths_[1]});
        !kept.ok()) {
      return console.Trouble(kept);
    }
    // Broken HLO is worth comparing, so neither is verified.
    std::optional<ModuleFile> before = console.Read(paths_[0]);
    if (!before) return ExitCode::kTrouble;
    std::optional<ModuleFile> after = console.Read(paths_[1]);
    if (!after) return ExitCode::kTrouble;
    const absl::StatusOr<CheckOptions> check =
        check_ || html_ ? flags_.For(paths_[0], *before, console) : CheckOptions();
    if (!check.ok()) return console.Trouble(check.status());
    const auto diff = std::make_shared<const ModuleDiff>(
        DiffByStructure(std::move(before->module), std::move(after->module), options_));

    std::optional<Verdict> verdict;
    if (check_ || html_) verdict = CheckDiff(*diff, *check);
    if (html_) {
      LayoutWorker worker;
      const absl::Status written = WriteFileAtomically(
          *html_, WriteHtmlReport({diff, paths_[0], paths_[1], verdict}, worker));
      if (!written.ok()) return console.Trouble(written);
    }

    if (console.wants_json()) {
      Json answer = ToJson(*diff);
      if (verdict) answer["check"] = ToJson(*verdict);
      console.PrintJson(answer);
    } else {
      if (!diff->empty() && !html_) {
        console.out() << "--- " << paths_[0] << "\n+++ " << paths_[1] << '\n'
                      << ToText(diff, context_);
      }
      console.out() << Summarize(*diff) << '\n';
      if (verdict) PrintVerdict(*verdict, console.out());
    }
    return diff->empty() ? ExitCode::kYes : ExitCode::kNo;
  }

 private:
  std::string paths_[2];
  DiffOptions options_;
  int context_ = 3;
  bool check_ = false;
  EvalFlags flags_;
  std::optional<std::string> html_;
};

}  // namespace

std::unique_ptr<Command> MakeDiffCommand() { return std::make_unique<DiffCommand>(); }

}  // namespace hloscope
