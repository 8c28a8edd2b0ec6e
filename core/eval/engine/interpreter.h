#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/eval/call_path.h"
#include "core/eval/engine/plan.h"
#include "core/eval/evaluator.h"

namespace hloscope::eval {

// Watches a run. It sees every instruction but those of computations that are applied to elements.
// It sees every device, but of those that share a value only one, which is EvalOptions::device if
// that is among them.
class Observer {
 public:
  struct Event {
    const HloInstruction& instruction;
    const CallPath& path;
    Literal& value;  // May be changed, within its shape.
    int64_t trips;   // Of a while or a scan.
    int64_t device = 0;
  };
  enum class Next : uint8_t { kGoOn, kStop };

  virtual ~Observer() = default;

  // Keeping a copy of an operand stops the instruction from reusing its memory. A collective has
  // the operands of its whole group, and any other step that involves devices has none.
  virtual void Before(const HloInstruction&, absl::Span<const Literal> /*operands*/) {}
  // Stopping ends the run with the status Aborted.
  virtual Next After(const Event& event) = 0;
};

// One evaluation.
class Interpreter {
 public:
  explicit Interpreter(const EvalOptions& options, Observer* observer = nullptr);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  // Refuses what is unsupported or over a limit.
  absl::StatusOr<const Plan*> Prepare(const HloModule& module);

  absl::StatusOr<Literal> Run(const HloModule& module, std::vector<Literal> arguments);
  // The result of every device; only one, if they cannot differ.
  absl::StatusOr<std::vector<Literal>> RunOnEachDevice(const HloModule& module,
                                                       std::vector<Literal> arguments);
  absl::StatusOr<Literal> Run(const HloInstruction& instruction, std::vector<Literal> operands);

  double work_done() const { return work_done_; }
  int64_t most_trips() const { return most_trips_; }  // Of any one while loop.
  // The innermost instruction that failed, or null.
  const HloInstruction* failed_at() const { return failed_at_; }

 private:
  friend class DeviceRun;

  absl::Status CheckLimits(const Plan& plan) const;
  absl::StatusOr<Literal> RunPlan(const Plan& plan, absl::Span<Literal> arguments);
  absl::StatusOr<Literal> RunStep(const Step& step, absl::Span<Literal> operands);
  absl::Status BeginStep(const Step& step, absl::Span<Literal> operands);
  void EndStep(const Step& step, absl::StatusOr<Literal>& value);
  void NoteFailure(const HloInstruction& instruction);
  // After the condition of a loop that has made `trips`.
  absl::Status CountTrips(const HloInstruction& loop, int64_t trips, bool goes_on);
  absl::StatusOr<Literal> Dispatch(const Step& step, absl::Span<Literal> operands);
  absl::StatusOr<Literal> Call(const Step& step, size_t callee, absl::Span<Literal> arguments,
                               int64_t iteration = 0);
  absl::StatusOr<Literal> CallLibrary(const Step& step, absl::Span<Literal> operands);
  std::optional<Literal> CallOnScalars(const Plan& plan, std::vector<Literal> arguments);

  absl::StatusOr<Literal> Constant(const HloInstruction& constant);
  absl::StatusOr<Literal> While(const Step& step, Literal state);
  absl::StatusOr<Literal> Conditional(const Step& step, absl::Span<Literal> operands);
  absl::StatusOr<Literal> Scan(const Step& step, absl::Span<Literal> operands);
  absl::StatusOr<Literal> AsyncStart(const Step& step, absl::Span<Literal> operands);
  Literal Draw(const Op& op);
  Literal AdvanceRandomState(const Op& op);

  const EvalOptions& options_;
  Observer* observer_;
  Planner planner_;
  CallPath path_;
  int64_t device_ = 0;
  double work_done_ = 0;
  int64_t last_trips_ = 0;
  int64_t most_trips_ = 0;
  const HloInstruction* failed_at_ = nullptr;
  absl::Status scalar_error_;  // Kernels have no way to pass one on.
  absl::flat_hash_map<const HloInstruction*, Literal> stand_ins_;
  absl::flat_hash_map<uint64_t, uint64_t> draw_counts_;
  uint64_t random_state_ = 0;
};

// An index that is out of range chooses the last branch.
size_t ChosenBranch(const Step& conditional, const Literal& selector);

// What an async-start gives: its operands, its result, and context.
Literal AsyncState(const Shape& shape, Literal operands, Literal result);

}  // namespace hloscope::eval
