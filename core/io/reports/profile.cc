#include "core/io/reports/profile.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/io/gzip.h"
#include "core/io/reports/profile_events.h"

namespace hloscope {
namespace {

constexpr double kPicosecond = 1e-12;

// Empty if the event is not of an instruction.
absl::string_view InstructionOf(const ProfileEvent& event) {
  // A TPU may name an event by the instruction's whole text: "%fusion.1 = f32[8] fusion(...)".
  if (event.is_on_tpu_ops_line) {
    return absl::StripPrefix(event.name.substr(0, event.name.find(' ')), "%");
  }
  // Inside a CUDA graph, only the kernel's name tells.
  return absl::StartsWith(event.hlo_op, "command_buffer") ? event.name : event.hlo_op;
}

}  // namespace

void ProfileEvents::Add(const ProfileEvent& event) {
  const absl::string_view name = InstructionOf(event);
  if (name.empty() || !(event.picoseconds >= 0)) return;
  Gathered& gathered =
      programs_[event.program_id.empty() ? std::string(event.module) : event.program_id];
  Profile::Program& program = gathered.program;
  if (program.module.empty()) program.module = std::string(event.module);
  if (!event.run_id.empty()) gathered.executions.emplace(event.run_id, event.device);
  const auto [at, is_new] = gathered.ops.try_emplace(name, std::ssize(program.ops));
  if (is_new) program.ops.push_back({.name = std::string(name)});
  Profile::Op& op = program.ops[at->second];
  op.events += std::clamp<int64_t>(event.occurrences, 1, INT32_MAX);
  op.seconds += event.picoseconds * kPicosecond;
  op.self_seconds += event.picoseconds * kPicosecond;
  if (event.occurrences <= 1) {
    threads_[event.thread].push_back(
        {event.start_picoseconds, event.picoseconds, &gathered, at->second});
  }
}

void ProfileEvents::AddModule(absl::string_view name, const std::string& program_id,
                              absl::string_view hlo_proto) {
  Profile::Program& program = programs_[program_id].program;
  program.module = std::string(name.substr(0, name.rfind('(')));
  program.hlo_proto = std::string(hlo_proto);
}

std::vector<Profile::Program> ProfileEvents::Finish() && {
  for (auto& [thread, intervals] : threads_) {
    std::ranges::stable_sort(
        intervals, {}, [](const Interval& each) { return std::pair(each.start, -each.length); });
    std::vector<const Interval*> open;
    for (const Interval& interval : intervals) {
      // A trace rounds its times, so an event is inside another if its middle is.
      const double middle = interval.start + interval.length / 2;
      while (!open.empty() && open.back()->start + open.back()->length <= middle) open.pop_back();
      if (!open.empty()) {
        open.back()->program->program.ops[open.back()->op].self_seconds -=
            interval.length * kPicosecond;
      }
      open.push_back(&interval);
    }
  }
  std::vector<Profile::Program> programs;
  for (auto& [key, gathered] : programs_) {
    Profile::Program& program = gathered.program;
    for (Profile::Op& op : program.ops) {
      program.seconds += op.self_seconds = std::max(op.self_seconds, 0.0);
    }
    program.executions = std::ssize(gathered.executions);
    if (!program.ops.empty()) programs.push_back(std::move(program));
  }
  std::ranges::stable_sort(programs, std::greater(), &Profile::Program::seconds);
  return programs;
}

absl::string_view Profile::MainModule() const {
  for (const Program& program : programs) {
    if (!program.hlo_proto.empty()) return program.hlo_proto;
  }
  return {};
}

bool IsProfile(absl::string_view contents) { return IsXSpace(contents) || IsTraceJson(contents); }

bool IsNamedLikeAProfile(const std::filesystem::path& path) {
  const absl::string_view name = absl::StripSuffix(path.native(), ".gz");
  return absl::EndsWith(name, ".xplane.pb") || absl::EndsWith(name, ".trace.json");
}

absl::StatusOr<Profile> ReadProfile(std::string name, absl::string_view contents) {
  std::string inflated;
  if (IsGzip(contents)) {
    HLOSCOPE_ASSIGN_OR_RETURN(inflated, Gunzip(contents));
    contents = inflated;
  }
  if (!IsProfile(contents)) {
    return Invalid("this is not a profile: hloscope reads *.xplane.pb and *.trace.json.gz");
  }
  ProfileEvents events;
  HLOSCOPE_RETURN_IF_ERROR(IsTraceJson(contents) ? ReadTraceJson(contents, events)
                                                 : ReadXSpace(contents, events));
  Profile profile{std::move(name), std::move(events).Finish()};
  if (profile.programs.empty()) {
    return Invalid("the profile has no event of an HLO instruction; did a compiled function run?");
  }
  return profile;
}

absl::StatusOr<Profile> ReadProfileFile(const std::filesystem::path& path) {
  HLOSCOPE_ASSIGN_OR_RETURN(const std::string contents, ReadFile(path));
  absl::StatusOr<Profile> profile = ReadProfile(path.filename().string(), contents);
  if (!profile.ok()) return Invalid("%s: %s", path.string(), profile.status().message());
  return profile;
}

}  // namespace hloscope
