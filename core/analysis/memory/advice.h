#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/analysis/cost.h"
#include "core/analysis/map/module_map.h"
#include "core/analysis/memory/memory_use.h"

namespace hloscope {

// Something that usually helps.
struct Advice {
  enum class Kind : uint8_t { kKeptForBackward, kDonation, kPadding, kCopyInLoop };

  Kind kind;
  const HloInstruction* instruction;  // The one most concerned.
  double bytes;                       // Held, or for a copy, copied in all trips.
  std::string text;                   // A sentence.
};

absl::string_view Spelling(Advice::Kind kind);  // "copy_in_loop"

// Only what is large beside the module's peak, or for a copy beside its traffic.
std::vector<Advice> Advise(const MemoryUse& memory, const CostAnalysis& costs,
                           const ModuleMap& map);

}  // namespace hloscope
