#include "app/cli/diff_output.h"

#include <algorithm>
#include <memory>
#include <ostream>
#include <string>
#include <utility>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "app/cli/change_output.h"
#include "app/cli/pattern_output.h"
#include "app/cli/verdict_output.h"
#include "core/base/wording.h"
#include "core/diff/aligned_text.h"
#include "core/diff/change_list.h"

namespace hloscope {
namespace {

void PrintLosses(const ModuleDiff& diff, std::ostream& out) {
  for (const LossGroup& group : GroupLosses(diff)) {
    const int64_t count = std::ssize(group.instructions);
    out << "warning: " << group.description << " ("
        << diff.instructions[group.instructions[0]].after->Ref()
        << (count > 1 ? absl::StrCat(" and ", GroupDigits(count - 1), " more") : "") << ")\n";
  }
}

// Of a diff that is not empty.
void PrintChanges(const ReportSubject& pair, const TextOptions& options, std::ostream& out) {
  const std::shared_ptr<const ModuleDiff>& diff = pair.diff;
  const Further further =
      options.brief || options.pattern ? Further::kAll : Further::kButEstimatedPeak;
  const DiffPatterns patterns = FindPatterns(*diff, pair.reports, further);
  if (!options.pattern) {
    PrintPatterns(patterns, options.brief ? SIZE_MAX : kReadablePatternCount, out);
  } else if (*options.pattern > patterns.patterns.size()) {
    out << "there is no pattern " << *options.pattern << ", only " << patterns.patterns.size()
        << '\n';
  } else {
    PrintPlaces(AlignedText(diff), patterns, patterns.patterns[*options.pattern - 1], out);
  }
  out << '\n';
  if (options.brief || options.pattern) return;
  const AlignedText text(diff, options.context);
  for (const TextRow& row : text.rows()) out << ToText(text, row);
  out << '\n';
  PrintLosses(*diff, out);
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
  Json answer = ToJson(*pair.diff, FindPatterns(*pair.diff, pair.reports));
  answer.update(ToJson(*pair.diff));
  if (pair.verdict) answer["check"] = ToJson(*pair.verdict);
  return answer;
}

// Adds up numbers and joins lists, key by key.
void Accumulate(const Json& more, Json& sum) {
  if (sum.is_object()) {
    for (auto& [key, value] : sum.items()) {
      if (key != "check") Accumulate(more[key], value);
    }
  } else if (sum.is_array()) {
    sum.insert(sum.end(), more.begin(), more.end());
  } else if (sum.is_number_float()) {
    sum = sum.get<double>() + more.get<double>();
  } else if (sum.is_number()) {
    sum = sum.get<int64_t>() + more.get<int64_t>();
  } else if (sum.is_boolean()) {
    sum = sum.get<bool>() || more.get<bool>();
  }
}

// The check that speaks for all: the one that says least in favour of the change.
Json WorstCheck(const FileReport& report, const Json& modules) {
  constexpr absl::string_view kFromBest[] = {
      "same", "same_within_rounding", "less_precise", "partly_checked", "not_checked", "different"};
  constexpr int kFirstNotAgreeing = 3;
  const auto badness = [&](const Json& module) {
    return std::ranges::find(kFromBest,
                             absl::string_view(module["check"]["outcome"].get<std::string>())) -
           kFromBest;
  };
  const Json& worst = *std::max_element(modules.begin(), modules.end(),
                                        [&](auto& a, auto& b) { return badness(a) < badness(b); });
  if (badness(worst) >= kFirstNotAgreeing || (report.removed.empty() && report.added.empty()))
    return worst["check"];
  return {{"outcome", "partly_checked"},
          {"summary", "partly checked: the files have different numbers of modules"},
          {"detail", "The modules that both files have agree."}};
}

}  // namespace

void PrintReport(const FileReport& report, const TextOptions& options, std::ostream& out) {
  for (const ReportSubject& pair : report.pairs) {
    if (!pair.diff->empty() || report.has_several()) {
      out << "--- " << pair.before_title << "\n+++ " << pair.after_title << '\n';
    }
    if (!pair.diff->empty()) PrintChanges(pair, options, out);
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
    if (!modules.empty()) Accumulate(own, all);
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
