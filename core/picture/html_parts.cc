#include "core/picture/html_parts.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/wording.h"
#include "core/diff/patterns/figures.h"
#include "core/picture/place_subject.h"
#include "core/picture/svg.h"

namespace hloscope {
namespace {

constexpr size_t kMaxPatternRows = 100;

std::string ChangeCell(absl::string_view text, double change) {
  return absl::StrCat("<td class=\"figure",
                      change < 0   ? " less"
                      : change > 0 ? " more"
                                   : "",
                      "\">", text);
}

// Those that some pattern has a figure for.
std::vector<EffectColumn> ColumnsInUse(const std::vector<Pattern>& patterns) {
  std::vector<EffectColumn> columns = EffectColumns();
  std::erase_if(columns, [&](const EffectColumn& column) {
    return std::ranges::all_of(patterns, [&](auto& each) { return each.effect.*column.of == 0; });
  });
  return columns;
}

std::string PatternRow(const Pattern& pattern, const std::string& target,
                       const std::vector<EffectColumn>& columns) {
  std::string rule = absl::StrCat("<code>", EscapeMarkup(pattern.rule), "</code>");
  if (!target.empty()) rule = absl::StrCat("<a href=\"#", target, "\">", rule, "</a>");
  std::string row = absl::StrCat(pattern.has_loss ? "<tr class=loss>" : "<tr>", "<td class=figure>",
                                 GroupDigits(std::ssize(pattern.places)), " ×<td>", rule,
                                 "<td><code>", EscapeMarkup(pattern.origin), "</code>");
  for (const EffectColumn& column : columns)
    row += ChangeCell(column.TextOf(pattern.effect), pattern.effect.*column.of);
  return row + "\n";
}

std::string PlaceCaption(const Pattern& pattern, const Place& place, const Subject& subject) {
  std::string text = pattern.places.size() == 1
                         ? "Its one place"
                         : "The simplest of " + Count(std::ssize(pattern.places), "place");
  absl::StrAppend(&text, ", in ", subject.pair->latest()->Ref(), ".");
  if (const int64_t left_out = LeftOutOf(subject, place); left_out > 0) {
    absl::StrAppend(&text, " The picture leaves out ", GroupDigits(left_out), " of its ",
                    Count(std::ssize(place.entries), "changed instruction"), ".");
  }
  return Quiet(text);
}

}  // namespace

std::string Quiet(absl::string_view text) {
  return absl::StrCat("<p class=quiet>", EscapeMarkup(text), "</p>\n");
}

std::string Figure(Subject subject, LayoutWorker& worker) {
  const absl::StatusOr<std::string> svg = RenderSvg(std::move(subject), worker);
  if (!svg.ok()) return Quiet(absl::StrCat("There is no picture: ", svg.status().message()));
  return absl::StrCat("<figure><label><input type=checkbox> actual size</label><div>", *svg,
                      "</div></figure>\n");
}

std::string TotalsTable(const DiffPatterns& patterns) {
  std::string html = "<table>\n";
  for (const TotalLine& line : DescribeTotals(patterns)) {
    absl::StrAppend(&html, "<tr><th>", line.label, "<td>", line.values,
                    ChangeCell(line.change, line.sign), "\n");
  }
  return html + "</table>\n";
}

std::string PatternSection(const std::shared_ptr<const ModuleDiff>& diff, const DiffPatterns& all,
                           size_t index, absl::string_view prefix, LayoutWorker& worker) {
  const Pattern& pattern = all.patterns[index];
  const Place& place = all.places[pattern.places.front()];
  const Subject subject = SubjectOf(diff, place);
  return absl::StrFormat(
      "<section id=%sp%d class=pattern><h2><code>%s</code></h2>\n%s%s</section>\n", prefix, index,
      EscapeMarkup(pattern.rule), PlaceCaption(pattern, place, subject), Figure(subject, worker));
}

std::string PatternSections(const std::shared_ptr<const ModuleDiff>& diff, const DiffPatterns& all,
                            absl::string_view prefix, size_t picture_count, LayoutWorker& worker) {
  const std::vector<Pattern>& patterns = all.patterns;
  if (patterns.empty()) return "";
  const std::vector<EffectColumn> columns = ColumnsInUse(patterns);
  const auto id_of = [&](size_t i) {
    return i < picture_count ? absl::StrCat(prefix, "p", i) : "";
  };
  std::string html =
      "<section><h2>Patterns</h2>\n<table>\n<tr><th class=figure>places<th>change<th>mostly from";
  for (const EffectColumn& column : columns)
    absl::StrAppend(&html, "<th class=figure>", column.label);
  for (size_t i = 0; i < std::min(patterns.size(), kMaxPatternRows); ++i) {
    html += PatternRow(patterns[i], id_of(i), columns);
  }
  html += "</table>\n";
  if (patterns.size() > kMaxPatternRows) {
    html +=
        Quiet(absl::StrCat("And ", Count(patterns.size() - kMaxPatternRows, "more pattern"), "."));
  }
  html += "</section>\n";
  for (size_t i = 0; i < std::min(patterns.size(), picture_count); ++i)
    html += PatternSection(diff, all, i, prefix, worker);
  return html;
}

}  // namespace hloscope
