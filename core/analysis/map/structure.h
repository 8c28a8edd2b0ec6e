#pragma once

// Finds the parts of some instructions from how they are connected. The instructions are of one
// computation and in text order, and so is each part.

#include <cstdint>
#include <vector>

#include <absl/types/span.h>

#include "core/analysis/map/op_roles.h"
#include "core/analysis/map/runs.h"
#include "core/analysis/scopes/scopes.h"

namespace hloscope {

// One part, or several that repeat.
using Repeats = std::vector<Instructions>;

// The arrays that an optimizer treats alike and apart, and all the other instructions.
struct ParallelRepeats {
  Repeats repeats;       // Empty if there are none.
  Instructions scalars;  // That lead to no heavy op.
  Instructions rest;
};

class Structure {
 public:
  // Notes the place of each in `places`, by id. What else that holds must not be negative.
  Structure(Instructions ops, const OpRoles& roles, std::vector<int32_t>& places);

  size_t heavy_count() const { return heavy_.size(); }

  // Looks among the instructions that lead to no heavy op.
  ParallelRepeats FindParallelRepeats() const;
  // All of it as calls of one function, each on the result of the last. Empty if it is not that.
  Repeats SplitIntoCalls(const ScopeIndex& scopes) const;
  // The layers that follow one another, and what lies before, between and after. Empty if no layer
  // repeats.
  std::vector<Repeats> FindLayers() const;
  // Cut after each sum of a residual connection.
  std::vector<Instructions> CutAtResiduals() const;
  // A part for each heavy op, or for each few of many, with what follows it.
  std::vector<Instructions> CutAtHeavyOps() const;
  // `marks` has a part's number for some instructions and -1 for the others. Gives those others,
  // by the last part that they depend on or else the first that depends on them.
  std::vector<Instructions> Between(const std::vector<int32_t>& marks) const;

 private:
  using Marks = std::vector<int32_t>;

  absl::Span<const int32_t> OperandsOf(size_t i) const {
    return absl::MakeSpan(operands_).subspan(first_operand_[i],
                                             first_operand_[i + 1] - first_operand_[i]);
  }
  Marks LatestBefore(Marks marks) const;
  Marks EarliestAfter(const Marks& marks) const;
  Marks Spread(const Marks& marks) const;
  std::vector<Instructions> Gather(const Marks& parts, size_t count) const;
  Marks FindPieces(const std::vector<bool>& is_wanted) const;
  std::vector<size_t> HeavyTokens() const;
  std::vector<int32_t> ResidualsAcross() const;
  void AlignWithResiduals(std::vector<Run>& runs) const;
  void DealOut(Marks& parts, int32_t count) const;
  void TrimEnd(Marks& parts, int32_t end, int32_t model, int32_t outside) const;

  Instructions ops_;  // The numbers below are places in this.
  const OpRoles& roles_;
  std::vector<int32_t> operands_;
  std::vector<int32_t> first_operand_;
  std::vector<int32_t> stages_;  // How many heavy ops lie on the longest path to each.
  std::vector<int32_t> heavy_;   // By stage.
};

}  // namespace hloscope
