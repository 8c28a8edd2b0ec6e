#pragma once

// What a profiler measured: an *.xplane.pb, or the *.trace.json.gz made from one.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace hloscope {

struct Profile {
  // All the events of one instruction, on all devices and in all runs.
  struct Op {
    std::string name;  // Of the instruction, or of its kernel.
    int64_t events = 0;
    double seconds = 0;
    double self_seconds = 0;  // Without the events that lie inside them on the same thread.
  };
  // A module that ran.
  struct Program {
    std::string module;
    std::vector<Op> ops;
    double seconds = 0;      // The self time of all its ops.
    int64_t executions = 0;  // Runs times devices. 0 if the profile does not tell runs apart.
    std::string hlo_proto;   // Empty unless the profile holds it.
  };

  // The HloProto of the program that took longest, of those that have one. Empty if none has.
  absl::string_view MainModule() const;

  std::string name;               // Of the file.
  std::vector<Program> programs;  // The longest first. Never empty.
};

// Whether the contents, once inflated, begin like a profile in either form.
bool IsProfile(absl::string_view contents);
bool IsNamedLikeAProfile(const std::filesystem::path& path);

// Inflates a gzip, to at most kMaxInputBytes.
absl::StatusOr<Profile> ReadProfile(std::string name, absl::string_view contents);
// The same, with errors that name the file.
absl::StatusOr<Profile> ReadProfileFile(const std::filesystem::path& path);

}  // namespace hloscope
