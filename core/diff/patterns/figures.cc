#include "core/diff/patterns/figures.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/base/wording.h"

namespace hloscope {
namespace {

using Formatter = std::string (*)(double);

std::string Signed(double change, Formatter format) {
  return change == 0 ? "" : absl::StrCat(change < 0 ? "−" : "+", format(std::abs(change)));
}

std::string Percent(double share) {
  return absl::StrFormat("%.*f%%", share < 0.1 ? 1 : 0, 100 * share);
}

TotalLine LineOf(std::string label, double before, double after, Formatter format) {
  if (before == after) return {std::move(label), format(after), "the same"};
  // A share says little of a small change, and nothing of one from zero.
  const bool has_share = before > 0 && std::abs(after - before) >= before / 1000;
  const std::string was = format(before);
  const std::string is = format(after);
  return {std::move(label), was == is ? is : absl::StrCat(was, " → ", is),
          has_share ? Signed((after - before) / before, Percent) : Signed(after - before, format),
          after < before ? -1 : 1};
}

}  // namespace

std::string TotalLine::Brief() const {
  return absl::StrContains(values, "→") ? values : absl::StrCat(values, ", ", change);
}

std::vector<TotalLine> DescribeTotals(const DiffPatterns& patterns) {
  const Amounts& before = patterns.before.amounts;
  const Amounts& after = patterns.after.amounts;
  const bool are_known = !patterns.before.has_unknown_trips && !patterns.after.has_unknown_trips;
  const int64_t uncounted = std::max(patterns.before.uncounted, patterns.after.uncounted);
  const std::string least = are_known ? "" : " (at least)";
  std::vector<TotalLine> lines = {
      LineOf("instructions", static_cast<double>(patterns.before.instructions),
             static_cast<double>(patterns.after.instructions),
             [](double count) { return GroupDigits(std::llround(count)); }),
      LineOf(
          absl::StrCat("flops", uncounted > 0 ? ", but for " + Count(uncounted, "kernel") : least),
          before.flops, after.flops, HumanNumber),
      LineOf(absl::StrCat("bytes", least), before.bytes, after.bytes, HumanBytes)};
  if (before.loop_state > 0 || after.loop_state > 0) {
    lines.push_back(LineOf("loop state", before.loop_state, after.loop_state, HumanBytes));
  }
  for (const auto& [kind, of, label, key] : kFurtherAmounts) {
    if (before.*of == 0 && after.*of == 0) continue;
    lines.push_back(LineOf(std::string(label), before.*of, after.*of, Info(kind).format));
  }
  return lines;
}

std::string EffectColumn::TextOf(const Amounts& effect) const { return Signed(effect.*of, format); }

const std::vector<EffectColumn>& EffectColumns() {
  static const std::vector<EffectColumn> kColumns = [] {
    std::vector<EffectColumn> columns = {
        {&Amounts::flops, "flops", "flops", HumanNumber},
        {&Amounts::bytes, "bytes", "bytes", HumanBytes},
        {&Amounts::loop_state, "loop state", "loop_state_bytes", HumanBytes}};
    for (const auto& [kind, of, label, key] : kFurtherAmounts) {
      columns.push_back({of, label, key, Info(kind).format});
    }
    return columns;
  }();
  return kColumns;
}

std::string DescribeEffect(const Amounts& effect) {
  std::vector<std::string> parts;
  const auto add = [&](double change, Formatter format, absl::string_view noun) {
    if (change != 0) parts.push_back(absl::StrCat(Signed(change, format), " ", noun));
  };
  add(effect.flops, HumanNumber, "flops");
  add(effect.bytes, HumanBytes, "read and written");
  add(effect.loop_state, HumanBytes, "of loop state");
  for (const auto& [kind, of, label, key] : kFurtherAmounts) {
    add(effect.*of, Info(kind).format, absl::StrCat("of ", label));
  }
  return absl::StrJoin(parts, ", ");
}

}  // namespace hloscope
