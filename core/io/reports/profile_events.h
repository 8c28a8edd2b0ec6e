#pragma once

// What the readers of the two forms of a profile share.

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/status/status.h>
#include <absl/strings/string_view.h>

#include "core/io/reports/profile.h"

namespace hloscope {

struct ProfileEvent {
  absl::string_view name;
  absl::string_view hlo_op;
  absl::string_view module;
  std::string program_id;  // These three are empty where the profile has none.
  std::string run_id;
  std::string device;
  std::pair<int64_t, int64_t> thread;
  double start_picoseconds = 0;
  double picoseconds = 0;
  int64_t occurrences = 1;  // More for an event that sums up many, and so has no start.
  bool is_on_tpu_ops_line = false;
};

// Adds events up by program and instruction.
class ProfileEvents {
 public:
  // Passes over one that is not of an instruction.
  void Add(const ProfileEvent& event);
  // `name` is as in "jit_f(2)".
  void AddModule(absl::string_view name, const std::string& program_id,
                 absl::string_view hlo_proto);

  std::vector<Profile::Program> Finish() &&;

 private:
  struct Gathered {
    Profile::Program program;
    absl::flat_hash_map<std::string, int32_t> ops;
    absl::flat_hash_set<std::pair<std::string, std::string>> executions;
  };
  struct Interval {
    double start;
    double length;
    Gathered* program;
    int32_t op;
  };

  std::map<std::string, Gathered> programs_;  // By id, or failing that by name.
  std::map<std::pair<int64_t, int64_t>, std::vector<Interval>> threads_;
};

bool IsXSpace(absl::string_view contents);
absl::Status ReadXSpace(absl::string_view contents, ProfileEvents& events);
bool IsTraceJson(absl::string_view contents);
absl::Status ReadTraceJson(absl::string_view contents, ProfileEvents& events);

}  // namespace hloscope
