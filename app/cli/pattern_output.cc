#include "app/cli/pattern_output.h"

#include <ostream>
#include <utility>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "app/cli/dump_command.h"
#include "app/cli/text_table.h"
#include "core/base/wording.h"
#include "core/diff/patterns/figures.h"

namespace hloscope {
namespace {

constexpr size_t kMaxColumnWidth = 56;

absl::string_view SignOf(const TextRow& row, const ModuleDiff& diff) {
  if (row.kind == TextRow::Kind::kComputation) return "";
  if (row.kind == TextRow::Kind::kCollapsed) return "  ... ";
  if (row.kind == TextRow::Kind::kContext) return "  ";
  const bool moved =
      row.instruction >= 0 && diff.instructions[row.instruction].state == DiffState::kMoved;
  if (row.kind == TextRow::Kind::kAdded) return moved ? "> " : "+ ";
  return moved ? "< " : "- ";
}

void AddAmounts(const Amounts& amounts, Json& object) {
  for (const EffectColumn& each : EffectColumns()) object[std::string(each.key)] = amounts.*each.of;
}

Json ToJson(const Totals& totals) {
  Json object = {{"instructions", totals.instructions}};
  AddAmounts(totals.amounts, object);
  object["has_unknown_trips"] = totals.has_unknown_trips;
  object["uncounted_kernels"] = totals.uncounted;
  return object;
}

}  // namespace

void PrintPatterns(const DiffPatterns& patterns, size_t limit, std::ostream& out) {
  TextTable totals;
  for (TotalLine& line : DescribeTotals(patterns)) {
    totals.push_back({std::move(line.label), std::move(line.values), std::move(line.change)});
  }
  PrintTable(totals, "lll", out, {.indent = "", .has_titles = false, .max_width = kMaxColumnWidth});
  if (patterns.patterns.empty()) return;

  TextTable rows = {{"#", "places", "change", "mostly from"}};
  for (const EffectColumn& each : EffectColumns()) rows[0].emplace_back(each.label);
  int64_t places_left_out = 0;
  for (const Pattern& pattern : patterns.patterns) {
    if (rows.size() > limit) {
      places_left_out += std::ssize(pattern.places);
      continue;
    }
    rows.push_back({absl::StrCat(rows.size()), GroupDigits(std::ssize(pattern.places)) + " ×",
                    pattern.rule, pattern.origin});
    for (const EffectColumn& each : EffectColumns())
      rows.back().push_back(each.TextOf(pattern.effect));
  }
  out << '\n';
  PrintTable(rows, "rrll" + std::string(EffectColumns().size(), 'r'), out,
             {.indent = "", .max_width = kMaxColumnWidth});
  if (places_left_out > 0) {
    out << "and " << Count(static_cast<int64_t>(patterns.patterns.size() - limit), "more pattern")
        << " in " << Count(places_left_out, "place") << "; --brief lists them all\n";
  }
}

void PrintPlaces(const AlignedText& text, const DiffPatterns& patterns, const Pattern& pattern,
                 std::ostream& out) {
  const ModuleDiff& diff = text.diff();
  out << pattern.rule << '\n';
  const auto print = [&](const std::string& title, int32_t index) {
    const Place& place = patterns.places[index];
    const std::string effect = DescribeEffect(patterns.effects[index]);
    out << '\n'
        << title << ", in %" << LeadOf(diff, place)->parent()->name()
        << (effect.empty() ? "" : ": ") << effect << '\n';
    for (const auto& [side, kind] : {std::pair(Side::kBefore, TextRow::Kind::kRemoved),
                                     {Side::kAfter, TextRow::Kind::kAdded}}) {
      for (const auto* entries : {&place.entries, &place.rewired}) {
        for (const int32_t entry : *entries) {
          if (diff.instructions[entry].on(side) == nullptr) continue;
          out << ToText(text, {kind, side, place.computation, entry});
        }
      }
    }
  };
  for (size_t i = 0; i < pattern.places.size(); ++i) {
    print(absl::StrCat("place ", i + 1, " of ", pattern.places.size()), pattern.places[i]);
  }
  for (const int32_t index : pattern.knock_ons) print("what follows from that", index);
}

std::string ToText(const AlignedText& text, const TextRow& row) {
  return absl::StrCat(SignOf(row, text.diff()), text.LineOf(row).text, "\n");
}

Json ToJson(const ModuleDiff& diff, const DiffPatterns& patterns) {
  Json list = Json::array();
  for (const Pattern& pattern : patterns.patterns) {
    Json object = {{"pattern", pattern.rule},
                   {"places", pattern.places.size()},
                   {"instructions", pattern.instructions},
                   {"origin", OrNull(pattern.origin)},
                   {"lost", pattern.has_loss}};
    AddAmounts(pattern.effect, object);
    Json& leads = object["at"];
    for (const int32_t index : pattern.places) {
      leads.push_back(LeadOf(diff, patterns.places[index])->name());
    }
    list.push_back(std::move(object));
  }
  return {{"totals", {{"before", ToJson(patterns.before)}, {"after", ToJson(patterns.after)}}},
          {"patterns", std::move(list)}};
}

}  // namespace hloscope
