// An XSpace has a plane for each device, a line for each thread or stream, and events on those.
// Events and their stats are named through tables of the plane.

#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/io/reports/profile_events.h"
#include "core/io/reports/wire_fields.h"

namespace hloscope {
namespace {

// The numbers of the fields that are read, by message.
namespace xspace_field {
constexpr int kPlanes = 1;                                               // XSpace
constexpr int kName = 2;                                                 // All that have one
constexpr int kKey = 1, kValue = 2;                                      // An entry of a map
constexpr int kLines = 3, kEventMetadata = 4, kStatMetadata = 5;         // XPlane
constexpr int kEvents = 4;                                               // XLine
constexpr int kMetadataId = 1;                                           // XEvent and XStat
constexpr int kOffset = 2, kDuration = 3, kStats = 4, kOccurrences = 5;  // XEvent
constexpr int kRef = 7;                                                  // XStat
constexpr int kDisplayName = 4, kSharedStats = 5;                        // XEventMetadata
}  // namespace xspace_field

class PlaneReader {
 public:
  PlaneReader(absl::string_view plane, int64_t number, WireReader& wire, ProfileEvents& events)
      : plane_(plane), number_(number), wire_(wire), events_(events) {}

  void Read() {
    using namespace xspace_field;
    wire_.ForEach(plane_, kStatMetadata, [&](absl::string_view entry) {
      stat_names_[wire_.Field(entry, kKey).integer] =
          wire_.Field(wire_.Field(entry, kValue).bytes, kName).bytes;
    });
    wire_.ForEach(plane_, kEventMetadata, [&](absl::string_view entry) {
      kinds_[wire_.Field(entry, kKey).integer] = ReadKind(wire_.Field(entry, kValue).bytes);
    });
    int64_t line_number = 0;
    wire_.ForEach(plane_, kLines, [&](absl::string_view line) {
      const absl::string_view name = wire_.Field(line, kName).bytes;
      // These repeat the time of the ops.
      if (name == "XLA Modules" || name == "Async XLA Ops") return;
      ++line_number;
      wire_.ForEach(line, kEvents, [&](absl::string_view bytes) {
        ProfileEvent event = ReadEvent(bytes);
        event.thread = {number_, line_number};
        event.is_on_tpu_ops_line = is_tpu_ && name == "XLA Ops";
        // XProf derives such a line for a GPU from its streams.
        if (is_tpu_ || name != "XLA Ops") events_.Add(event);
      });
    });
  }

 private:
  // What all events with this metadata share.
  ProfileEvent ReadKind(absl::string_view metadata) {
    using namespace xspace_field;
    const absl::string_view name = wire_.Field(metadata, kName).bytes;
    const absl::string_view display_name = wire_.Field(metadata, kDisplayName).bytes;
    ProfileEvent kind{.name = is_tpu_ && !display_name.empty() ? display_name : name,
                      .device = absl::StrCat(number_)};
    absl::string_view hlo_proto;
    wire_.ForEach(metadata, kSharedStats, [&](absl::string_view stat) {
      const auto [key, value] = ReadStat(stat);
      if (key == "Hlo Proto") hlo_proto = value.bytes;
      Apply(key, value, kind);
    });
    if (!hlo_proto.empty()) events_.AddModule(name, kind.program_id, hlo_proto);
    return kind;
  }

  ProfileEvent ReadEvent(absl::string_view bytes) {
    using namespace xspace_field;
    const auto kind = kinds_.find(wire_.Field(bytes, kMetadataId).integer);
    ProfileEvent event = kind != kinds_.end() ? kind->second : ProfileEvent();
    wire_.ForEachField(bytes, [&](const WireField& field) {
      if (field.number == kOffset) event.start_picoseconds = static_cast<double>(field.integer);
      if (field.number == kDuration) event.picoseconds = static_cast<double>(field.integer);
      if (field.number == kOccurrences) event.occurrences = field.integer;
    });
    wire_.ForEach(bytes, kStats, [&](absl::string_view stat) {
      const auto [key, value] = ReadStat(stat);
      Apply(key, value, event);
    });
    return event;
  }

  std::pair<absl::string_view, WireField> ReadStat(absl::string_view stat) {
    std::pair<absl::string_view, WireField> read;
    wire_.ForEachField(stat, [&](const WireField& field) {
      if (field.number == xspace_field::kMetadataId) {
        read.first = StatName(field.integer);
      } else {
        read.second = field.number == xspace_field::kRef
                          ? WireField{.bytes = StatName(field.integer)}
                          : field;
      }
    });
    return read;
  }

  absl::string_view StatName(int64_t id) const {
    const auto found = stat_names_.find(id);
    return found != stat_names_.end() ? found->second : absl::string_view();
  }

  static void Apply(absl::string_view key, const WireField& value, ProfileEvent& event) {
    constexpr size_t kLongestId = 32;
    const auto id = [&] {
      return value.is_integer ? absl::StrCat(value.integer)
                              : std::string(value.bytes.substr(0, kLongestId));
    };
    if (key == "hlo_op") event.hlo_op = value.bytes;
    if (key == "hlo_module") event.module = value.bytes;
    if (key == "program_id") event.program_id = id();
    if (key == "run_id") event.run_id = id();
    if (key == "device_ordinal") event.device = id();
    if (key == "device_offset_ps") event.start_picoseconds = static_cast<double>(value.integer);
    if (key == "device_duration_ps") event.picoseconds = static_cast<double>(value.integer);
  }

  absl::string_view plane_;
  int64_t number_;
  WireReader& wire_;
  ProfileEvents& events_;
  bool is_tpu_ = absl::StartsWith(wire_.Field(plane_, xspace_field::kName).bytes, "/device:TPU");
  absl::flat_hash_map<int64_t, absl::string_view> stat_names_;
  absl::flat_hash_map<int64_t, ProfileEvent> kinds_;
};

}  // namespace

// It starts with a plane, whose name comes after at most its length and its id.
bool IsXSpace(absl::string_view contents) {
  const absl::string_view start = contents.substr(0, 40);
  const size_t tag = start.find('\x12');
  if (!absl::StartsWith(start, "\n") || tag == absl::string_view::npos) return false;
  const absl::string_view rest = start.substr(tag);
  return absl::StrContains(rest, "/host:") || absl::StrContains(rest, "/device:") ||
         absl::StrContains(rest, "Task Environment");
}

absl::Status ReadXSpace(absl::string_view contents, ProfileEvents& events) {
  WireReader wire;
  int64_t number = 0;
  bool has_gpu = false;
  const auto name_of = [&](absl::string_view plane) {
    return wire.Field(plane, xspace_field::kName).bytes;
  };
  wire.ForEach(contents, xspace_field::kPlanes, [&](absl::string_view plane) {
    has_gpu |= absl::StartsWith(name_of(plane), "/device:GPU");
  });
  wire.ForEach(contents, xspace_field::kPlanes, [&](absl::string_view plane) {
    // Beside a GPU, what the host has for an instruction is its launch.
    if (has_gpu && name_of(plane) == "/host:CPU") return;
    PlaneReader(plane, ++number, wire, events).Read();
  });
  return wire.is_damaged() ? Invalid("this profile is truncated or damaged") : absl::OkStatus();
}

}  // namespace hloscope
