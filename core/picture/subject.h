#pragma once

// What a picture is of, and the marks on it. Plain data.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/diff/module_diff.h"
#include "core/ir/module.h"
#include "core/ir/while_shape/resize.h"

namespace hloscope {

// An instruction of one side of a diff. A module that is shown alone is on the side kAfter.
struct InstructionRef {
  InstructionId id{};
  Side side = Side::kAfter;

  bool operator==(const InstructionRef&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const InstructionRef& ref) {
    return H::combine(std::move(state), ref.id, ref.side);
  }
};

// Keeps part of a computation in the picture, and leaves the rest out.
struct Focus {
  enum class Kind : uint8_t {
    kNeighbourhood,  // Around the first anchor; each further one adds its operands and users.
    kDependencies,   // The anchors and all that they depend on.
    kDependents,     // The anchors and all that depends on them.
    kPaths,          // Whatever lies on a path from one anchor to another.
    kPlace,          // The anchors alone, without stubs to the rest. See place_subject.h.
  };

  Kind kind = Kind::kNeighbourhood;
  std::vector<InstructionRef> anchors;

  bool operator==(const Focus&) const = default;
};

// Everything that decides where boxes go. Changing any of it takes a new layout.
struct Subject {
  static Subject Of(std::shared_ptr<const HloModule> module, ComputationId computation) {
    return {.module = std::move(module), .computation = computation};
  }
  // `pair` is one of diff->computations.
  static Subject Of(std::shared_ptr<const ModuleDiff> diff, const ComputationDiff& pair) {
    return {.diff = std::move(diff), .pair = &pair};
  }

  bool IsOfSameComputation(const Subject& other) const {
    return module == other.module && computation == other.computation && pair == other.pair;
  }
  bool is_place() const { return focus && focus->kind == Focus::Kind::kPlace; }
  bool operator==(const Subject&) const = default;

  // Either a computation of a module,
  std::shared_ptr<const HloModule> module;
  ComputationId computation{};
  // or both sides of one in a diff.
  std::shared_ptr<const ModuleDiff> diff;
  const ComputationDiff* pair = nullptr;

  // Instructions that are never folded, with room for a second shape if one is given: the whole
  // shape that a plan leaves them with. These maps may name instructions of other computations.
  absl::flat_hash_map<InstructionRef, std::optional<Shape>> pinned;
  // What a plan has added to the computation by now: instructions of the `planned` module, and the
  // operands that those and their users have.
  std::shared_ptr<const HloModule> planned;
  std::vector<InstructionId> added;
  absl::flat_hash_map<InstructionId, std::vector<InstructionId>> operands;
  // A short line to show on a node, such as its value in a run.
  absl::flat_hash_map<InstructionRef, std::string> values;
  std::optional<Focus> focus;
  // Whether the sides of a diff are drawn over each other, and so must share one layout.
  bool is_overlaid = false;
  // Fusions and calls that show their computation inside their box. See CanOpenInPlace.
  absl::flat_hash_set<InstructionRef> opened;
};

enum class StepState : uint8_t { kPending, kDone, kCurrent, kBlocked };

// Where a while-shape plan stands at one pinned instruction.
struct StepMark {
  StepState state = StepState::kPending;
  std::optional<Shape> new_shape;    // Its whole shape by now. The old one is then struck out.
  std::optional<InstructionId> via;  // The operand through which the change came.
  std::string note;                  // What the plan has done there: "now 16".
};

// What only restyles a picture. Marks on instructions that are not in it are ignored.
struct Marks {
  absl::flat_hash_map<InstructionRef, StepMark> steps;
  absl::flat_hash_set<InstructionRef> problems;
  absl::flat_hash_set<InstructionRef> rewrite;  // Of the current rewrite: other changes recede.
  absl::flat_hash_set<InstructionRef> lit;      // A path, such as a loop slot's, with its edges.
  absl::flat_hash_set<InstructionRef> hits;     // Of a search.
  absl::flat_hash_map<InstructionRef, std::vector<DimensionId>> dimensions;  // That are lit.
  absl::flat_hash_map<InstructionRef, float> heat;                           // From 0 to 1.
};

}  // namespace hloscope
