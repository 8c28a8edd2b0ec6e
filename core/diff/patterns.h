#pragma once

// A diff as a few kinds of change, each with its places and what it costs.

#include <cstdint>
#include <string>
#include <vector>

#include "core/analysis/metric/metric.h"
#include "core/diff/module_diff.h"
#include "core/diff/places.h"

namespace hloscope {

// Of one run of a module, or how much a change adds to that.
struct Amounts {
  Amounts& operator+=(const Amounts& other);

  double flops = 0;
  double bytes = 0;       // Read and written.
  double loop_state = 0;  // The bytes that loops carry, each loop counted once.
  double sent = 0;        // To other devices.
  double memory = 0;      // Live at the peak.
  double seconds = 0;     // Zero unless both sides have a profile.
};

// The metrics beyond flops and bytes. A diff shows one only where it is not zero.
struct FurtherAmount {
  MetricKind kind;
  double Amounts::* of;
  absl::string_view label;
  absl::string_view key;  // In JSON.
};
inline constexpr FurtherAmount kFurtherAmounts[] = {
    {MetricKind::kSent, &Amounts::sent, "bytes sent", "sent_bytes"},
    {MetricKind::kMemory, &Amounts::memory, "peak memory", "peak_bytes"},
    {MetricKind::kTime, &Amounts::seconds, "time", "seconds"},
};

// What goes with the two sides. A kind of report counts only if both have one.
struct DiffReports {
  Reports before;
  Reports after;
};

// Which of the further amounts are worked out. They have no part in the patterns or their order.
enum class Further : uint8_t {
  kNone,
  kButEstimatedPeak,  // Which takes half as long again as all else about the patterns.
  kAll,
};

struct Totals {
  int64_t instructions = 0;
  Amounts amounts;
  bool has_unknown_trips = false;  // Such a loop is counted as one trip.
  int64_t uncounted = 0;           // Kernels whose flops are not known.
};

// Places that are alike but for their names and sizes.
struct Pattern {
  std::string rule;  // "dot(transpose(a), b) → dot(a, b)", "dot f32 → bf16"
  // Indices into DiffPatterns::places, the simplest first, and then the costliest.
  std::vector<int32_t> places;
  // Likewise: places that only follow from those, as renumbered slots follow from a new one.
  std::vector<int32_t> knock_ons;
  int64_t instructions = 0;  // That differ, in both kinds of place and at their edges.
  std::string origin;        // The line of source or the scope that most come from; may be empty.
  Amounts effect;
  bool has_loss = false;  // See FieldChange::is_loss.
};

// It points into the modules of its diff.
struct DiffPatterns {
  Totals before;
  Totals after;
  std::vector<Place> places;
  std::vector<Amounts> effects;  // Of each place.
  // Each place is in one. Losses come first, then what does most to the cost or to the text.
  std::vector<Pattern> patterns;
};

// So many patterns can be read at a sitting. A diff that has more is described in looser rules.
inline constexpr size_t kReadablePatternCount = 25;

DiffPatterns FindPatterns(const ModuleDiff& diff, const DiffReports& reports = {},
                          Further further = Further::kAll);
// For patterns that were found with fewer.
DiffPatterns WithAllAmounts(const ModuleDiff& diff, const DiffReports& reports,
                            DiffPatterns patterns);

// The instruction that says most about a place, from the side after if that has it.
Op LeadOf(const ModuleDiff& diff, const Place& place);

}  // namespace hloscope
