#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include "core/eval/kernels/collectives.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/lanes/lane_program.h"
#include "core/ir/module.h"

namespace hloscope::eval {

struct Plan;

// An instruction, ready to run. Its value goes into the slot that has the step's own number.
struct Step {
  struct Operand {
    int32_t slot;
    bool is_last_use;  // So the value is moved out, and may be written in place.
  };
  // A get-tuple-element of this step. Its slot gets the element as soon as the tuple is made, so
  // that the tuple does not keep a second claim on it.
  struct Reader {
    int32_t slot;
    int32_t tuple_index;
  };

  const HloInstruction* instruction = nullptr;
  Shape shape;  // Of its value: see held_shape.h.
  bool leaves_out_scratch = false;
  bool fills_scratch = false;  // It reads an operand that leaves out scratch.
  absl::InlinedVector<Operand, 2> operands;
  std::vector<Reader> readers;
  bool is_used = false;  // As a whole: by the root, or by any user but its readers.

  Kernel kernel = nullptr;
  // Of an elementwise op, or of a chain that ends in it or feeds this reduce.
  std::optional<LaneProgram> program;
  std::vector<ScalarFunction> functions;
  std::vector<const Plan*> callees;  // For a library call, its plain HLO.
  // It, or something that it calls, meets other devices or asks which one it is on.
  bool involves_devices = false;
  std::shared_ptr<const Exchange> exchange;
  double copies = 1;  // In an entry computation, on how many devices its value may differ.
  double work = 0;    // Its own, without what it interprets.
};

// A computation, ready to run any number of times.
struct Plan {
  std::vector<Step> steps;
  int32_t root = 0;
  bool involves_devices = false;
  double work = 0;        // With each loop making one trip, and the dearest branch taken.
  double peak_bytes = 0;  // Of the values that are live at once, its parameters included.
  const HloInstruction* at_peak = nullptr;
};

// Plans each computation once, and refuses what cannot be run.
class Planner {
 public:
  struct Options {
    bool has_stand_ins = false;
    bool keeps_every_value = false;  // For an observer.
    // For scalar functions that are no LaneProgram.
    std::function<std::optional<Literal>(const Plan&, std::vector<Literal>)> interpret;
  };

  explicit Planner(Options options) : options_(std::move(options)) {}

  absl::StatusOr<const Plan*> PlanFor(const HloModule& module);
  absl::StatusOr<const Plan*> PlanFor(const HloComputation& computation, int depth = 0);
  // A plan of one step that has no operands: they are the caller's to supply.
  absl::StatusOr<Plan> PlanFor(const HloInstruction& instruction);

 private:
  // `operands` are the steps that make them, where those are known.
  absl::Status Prepare(Step& step, absl::Span<const Step* const> operands, int depth);

  Options options_;
  bool merges_chains_ = false;
  absl::flat_hash_map<const HloComputation*, std::unique_ptr<Plan>> plans_;
  std::vector<std::unique_ptr<HloModule>> plain_hlo_;
};

}  // namespace hloscope::eval
