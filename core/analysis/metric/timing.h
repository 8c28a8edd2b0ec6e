#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/analysis/cost.h"
#include "core/io/reports/profile.h"

namespace hloscope {

// A profile's times, given to the instructions of a module by their names.
struct Timing {
  struct Row {
    const HloInstruction* instruction = nullptr;
    int64_t events = 0;
    double seconds = 0;      // Of all its events.
    double own_seconds = 0;  // In one run on one device, without what it calls.
  };

  // Of the profile's programs, takes the one that fits the module best.
  static Timing Of(const HloModule& module, const Profile& profile);

  // "3% of its time found no instruction; ...". It always says how much.
  std::string Describe() const;
  // Whether so much found no instruction that the profile is likely to be of something else.
  bool is_doubtful() const { return is_of_another_name || unmatched_share() > 0.01; }
  // Of the program's time.
  double unmatched_share() const { return seconds > 0 ? unmatched_seconds / seconds : 0; }

  std::string profile;  // Its name.
  std::string module;   // As the profile names it.
  bool is_of_another_name = false;
  int64_t executions = 1;  // Runs times devices.
  std::vector<Row> rows;   // The longest own time first.
  // These three are of all executions.
  double seconds = 0;            // Of the program.
  double unmatched_seconds = 0;  // The part of that whose instruction the module lacks.
  double other_seconds = 0;      // Of the profile's other programs.
};

// The flops and bytes a second that an instruction reached, going by its estimated cost. Zero for
// one that only calls others.
Cost RatesOf(const Timing::Row& row, const CostAnalysis& costs);

}  // namespace hloscope
