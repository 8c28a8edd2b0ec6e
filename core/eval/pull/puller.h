#pragma once

// Computes chosen elements of a module's arrays without building any array whole: first backwards,
// to find the elements that they are made from, and then forwards over those alone.

#include <cstdint>
#include <functional>
#include <vector>

#include <absl/status/statusor.h>

#include "core/eval/engine/interpreter.h"
#include "core/eval/pull/flat_module.h"

namespace hloscope::eval {

// How many elements one pull may touch. That takes about 200 MB.
inline constexpr int64_t kMostPulledElements = 8'000'000;

// Which elements of which nodes a pull computes. Unless it `is_steered`, it serves for any input,
// and for any module that differs only in its types and constants.
struct PullPlan {
  struct Step {
    int32_t node = 0;
    Positions positions;  // Each once.
    // By operand: where its sources are among that node's positions. Empty if they are just those.
    std::vector<std::vector<uint32_t>> slots;
    std::vector<std::vector<uint32_t>> ends;  // As in Sources.
    // For kSlabs and kWhole: how many slabs are computed, and where the positions are in them.
    int64_t slab_count = 0;
    Positions in_slabs;
  };

  // Empty if it computes none of that node.
  PositionSpan PositionsOf(int32_t node) const;

  std::vector<Step> steps;      // The last is the node that was asked for.
  std::vector<uint32_t> slots;  // Of what was asked for, likewise.
  bool is_steered = false;
  bool is_steered_by_floats = false;  // Then it does not even serve for another arithmetic.
  int64_t size = 0;                   // How many elements it touches.
};

class Puller {
 public:
  // Elements of one array of an entry parameter, as an array of rank 1 of any float width.
  using Arguments =
      std::function<Literal(int64_t parameter, const ShapeIndex& index, PositionSpan positions)>;

  // The observer is told of each instruction's elements as an array of rank 1, and of the operands
  // only of elementwise ops. `options` limits the ops that have to be run whole.
  Puller(const FlatModule& module, Arguments arguments, const EvalOptions& options,
         Observer* observer = nullptr);

  // Fails with ResourceExhausted if it would touch more than `limit` elements.
  absl::StatusOr<PullPlan> PlanFor(int32_t node, PositionSpan positions,
                                   int64_t limit = kMostPulledElements);
  absl::StatusOr<Literal> Run(const PullPlan& plan);
  // Both at once. The result has rank 1.
  absl::StatusOr<Literal> Pull(int32_t node, PositionSpan positions);

  // Whether HLO would have allowed another result of some pull so far.
  bool met_open_choice() const { return met_open_choice_; }

 private:
  absl::StatusOr<std::vector<Sources>> SourcesFor(PullPlan::Step& step, PullPlan& plan,
                                                  int64_t limit);
  absl::StatusOr<Literal> Generate(const FlatModule::Node& node, PositionSpan positions) const;
  absl::StatusOr<Literal> Compute(const PullPlan::Step& step, std::vector<Literal> sources);

  const FlatModule& module_;
  Arguments arguments_;
  const EvalOptions& options_;
  Observer* observer_;
  int depth_ = 0;  // Of the pulls of indices that are under way.
  bool met_open_choice_ = false;
};

}  // namespace hloscope::eval
