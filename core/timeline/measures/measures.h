#pragma once

// Metrics and advice for the stages of a timeline.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/types/span.h>

#include "core/analysis/memory/advice.h"
#include "core/analysis/metric/metric.h"
#include "core/base/cancellation.h"
#include "core/timeline/recording.h"

namespace hloscope {

// Those that go with the file that the stage was read from, if it was. `profile`, unless null,
// takes the place of the file's own.
Reports ReportsOf(const Stage& stage, std::shared_ptr<const Profile> profile = nullptr);

// None if the stage cannot be read or has no such metric. Of time, only a stage that has nearly all
// the instructions that were measured has a total. `previous` is that of the stage before.
std::optional<double> TotalOf(MetricKind kind, const Recording& stages, int index,
                              std::optional<double> previous,
                              std::shared_ptr<const Profile> profile = nullptr);

struct Rise {
  int from = 0;
  int to = 0;
};
// The pass that added most to the amounts of the stages, if any added. What a pass holds half way
// through its work is passed over.
std::optional<Rise> FindLargestRise(const Recording& stages,
                                    absl::Span<const std::optional<double>> amounts);
// "+12%", "-3%", "×2.1". Empty if the two are all but the same, or one is missing.
std::string DescribeChange(std::optional<double> before, std::optional<double> after);

// Adds to each piece of advice about a copy of that stage which pass made the copy.
void NameMakersOfCopies(std::vector<Advice>& advice, const StageSequence& stages, int index,
                        const Cancellation& cancellation = {});

}  // namespace hloscope
