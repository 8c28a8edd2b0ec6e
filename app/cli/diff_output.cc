#include "app/cli/diff_output.h"

#include <algorithm>
#include <memory>
#include <ostream>
#include <string>
#include <utility>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "app/cli/change_output.h"
#include "app/cli/verdict_output.h"
#include "core/base/wording.h"
#include "core/diff/aligned_text.h"
#include "core/diff/change_list.h"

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

Json ToJson(const ReportSubject& pair) {
  Json answer = ToJson(*pair.diff);
  if (pair.verdict) answer["check"] = ToJson(*pair.verdict);
  return answer;
}

// The check that speaks for all: the one that says least in favour of the change.
Json WorstCheck(const FileReport& report, const Json& modules) {
  const auto badness = [](const Json& module) {
    const Json& outcome = module["check"]["outcome"];
    return outcome == "same"                   ? 0
           : outcome == "same_within_rounding" ? 1
           : outcome == "different"            ? 3
                                               : 2;
  };
  const Json& worst = *std::max_element(modules.begin(), modules.end(),
                                        [&](auto& a, auto& b) { return badness(a) < badness(b); });
  if (badness(worst) >= 2 || (report.removed.empty() && report.added.empty()))
    return worst["check"];
  return {{"outcome", "not_checked"},
          {"summary", "not checked: the files have different numbers of modules"},
          {"detail", "The modules that both files have agree."}};
}

}  // namespace

void PrintReport(const FileReport& report, std::optional<int> context, std::ostream& out) {
  for (const ReportSubject& pair : report.pairs) {
    const bool has_text = context && !pair.diff->empty();
    if (has_text || report.has_several()) {
      out << "--- " << pair.before_title << "\n+++ " << pair.after_title << '\n';
    }
    if (has_text) out << ToText(pair.diff, *context);
    out << Summarize(*pair.diff) << '\n';
    if (pair.verdict) PrintVerdict(*pair.verdict, out);
    if (report.has_several()) out << '\n';
  }
  for (const std::string& title : report.removed) out << "module removed: " << title << '\n';
  for (const std::string& title : report.added) out << "module added: " << title << '\n';
  if (report.has_several()) out << report.Summary() << '\n';
}

Json ToJson(const FileReport& report) {
  Json all = ToJson(report.pairs.front());
  if (!report.has_several()) return all;
  Json modules = Json::array();
  for (const ReportSubject& pair : report.pairs) {
    Json own = ToJson(pair);
    for (auto& [key, value] : all.items()) {
      if (modules.empty()) break;
      if (value.is_array()) value.insert(value.end(), own[key].begin(), own[key].end());
      if (value.is_number()) value = value.get<int64_t>() + own[key].get<int64_t>();
    }
    own["before"] = pair.before_title;
    own["after"] = pair.after_title;
    modules.push_back(std::move(own));
  }
  all["same"] = report.same();
  if (all.contains("check")) all["check"] = WorstCheck(report, modules);
  all["modules"] = std::move(modules);
  all["removed_modules"] = report.removed;
  all["added_modules"] = report.added;
  return all;
}

}  // namespace hloscope
