#pragma once

// The search behind PlanWhileShape. Private to this folder.
//
// A round follows the change forwards from the entry, in text order, and writes down steps and
// edits as it goes (planner.cc). On the way it may find that a value further back must change too:
// a loop's first value, or a slot that the body writes into (planner_supply.cc). It then pins that
// value to its new shape, and another round starts afresh. A part is pinned at most once, so the
// rounds end, and the last one is the plan.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/ir/flow/value_flow.h"
#include "core/ir/while_shape/frames.h"
#include "core/ir/while_shape/planned_edits.h"
#include "core/ir/while_shape/while_shape.h"

namespace hloscope::while_shape {

// Why a value is wanted in a new shape, which decides who may be asked to give it.
enum class Need : uint8_t {
  kFirstValue,  // Of a loop: an entry parameter, an enclosing loop, or else always an adapter.
  kSlotWrite,   // The next value of a slot: another slot, or an inner loop.
  kBranch,      // The result of a conditional's branch: likewise.
  kBuffer,      // The array that an update is written into: likewise.
  kOperand,     // Beside a changed operand: only constants and broadcasts.
};

struct Want {
  Shape shape;
  Need need;
};
using Wants = std::map<ShapeIndex, Want>;

struct Frame : FrameBase {
  const Wants& PinsOf(Op instruction) const;

  Frame* parent = nullptr;

  // These last from round to round.
  std::map<Op, Wants> pins;
  absl::flat_hash_set<Op> seeds;  // Pinned, or calling something that is.

  // These start afresh with each, as `shapes` does.
  bool is_sealed = false;  // The caller's operands and result stay as they are.
  absl::flat_hash_set<std::pair<Op, Shape>> supplied;  // By an adapter, or made again.
  // Whether a blocker stands at it or before it, where that is known.
  absl::flat_hash_map<Op, bool> behind_blocker;
};

// An operand of `user` or, as PlannedEdits::kResult, `user` itself as its computation's result.
struct Site {
  Op value() const { return operand == PlannedEdits::kResult ? user : user->operand(operand); }

  Op user;
  int64_t operand;
};

class Planner {
 public:
  Planner(const HloModule& module, const WhileShapeRequest& request,
          const ShapeTransformer& transformer, const Cancellation& cancellation);

  absl::StatusOr<WhileShapePlan> Plan() &&;

 private:
  // What a callee's root must be.
  enum class Result : uint8_t { kFree, kAsBefore, kPinned };
  struct Refusal {
    absl::string_view rule;
    std::string reason;
  };
  struct Mark {
    size_t steps;
    size_t edits;
  };
  // A part of a value that can be pinned.
  struct Source {
    Frame* frame;
    Op instruction;
    ShapeIndex index;
    Want want;
  };

  // Forwards.
  void Run(Frame& frame, const std::vector<Shape>& arguments);
  Shape Enter(Frame& frame, Op caller, int32_t callee_index, const std::vector<Shape>& arguments,
              Result result, const Wants& pinned = {});
  void Visit(Frame& frame, Op instruction);
  void VisitParameter(Frame& frame, Op parameter, const Shape& argument);
  void VisitTuple(Frame& frame, Op tuple);
  void VisitElement(Frame& frame, Op element);
  void VisitLoop(Frame& frame, Op loop);
  void VisitUser(Frame& frame, Op user);
  std::optional<Refusal> TryToPass(Frame& frame, Op user);
  bool PaysToConvert(const Frame& frame, Op user, int64_t operand, const Shape& wanted) const;
  void EnterCallees(Frame& frame, Op user, OpShapes& op);

  // Backwards.
  bool Pin(Frame& frame, Op instruction, const ShapeIndex& index, Want want);
  void Supply(Frame& frame, Site site, const Wants& wants);
  std::optional<Source> FindSource(Frame& frame, Op value, ShapeIndex index, Want want);
  void PinSourceSlots(Frame& body, Source slot);
  bool CallerCanSupply(Frame& frame, Op parameter, const ShapeIndex& index, const Want& want);
  bool CanRemakeNow(const Frame& frame, Op value, const Shape& shape) const;
  void BlockSupply(Frame& frame, Site site, const ShapeIndex& index, const Want& want);
  // Turns the changed values at `sites` back, if it may and can; otherwise `blocker` blocks.
  void RestoreOrBlock(Frame& frame, Op blocker, const std::vector<Site>& sites,
                      const Refusal& refusal);
  bool IsBehindBlocker(Frame& frame, Op value);

  // Writing down.
  PlanStep& AddStep(const Frame& frame, PlanStep::Kind kind, Op instruction, const Shape& before,
                    const Shape& after, std::string reason);
  void AddBlocker(Frame& frame, Op instruction, const Shape& before, const Shape& after,
                  const Refusal& refusal, bool adaptable);
  void Change(Frame& frame, Op instruction, const Shape& shape, std::string reason,
              std::optional<Attributes> attributes = {});
  Mark Here() const { return {steps_.size(), edits_.edits.size()}; }
  bool HasBlockerSince(Mark mark) const;

  const HloModule& module_;
  const WhileShapeRequest request_;
  const ShapeTransformer& transformer_;
  const Cancellation& cancellation_;
  absl::Status status_;  // Once it is an error, the round winds down.
  bool adapt_;
  bool pinned_more_ = false;
  Frames<Frame> frames_;
  std::vector<int32_t> positions_;  // By instruction id: its place in its computation, from 1.
  std::vector<PlanStep> steps_;
  PlannedEdits edits_;
};

Shape WithWants(const Shape& shape, const Wants& wants);
// Layouts are shown only where they are the difference.
std::string Show(const Shape& shape, const Shape& other);

}  // namespace hloscope::while_shape
