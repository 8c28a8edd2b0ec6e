#include "core/io/reports/buffer_assignment.h"

#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/status_macros.h"
#include "core/io/reports/wire_fields.h"
#include "core/ir/storage/sizes.h"

namespace hloscope {
namespace {

bool IsSize(int64_t bytes) { return bytes >= 0 && bytes <= kMostBlockBytes; }

// The size that follows `key` in the line, if there is one.
std::optional<int64_t> SizeAfter(absl::string_view line, absl::string_view key) {
  const size_t at = line.find(key);
  if (at == absl::string_view::npos) return std::nullopt;
  line.remove_prefix(at + key.size());
  int64_t size = 0;
  const bool is_number =
      absl::SimpleAtoi(line.substr(0, line.find_first_not_of("0123456789")), &size);
  return is_number && IsSize(size) ? std::optional(size) : std::nullopt;
}

// "796 while.3{2} (phi) @0> (size=24576,offset=0): f32[2,32,96]"
std::optional<BufferAssignment::Value> ParseAssignedValue(absl::string_view line) {
  const std::optional<int64_t> bytes = SizeAfter(line, "(size=");
  const std::optional<int64_t> offset = SizeAfter(line, ",offset=");
  if (!bytes || !offset) return std::nullopt;
  line.remove_prefix(line.find(' ') + 1);
  const absl::string_view name = line.substr(0, line.find_first_of("{ >"));
  BufferAssignment::Value value{std::string(name), {}, *offset, *bytes};
  line = absl::StripLeadingAsciiWhitespace(line.substr(name.size()));
  if (!absl::ConsumePrefix(&line, "{")) return value;
  for (const absl::string_view number :
       absl::StrSplit(line.substr(0, line.find('}')), ',', absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(number, &value.index.emplace_back())) return std::nullopt;
  }
  return value;
}

// The numbers of the fields that are read, by message.
namespace assignment_field {
constexpr int kModule = 1, kAssignment = 3;                               // HloProto
constexpr int kComputations = 3, kInstructions = 2, kName = 1, kId = 35;  // The module
constexpr int kValues = 1, kAllocations = 3;                              // The assignment
constexpr int kValueId = 1, kDefinedAt = 3;                               // LogicalBuffer
constexpr int kInstructionName = 2, kShapeIndex = 3, kInstructionId = 4;  // Location
constexpr int kBytes = 2, kIsThreadLocal = 3, kColor = 8, kAssigned = 9;  // BufferAllocation
constexpr int kOffset = 2, kAssignedBytes = 3;                            // Assigned
}  // namespace assignment_field

// By id, without their places.
absl::flat_hash_map<int64_t, BufferAssignment::Value> ReadAssignedValues(
    absl::string_view module, absl::string_view assignment, WireReader& wire) {
  using namespace assignment_field;
  absl::flat_hash_map<int64_t, absl::string_view> names;
  wire.ForEach(module, kComputations, [&](absl::string_view computation) {
    wire.ForEach(computation, kInstructions, [&](absl::string_view instruction) {
      names[wire.Field(instruction, kId).integer] = wire.Field(instruction, kName).bytes;
    });
  });
  absl::flat_hash_map<int64_t, BufferAssignment::Value> values;
  wire.ForEach(assignment, kValues, [&](absl::string_view value) {
    const absl::string_view location = wire.Field(value, kDefinedAt).bytes;
    absl::string_view name = wire.Field(location, kInstructionName).bytes;
    if (name.empty()) name = names[wire.Field(location, kInstructionId).integer];
    const std::vector<int64_t> index = wire.Integers(location, kShapeIndex);
    values[wire.Field(value, kValueId).integer] = {std::string(name), {index.begin(), index.end()}};
  });
  return values;
}

}  // namespace

absl::StatusOr<BufferAssignment> ParseBufferAssignment(absl::string_view text) {
  BufferAssignment assignment;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    if (absl::StartsWith(line, "Used values:")) break;
    if (absl::StartsWith(line, "allocation ")) {
      const std::optional<int64_t> bytes = SizeAfter(line, " size ");
      if (!bytes) return Invalid("line %d: the allocation has no size", number);
      assignment.allocations.push_back({*bytes, SizeAfter(line, ", color ").value_or(0),
                                        absl::StrContains(line, ", thread-local")});
    } else if (absl::ConsumePrefix(&line, " value: <")) {
      std::optional<BufferAssignment::Value> value = ParseAssignedValue(line);
      if (!value || assignment.allocations.empty()) {
        return Invalid("line %d: expected a value with a size and an offset in an allocation",
                       number);
      }
      assignment.allocations.back().values.push_back(*std::move(value));
    }
  }
  if (assignment.allocations.empty()) return Invalid("it lists no allocation");
  return assignment;
}

absl::StatusOr<std::optional<BufferAssignment>> ReadBufferAssignmentProto(
    absl::string_view hlo_proto) {
  using namespace assignment_field;
  WireReader wire;
  const absl::string_view proto = wire.Field(hlo_proto, kAssignment).bytes;
  if (proto.empty() && !wire.is_damaged()) return std::nullopt;
  auto values = ReadAssignedValues(wire.Field(hlo_proto, kModule).bytes, proto, wire);
  BufferAssignment assignment;
  bool has_sizes = true;
  wire.ForEach(proto, kAllocations, [&](absl::string_view each) {
    BufferAssignment::Allocation allocation{wire.Field(each, kBytes).integer,
                                            wire.Field(each, kColor).integer,
                                            wire.Field(each, kIsThreadLocal).integer != 0};
    wire.ForEach(each, kAssigned, [&](absl::string_view assigned) {
      BufferAssignment::Value value = std::move(values[wire.Field(assigned, kValueId).integer]);
      value.offset = wire.Field(assigned, kOffset).integer;
      value.bytes = wire.Field(assigned, kAssignedBytes).integer;
      has_sizes &= IsSize(value.offset) && IsSize(value.bytes);
      allocation.values.push_back(std::move(value));
    });
    has_sizes &= IsSize(allocation.bytes);
    assignment.allocations.push_back(std::move(allocation));
  });
  if (wire.is_damaged() || !has_sizes) return Invalid("its buffer assignment is damaged");
  if (assignment.allocations.empty()) return std::nullopt;
  return assignment;
}

}  // namespace hloscope
