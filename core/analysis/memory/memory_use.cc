#include "core/analysis/memory/memory_use.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_join.h>

#include "core/analysis/memory/liveness.h"
#include "core/ir/devices/whole_arrays.h"
#include "core/ir/storage/sizes.h"

namespace hloscope {
namespace {

// Each space has a curve as long as the module. Devices have a handful.
constexpr size_t kMostSpaces = 16;

struct Address {
  const BufferAssignment::Allocation* allocation = nullptr;
  const BufferAssignment::Value* value = nullptr;
};

// Where XLA put each buffer, by Liveness::Value::buffer. Empty if the assignment is another
// module's.
std::vector<Address> FindAddresses(const Liveness& liveness, const BufferAssignment& assignment) {
  absl::flat_hash_map<std::pair<absl::string_view, DimSpan>, Address> named;
  for (const BufferAssignment::Allocation& allocation : assignment.allocations) {
    for (const BufferAssignment::Value& value : allocation.values) {
      named[{value.instruction, value.index}] = {&allocation, &value};
    }
  }
  std::vector<Address> addresses(liveness.values.size());
  for (const Liveness::Value& value : liveness.values) {
    const auto found = named.find({value.part.instruction->name(), value.part.index});
    if (found == named.end()) continue;
    if (value.part.shape().is_array() &&
        found->second.value->bytes < DataBytes(value.part.shape())) {
      return {};
    }
    addresses[value.buffer] = found->second;
  }
  // XLA leaves out a few values, such as constants that it compiles in.
  double placed = 0;
  double all = 0;
  for (const Liveness::Value& value : liveness.values) {
    const Opcode opcode = value.part.instruction->opcode();
    if (!value.part.shape().is_array() || opcode == Opcode::kConstant) continue;
    ++all;
    placed += addresses[value.buffer].value != nullptr;
  }
  return placed >= 0.95 * all ? addresses : std::vector<Address>();
}

struct PlacedBuffer {
  LiveBuffer buffer;
  Address address;
};

MemoryRole RoleOf(const Liveness::Value& value) {
  if (value.is_argument) return MemoryRole::kParameter;
  if (value.part.instruction->opcode() == Opcode::kConstant) return MemoryRole::kConstant;
  return value.is_result ? MemoryRole::kResult : MemoryRole::kTemporary;
}

// Joins the values of each buffer whose lifetimes meet.
std::vector<PlacedBuffer> JoinValues(const Liveness& liveness,
                                     absl::Span<const Address> addresses) {
  std::vector<const Liveness::Value*> values;
  for (const Liveness::Value& value : liveness.values) values.push_back(&value);
  std::ranges::stable_sort(values, {}, [](const Liveness::Value* value) {
    return std::pair(value->buffer, value->first);
  });
  std::vector<PlacedBuffer> joined;
  for (size_t i = 0; i < values.size(); ++i) {
    const Liveness::Value& value = *values[i];
    const bool is_same_buffer = i > 0 && values[i - 1]->buffer == value.buffer;
    if (!is_same_buffer || value.first > joined.back().buffer.last) {
      const Address address = addresses.empty() ? Address() : addresses[value.buffer];
      const Shape& shape = value.part.shape();
      const int64_t block = BlockBytes(shape);
      // A loop's state is known by what was last written to it.
      const bool continues = is_same_buffer && value.is_carried;
      joined.push_back(
          {{.value = continues ? joined.back().buffer.value : value.part,
            .call = continues ? joined.back().buffer.call : value.call,
            .bytes = address.value != nullptr ? address.value->bytes : block,
            .padding = shape.is_array() && !shape.is_dynamic() ? block - DataBytes(shape) : 0,
            .first = value.first},
           address});
    }
    LiveBuffer& buffer = joined.back().buffer;
    if (value.is_argument || (!value.is_carried && buffer.role != MemoryRole::kParameter)) {
      buffer.value = value.part;
      buffer.call = value.call;
    }
    buffer.role = std::min(buffer.role, RoleOf(value));
    buffer.last = std::max(buffer.last, value.last);
  }
  return joined;
}

// XLA lets a result overwrite an operand that is needed no more. Those bytes count once.
void EndOverwritten(std::vector<PlacedBuffer>& buffers) {
  using Key = std::tuple<const BufferAssignment::Allocation*, int64_t, int32_t>;
  absl::flat_hash_map<Key, int64_t> written;
  for (const auto& [buffer, at] : buffers) {
    if (at.value != nullptr)
      written[{at.allocation, at.value->offset, buffer.first}] += buffer.bytes;
  }
  for (auto& [buffer, at] : buffers) {
    if (at.value == nullptr || buffer.first == buffer.last) continue;
    const auto found = written.find({at.allocation, at.value->offset, buffer.last});
    if (found != written.end() && found->second >= buffer.bytes) --buffer.last;
  }
}

int64_t SpaceOf(const PlacedBuffer& placed) {
  if (placed.address.allocation != nullptr) return placed.address.allocation->memory_space;
  const std::optional<Layout>& layout = placed.buffer.value.shape().layout();
  return layout ? layout->memory_space : 0;
}

void DrawCurve(MemorySpace& space, size_t step_count) {
  // Sizes go up to 2^50, and a module may have millions of buffers.
  constexpr double kMostInAll = 1e18;
  space.curve.resize(step_count + 1);
  double all = 0;
  for (LiveBuffer& buffer : space.buffers) {
    if ((all += static_cast<double>(buffer.bytes)) > kMostInAll) buffer.bytes = buffer.padding = 0;
    space.curve[buffer.first][buffer.role] += buffer.bytes;
    space.curve[buffer.last + 1][buffer.role] -= buffer.bytes;
  }
  space.curve.pop_back();
  for (size_t step = 1; step < step_count; ++step) {
    for (const MemoryRole role : kMemoryRoles)
      space.curve[step][role] += space.curve[step - 1][role];
  }
  space.peak_step = static_cast<int32_t>(
      std::ranges::max_element(space.curve, {}, &LiveBytes::total) - space.curve.begin());
}

}  // namespace

absl::string_view Spelling(MemoryRole role) {
  constexpr absl::string_view kSpellings[] = {"parameter", "constant", "result", "temporary"};
  return kSpellings[static_cast<size_t>(role)];
}

std::vector<LiveBuffer> MemorySpace::LiveAt(int32_t step) const {
  std::vector<LiveBuffer> live;
  for (const LiveBuffer& buffer : buffers) {
    if (buffer.first <= step && step <= buffer.last && buffer.bytes > 0) live.push_back(buffer);
  }
  std::ranges::stable_sort(live, std::greater(), &LiveBuffer::bytes);
  return live;
}

MemoryUse MemoryUse::Of(const HloModule& module, const BufferAssignment* assignment) {
  Liveness liveness = FindLiveness(module);
  const std::vector<Address> addresses =
      assignment != nullptr ? FindAddresses(liveness, *assignment) : std::vector<Address>();
  std::vector<PlacedBuffer> buffers = JoinValues(liveness, addresses);
  EndOverwritten(buffers);

  std::deque<absl::string_view> caveats;
  if (!module.header().is_scheduled) {
    caveats.emplace_back("the module has no schedule, so the order is ours");
    if (std::ranges::none_of(module.computations(), &HloComputation::IsFusionBody)) {
      caveats.emplace_back("nothing is fused yet, so XLA will keep fewer temporaries");
    }
    if (module.header().num_partitions > 1 && !IsPartitioned(module)) {
      caveats.emplace_front("the arrays are whole, not yet split among the devices");
    }
  }
  if (assignment != nullptr && addresses.empty()) {
    caveats.emplace_back("XLA's buffer assignment does not fit this module, and is not used");
  }
  if (!liveness.is_complete) caveats.emplace_back("there are too many calls to look into them all");

  std::map<int64_t, MemorySpace> spaces = {{0, {}}};
  bool has_too_many_spaces = false;
  const auto space_for = [&](int64_t number) -> MemorySpace& {
    const bool fits = number >= 0 && (spaces.size() < kMostSpaces || spaces.contains(number));
    has_too_many_spaces |= !fits;
    return spaces[fits ? number : 0];
  };
  for (PlacedBuffer& each : buffers)
    space_for(SpaceOf(each)).buffers.push_back(std::move(each.buffer));
  if (!addresses.empty()) {
    for (const BufferAssignment::Allocation& allocation : assignment->allocations) {
      std::optional<int64_t>& bytes = space_for(allocation.memory_space).allocated_bytes;
      bytes = std::min(bytes.value_or(0) + allocation.bytes, kMostBlockBytes);
    }
  }
  if (has_too_many_spaces) caveats.emplace_back("memory spaces past the first 16 count as space 0");

  MemoryUse use{.source = addresses.empty() ? "our estimate" : "XLA's buffer assignment",
                .caveat = absl::StrJoin(caveats, "; "),
                .steps = std::move(liveness.steps)};
  for (auto& [number, space] : spaces) {
    space.number = number;
    DrawCurve(space, use.steps.size());
    use.spaces.push_back(std::move(space));
  }
  return use;
}

}  // namespace hloscope
