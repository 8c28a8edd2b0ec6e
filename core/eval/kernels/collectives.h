#pragma once

// What the devices of one group give each other.

#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include "core/base/recycler.h"
#include "core/eval/kernels/kernels.h"
#include "core/ir/devices/groups.h"
#include "core/ir/devices/tiles.h"

namespace hloscope::eval {

using Operands = absl::InlinedVector<Literal, 4, BlockAllocator<Literal>>;

// A collective, a send, a recv or the boundary of a manual region, ready to run.
struct Exchange {
  // Refuses groups that do not fit the devices or the shapes. The error continues "%name ".
  static absl::StatusOr<Exchange> Of(const HloInstruction& instruction);

  // The result of each member of one group, from the operands of each. Members whose results are
  // alike share them. `op` has no operands. Not for a send or a recv.
  std::vector<Literal> Run(const Op& op, absl::Span<const Operands> members, DimSpan group) const;
  // The result of a device that is in no group.
  Literal RunAlone(const Op& op) const;

  std::vector<Dims> groups;
  Dims group_of;   // By device; -1 if it is in none.
  Dims source_of;  // The same, by the pairs of a permute, a send or a recv.
  Dims target_of;
  std::vector<Tiles> tiles;  // Of a boundary, by operand.
};

}  // namespace hloscope::eval
