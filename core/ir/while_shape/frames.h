#pragma once

// The chains of calls that a change runs through, and the steps that any plan has for them. Private
// to this folder.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>
#include <absl/strings/str_format.h>

#include "core/base/limits.h"
#include "core/base/wording.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/while_shape/planned_edits.h"
#include "core/ir/while_shape/while_shape.h"

namespace hloscope::while_shape {

// A computation, as one chain of calls reaches it.
struct FrameBase {
  Shape ShapeOf(Op instruction) const;  // As far as it is planned.
  Op ChangedOperand(Op user) const;     // The first whose shape changes, or null.
  Invocation invocation() const { return {caller, callee_index}; }
  PlanStep Step(PlanStep::Kind kind, Op instruction, const Shape& before, const Shape& after,
                std::string reason) const;

  int32_t scope = 0;  // In PlannedEdits.
  const HloComputation* computation = nullptr;
  Op caller = nullptr;
  int32_t callee_index = 0;
  std::vector<InstructionId> callers;
  absl::flat_hash_map<Op, Shape> shapes;  // Those that change.
};

// `Frame` is a FrameBase with a `Frame* parent`.
template <typename Frame>
class Frames {
 public:
  // Opens the chain that leads to `target`: `callers` if they do, or else the first in the text.
  Frames(Op target, absl::Span<const InstructionId> callers) {
    Instructions chain = {target};
    while (!chain.back()->parent()->callers().empty() && chain.size() <= kMaxNesting) {
      const Instructions& all = chain.back()->parent()->callers();
      const auto given = std::ranges::find_first_of(all, callers, {}, &HloInstruction::id);
      chain.push_back(given != all.end() ? *given : std::ranges::min(all, {}, &HloInstruction::id));
    }
    home_ = &frames_.emplace_back();
    home_->computation = chain.back()->parent();
    scopes_.push_back({.computation = home_->computation->id(), .holds_loop = true});
    for (; chain.size() > 1; chain.pop_back()) {
      home_ = &Child(*home_, chain.back(), chain[chain.size() - 2]->parent());
      scopes_[home_->scope].holds_loop = true;
    }
  }

  Frame& top() { return frames_.front(); }
  Frame& home() { return *home_; }  // Of the target.
  std::deque<Frame>& all() { return frames_; }
  const std::vector<PlannedEdits::Scope>& scopes() const { return scopes_; }
  // An error once there are too many.
  const absl::Status& status() const { return status_; }

  Frame* FindChild(const Frame& frame, Invocation invocation) const {
    const auto found = children_.find(Key(frame.scope, invocation.caller, invocation.callee_index));
    return found == children_.end() ? nullptr : found->second;
  }
  Frame& Child(Frame& frame, Op caller, const HloComputation* callee) {
    const Computations& callees = caller->callees();
    return Child(frame,
                 {caller, static_cast<int32_t>(absl::c_find(callees, callee) - callees.begin())});
  }
  Frame& Child(Frame& frame, Invocation invocation) {
    const auto [caller, callee_index] = invocation;
    Frame*& child = children_[Key(frame.scope, caller, callee_index)];
    if (child != nullptr) return *child;
    if (frames_.size() >= kMaxFrames || frame.callers.size() >= kMaxNesting) {
      status_.Update(absl::ResourceExhaustedError(absl::StrFormat(
          "the change runs through more than %s calls, or through calls more than %d deep",
          GroupDigits(kMaxFrames), kMaxNesting)));
    }
    const HloComputation* callee = invocation.callee();
    child = &frames_.emplace_back();
    static_cast<FrameBase&>(*child) = {static_cast<int32_t>(scopes_.size()), callee, caller,
                                       callee_index, frame.callers};
    child->parent = &frame;
    child->callers.push_back(caller->id());
    const bool shared = callee->callers().size() > 1 || scopes_[frame.scope].shared;
    scopes_.push_back({callee->id(), frame.scope, caller->id(), callee_index, shared});
    return *child;
  }

  // The step that copies a shared computation.
  PlanStep CloneStep(const Frame& callee) const {
    const Op caller = callee.caller;
    return callee.parent->Step(
        PlanStep::Kind::kCloned, caller, caller->shape(), caller->shape(),
        absl::StrFormat("%s is also run from elsewhere, so %s.", callee.computation->name(),
                        scopes_[callee.scope].holds_loop
                            ? "its other callers get a copy that stays as it is"
                            : caller->Ref() + " gets a copy of its own to change"));
  }

 private:
  using Key = std::tuple<int32_t, Op, int32_t>;
  // Calls that each call the next computation twice would otherwise ask for 2^depth clones.
  static constexpr size_t kMaxFrames = 100'000;

  std::deque<Frame> frames_;
  std::vector<PlannedEdits::Scope> scopes_;
  absl::flat_hash_map<Key, Frame*> children_;
  Frame* home_ = nullptr;
  absl::Status status_;
};

// Adds a step for each parameter of the module that changes, and for its result.
void NoteEntryLayout(const FrameBase& top, std::vector<PlanStep>& steps);

// Whether the verifier would accept its shape.
bool IsSound(Op instruction);
// "%x", or "element 1 of %x".
std::string NamePart(Op instruction, DimSpan index);
// Why an instruction that is not sound blocks.
std::string WhyUnsound(Op instruction);
// What shape inference objects to, as a sentence.
std::string Objection(Op instruction, const absl::Status& error);
// Whether only the backend knows what it does with another shape.
bool IsKernel(const HloInstruction& op);

}  // namespace hloscope::while_shape
