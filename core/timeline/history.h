#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/cancellation.h"
#include "core/timeline/stage_sequence.h"

namespace hloscope {

// Something that happened to an instruction, in the diff from `previous_stage` to `stage`.
struct HistoryEvent {
  enum class Kind : uint8_t {
    kPresent,  // It is in the first readable stage, so there is no diff.
    kMade,
    kChanged,
    kRenamed,  // And nothing else.
    kFused,
    kMoved,  // Out of a fusion, or to another computation.
    kRemoved,
  };

  // The side of that diff on which `instruction` is.
  Side side() const { return kind == Kind::kRemoved ? Side::kBefore : Side::kAfter; }

  Kind kind = Kind::kPresent;
  int stage = 0;
  std::optional<int> previous_stage;  // The nearest readable one before it.
  InstructionId instruction{};        // In `stage`; if it was removed, in `previous_stage`.
  std::string name;                   // Likewise, without the %.
  std::string computation;
  std::vector<FieldChange> changes;
  std::string description;  // "fused into %add_fusion by fusion". It does not say if it is a guess.
  // Between here and the stage that was asked about, the instruction was followed by likeness
  // alone, or a stage that could not be read may have done this.
  bool is_guess = false;
};

absl::string_view Spelling(HistoryEvent::Kind kind);  // "made"

struct History {
  std::vector<HistoryEvent> events;    // In order. The first is kPresent or kMade.
  std::vector<int> unreadable_stages;  // Those met during its life.
};

// Follows an instruction of one stage back to where it was made, and on to where it was removed.
absl::StatusOr<History> TraceHistory(const StageSequence& stages, int stage,
                                     InstructionId instruction,
                                     const Cancellation& cancellation = {});

struct InstructionPlace {
  int stage = 0;
  InstructionId instruction{};
};

// The instruction of that name, with or without its %, in `stage`; or else in the last stage that
// has one.
absl::StatusOr<InstructionPlace> FindInstructionByName(const StageSequence& stages,
                                                       absl::string_view name,
                                                       std::optional<int> stage = std::nullopt);

}  // namespace hloscope
