#pragma once

// What a loop carries from one trip to the next, and what it does with each part.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/module.h"

namespace hloscope {

enum class SlotRole : uint8_t {
  kCounter,   // A scalar that goes up or down by a constant.
  kCarried,   // Passed on unchanged and unread, to a user after the loop.
  kReadOnly,  // Read, and passed on unchanged.
  kUpdated,   // Gets a new value.
  kStacked,   // Never read; each trip writes one slice of it, as for the outputs of a scan.
  kUnused,    // Read neither in the loop nor after it.
  kTuple,     // Has slots of its own.
};

// "counter", "carried", "read only", "updated", "stacked output", "unused", "tuple".
absl::string_view Spelling(SlotRole role);

struct LoopSlot {
  ShapeIndex index;
  std::optional<int32_t> parent;  // The row of the tuple that holds it, unless that is the state.
  Shape shape;
  int64_t bytes = 0;
  SlotRole role = SlotRole::kUnused;
  // What makes its value before the loop, past any tuples.
  InstructionId first_value{};
  // The instructions of the body, then of the condition, that use its value for more than handing
  // it on. In place of a call stand those inside it; a fusion counts if something inside it does.
  std::vector<InstructionId> readers;
  // What makes its next value, in the body or a call there; none if that is the same value.
  std::optional<InstructionId> writer;
  bool used_after_loop = false;
  // The parameter that it starts from, or where the program writes it. Empty if nothing tells.
  std::string name;
};

// A row for each element of the state, depth first; a state that is no tuple is one row. It is
// empty unless `loop` is a while whose computations take and give its state.
std::vector<LoopSlot> LoopSlots(const HloInstruction& loop);

// The instructions of the body and the condition on a slot's way through one trip: those that hold
// its value, its readers, and whatever lies between them and its next value. In text order.
std::vector<InstructionId> SlotPath(const HloInstruction& loop, const ShapeIndex& index);

struct LoopEntry {
  InstructionId loop{};
  std::optional<int32_t> parent;  // The row of the nearest loop around it.
  int32_t depth = 0;              // How many loops are around it.
  // The calls that lead to its computation, from the entry down. The first way, if there are more.
  std::vector<InstructionId> callers;
  std::optional<int64_t> trip_count;
  std::optional<int64_t> max_trip_count;  // Also of a loop that may stop early.
};

// "12 trips", "at most 200 trips" or "trip count unknown".
std::string DescribeTrips(const LoopEntry& loop);
// Why a loop has no slots: where the shapes of its state disagree. Empty if they do not.
std::string WhyNoSlots(const HloInstruction& loop);

// Every loop once, each before those inside it.
std::vector<LoopEntry> ListLoops(const HloModule& module);

}  // namespace hloscope
