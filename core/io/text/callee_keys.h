#pragma once

// How text names the computations that an instruction calls.

#include <cstddef>
#include <vector>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/ir/instruction.h"

namespace hloscope {

struct CalleeKeys {
  absl::Span<const absl::string_view> single;  // Each names the callee at its position.
  absl::string_view list;                      // Names them all, instead. Empty if there is none.
};

CalleeKeys CalleeKeysOf(Opcode opcode);

// The words of unknown attributes, any of which may be the name of a computation. Those that are
// become the instruction's last callees, so that no pass takes the computation for dead.
std::vector<absl::string_view> PossibleCalleeNames(const Annotations& annotations);

// The instruction's callees, without those that only an unknown attribute names.
absl::Span<const HloComputation* const> KnownCallees(const HloInstruction& instruction);

}  // namespace hloscope
