#pragma once

// Changing the shape of a slot of a loop's state: plan, then apply. See docs/while-shapes.md.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/cancellation.h"
#include "core/ir/module.h"
#include "core/ir/rewrite/rewrite_log.h"
#include "core/ir/while_shape/shape_transformer.h"

namespace hloscope {

struct WhileShapeRequest {
  InstructionId loop{};
  ShapeIndex index;  // Of the slot. Empty for the whole state, in which several may change.
  Shape shape;       // An array without a layout keeps the slot's.
  // Whether to get past a blocker with a convert, copy or reshape, where one would do.
  bool adapt = false;
};

// One thing that the change does, or one that stops it. Ids are those of the module as it was
// planned on, also inside a computation that will be cloned.
struct PlanStep {
  enum class Kind : uint8_t {
    kChanged,      // `instruction` gets the new shape.
    kRemade,       // `instruction`, a constant or a broadcast, gets another shape or value.
    kAdapter,      // New instructions next to `instruction` turn the old shape into the new.
    kCloned,       // `instruction` calls a computation that is shared, and so is copied first.
    kEntryLayout,  // The entry layout follows `instruction`, a parameter or the root.
    kBlocked,      // `instruction` has or needs the old shape, and the change needs the new.
  };

  Kind kind = Kind::kChanged;
  InstructionId instruction{};
  // The calls that lead to its computation, from the entry down.
  std::vector<InstructionId> callers;
  std::optional<InstructionId> via;  // The operand through which the change arrived.
  // Both shapes are whole, and `index` leads to the first part in which they differ.
  ShapeIndex index;
  Shape old_shape;
  Shape new_shape;
  std::string reason;  // Whole sentences, with the actual names.

  // Of a blocker: "transformer", "inference", "operand", "slot-write", "conflict", "first-value",
  // "branch", "result", "invalid", "size", "table", "sharding" or "kernel"; and whether `adapt`
  // would get past it.
  std::string rule;
  bool adaptable = false;
  // Whether it takes more than handing a shape on: it works out a size, or changes an attribute.
  bool is_choice = false;
  std::optional<double> new_value;  // Of a constant that was worked out from a size.

  bool ReshapesItsInstruction() const { return kind == Kind::kChanged || kind == Kind::kRemade; }
  const Shape& old_part() const { return old_shape.Subshape(index); }
  const Shape& new_part() const { return new_shape.Subshape(index); }
};

// "changed", "remade", "adapter", "cloned", "entry-layout", "blocked".
absl::string_view Spelling(PlanStep::Kind kind);

struct PlannedEdits;

struct WhileShapePlan {
  bool blocked() const;
  // Whether it is blocked, and `adapt` would get past every blocker.
  bool adaptable() const;

  WhileShapeRequest request;  // With the layouts that its shape was given.
  Shape old_shape;            // Of the slot.
  // In reading order: the first value, the loop, its body and condition, then its users. Blockers
  // stand among them. There are none at all if the slot has the shape already.
  std::vector<PlanStep> steps;
  std::shared_ptr<const PlannedEdits> edits;  // For ApplyWhileShapePlan.
  std::vector<std::string> remarks;           // What it had to guess, or leaves as it is.
};

// A request that changes several slots of a loop at once.
struct SlotShape {
  ShapeIndex index;
  Shape shape;
};
absl::StatusOr<WhileShapeRequest> RequestForSlots(const HloInstruction& loop,
                                                  absl::Span<const SlotShape> changes);

// Works out what the request would change, and changes nothing. A blocker is an answer; it fails
// if there is no such loop or slot, the shape is malformed, or the change goes through more than
// 100,000 calls.
absl::StatusOr<WhileShapePlan> PlanWhileShape(const HloModule& module,
                                              const WhileShapeRequest& request,
                                              const ShapeTransformer& transformer,
                                              const Cancellation& cancellation = {});

// Carries out a plan, as one rewrite, on the module that it was made for or a clone of that. The
// rewrite's remarks are the plan's, and tell of each sharding, alias and trip count that had to go.
// It fails, and changes nothing, if the plan is blocked.
absl::StatusOr<RewriteLog> ApplyWhileShapePlan(const WhileShapePlan& plan, HloModule& module);

}  // namespace hloscope
