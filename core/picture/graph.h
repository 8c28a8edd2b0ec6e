#pragma once

#include <cstdint>
#include <vector>

#include <absl/types/span.h>

#include "core/diff/module_diff.h"
#include "core/picture/subject.h"

namespace hloscope {

// A set of sides. What is shown alone is on kAfterSide.
enum Sides : uint8_t { kNoSide = 0, kBeforeSide = 1, kAfterSide = 2, kBothSides = 3 };

constexpr Sides SidesOf(Side side) { return side == Side::kBefore ? kBeforeSide : kAfterSide; }
constexpr Sides operator|(Sides a, Sides b) { return static_cast<Sides>(int{a} | int{b}); }
constexpr Sides operator&(Sides a, Sides b) { return static_cast<Sides>(int{a} & int{b}); }
// The one that speaks for a set that is not empty.
constexpr Side Latest(Sides sides) { return sides & kAfterSide ? Side::kAfter : Side::kBefore; }

inline constexpr int32_t kNoVertex = -1;

// A run of vertices that make up one computation.
struct VertexRange {
  int32_t begin = 0;
  int32_t end = 0;

  bool empty() const { return begin == end; }
};

// An instruction, together with its match if this is a diff.
struct Vertex {
  const HloInstruction* on(Side side) const { return side == Side::kBefore ? before : after; }
  const HloInstruction& any() const { return after != nullptr ? *after : *before; }
  Sides sides() const { return (before ? kBeforeSide : kNoSide) | (after ? kAfterSide : kNoSide); }
  // On the latest of the `preferred` sides that has it, or else on the other.
  InstructionRef Ref(Sides preferred = kBothSides) const {
    const Side side = Latest(sides() & preferred ? sides() & preferred : sides());
    return {on(side)->id(), side};
  }

  const HloInstruction* before = nullptr;
  const HloInstruction* after = nullptr;
  DiffState state = DiffState::kUnchanged;
  bool pinned = false;
  int32_t container = kNoVertex;  // The opened call or fusion that it is inside.
  VertexRange contents;           // If it is opened itself.
};

// One operand of an instruction, or one control predecessor.
struct Link {
  static constexpr int32_t kControl = -1;

  int32_t from = 0;
  int32_t to = 0;
  int32_t operand = kControl;
  Sides sides = kNoSide;
};

// Whether it is a fusion or a call whose computation is small enough to show inside its box.
bool CanOpenInPlace(const HloInstruction& instruction);

// A subject's instructions as one graph: for a diff, the union of both sides. It points into the
// subject's modules.
class Graph {
 public:
  explicit Graph(const Subject& subject);

  int32_t size() const { return static_cast<int32_t>(vertices_.size()); }
  const Vertex& operator[](int32_t vertex) const { return vertices_[vertex]; }
  VertexRange top() const { return top_; }         // The subject's own computation, in text order.
  int32_t Find(InstructionRef instruction) const;  // Or kNoVertex.

  // Operands in their order, then control predecessors.
  absl::Span<const Link> inputs(int32_t vertex) const { return inputs_.Of(vertex); }
  // In the order of their users.
  absl::Span<const Link> outputs(int32_t vertex) const { return outputs_.Of(vertex); }

 private:
  struct LinkTable {
    absl::Span<const Link> Of(int32_t vertex) const {
      return absl::MakeConstSpan(links.data() + starts[vertex], links.data() + starts[vertex + 1]);
    }

    std::vector<Link> links;
    std::vector<int32_t> starts;
  };

  VertexRange AddComputation(const Subject& subject, const HloComputation* computation,
                             int32_t container);
  void OpenInPlace(const Subject& subject);
  void AddInputs(int32_t vertex, bool control);
  void AddPlannedInputs(int32_t vertex, absl::Span<const InstructionId> operands);
  void IndexOutputs();

  std::vector<Vertex> vertices_;
  VertexRange top_;
  std::vector<int32_t> by_id_[2];
  LinkTable inputs_;
  LinkTable outputs_;
};

}  // namespace hloscope
