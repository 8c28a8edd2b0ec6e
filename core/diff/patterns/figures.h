#pragma once

// Totals and effects in words, the same in the window, on the command line and in a report.

#include <string>
#include <vector>

#include "core/diff/patterns.h"

namespace hloscope {

struct TotalLine {
  // The values, and the change only if they do not show it.
  std::string Brief() const;

  std::string label;   // "flops"
  std::string values;  // "8.2 G → 8.1 G", or one value if the two read alike.
  std::string change;  // "−0.2%", or "the same".
  int sign = 0;        // Of the change.
};

// Instructions, flops, bytes and, where either side has any, loop state and the further amounts.
std::vector<TotalLine> DescribeTotals(const DiffPatterns& patterns);

// One of the Amounts, as tables of patterns show it.
struct EffectColumn {
  // "−23 M" and "+1.2 GiB". Empty for 0.
  std::string TextOf(const Amounts& effect) const;

  double Amounts::* of;
  absl::string_view label;
  absl::string_view key;  // In JSON.
  std::string (*format)(double);
};

// Flops, bytes, loop state and the further amounts.
const std::vector<EffectColumn>& EffectColumns();

// "−23 M flops, −270 MiB read and written". Empty if it has none.
std::string DescribeEffect(const Amounts& effect);

}  // namespace hloscope
