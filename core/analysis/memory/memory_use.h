#pragma once

// What is in a device's memory at each step of a module.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/io/reports/buffer_assignment.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {

enum class MemoryRole : uint8_t { kParameter, kConstant, kResult, kTemporary };
inline constexpr MemoryRole kMemoryRoles[] = {MemoryRole::kParameter, MemoryRole::kConstant,
                                              MemoryRole::kResult, MemoryRole::kTemporary};
absl::string_view Spelling(MemoryRole role);  // "temporary"

// A piece of memory, from when it is written until it is last needed. Updates in place continue it.
struct LiveBuffer {
  ValuePart value;    // The parameter that it is, or else the last that was written to it.
  Op call = nullptr;  // As Liveness::Value::call.
  MemoryRole role = MemoryRole::kTemporary;
  int64_t bytes = 0;
  int64_t padding = 0;  // Those of the bytes that only fill tiles.
  int32_t first = 0;    // Steps, both inclusive.
  int32_t last = 0;
};

// The bytes that are live at one step.
struct LiveBytes {
  int64_t& operator[](MemoryRole role) { return by_role[static_cast<size_t>(role)]; }
  int64_t operator[](MemoryRole role) const { return by_role[static_cast<size_t>(role)]; }
  int64_t total() const { return by_role[0] + by_role[1] + by_role[2] + by_role[3]; }

  std::array<int64_t, std::size(kMemoryRoles)> by_role = {};
};

// One kind of memory: S(n) in a layout, or a color in XLA's reports. 0 is the device's main memory.
struct MemorySpace {
  int64_t peak_bytes() const { return curve[peak_step].total(); }
  // The largest first. Their bytes add up to the curve's.
  std::vector<LiveBuffer> LiveAt(int32_t step) const;

  int64_t number = 0;
  std::vector<LiveBuffer> buffers;
  std::vector<LiveBytes> curve;  // By step. Never empty.
  int32_t peak_step = 0;         // The first with the most bytes.
  // All that XLA asks for, with alignment and holes. Known only from its buffer assignment.
  std::optional<int64_t> allocated_bytes;
};

struct MemoryUse {
  // With the places of `assignment`, if there is one and it is of this module, which need not
  // verify.
  static MemoryUse Of(const HloModule& module, const BufferAssignment* assignment = nullptr);

  const MemorySpace& main() const { return spaces.front(); }

  std::string source;               // As Metric::source.
  std::string caveat;               // As Metric::caveat.
  Instructions steps;               // As Liveness::steps. Never empty.
  std::vector<MemorySpace> spaces;  // By number. The first is 0.
};

}  // namespace hloscope
