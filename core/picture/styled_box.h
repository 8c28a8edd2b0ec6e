#pragma once

// How a box looks under the marks of the moment, and so where its parts are. Drawing and pointing
// both go by this.

#include <cstdint>
#include <optional>

#include <absl/functional/function_ref.h>

#include "core/picture/section_stack.h"
#include "core/picture/style.h"
#include "core/picture/subject.h"

namespace hloscope {

// Everything about a scene that can change without a new layout.
struct DrawOptions {
  const Palette& palette;
  const Marks& marks;
  const TextMeasurer& measure;
  Sides sides = kAfterSide;  // Both, to overlay a diff.
  int32_t selected = kNoVertex;
  int32_t hovered = kNoVertex;
  double zoom = 1;  // Decides how much detail is drawn.
};

Role RoleOf(DiffState state);
Role RoleOf(StepState state);
// Whether the set has the vertex, on either side.
bool IsMarked(const absl::flat_hash_set<InstructionRef>& set, const Vertex& vertex);
const StepMark* StepOf(const Marks& marks, const Vertex& vertex);
double HeatOf(const Marks& marks, const Vertex& vertex);  // From 0 to 1.

struct StyledBox {
  StyledBox(const Box& box, const Vertex& vertex, const DrawOptions& options);

  Rect icon() const;  // Where the mark of a box that calls computations is.
  void ForEachChip(absl::FunctionRef<void(const Chip&, const Rect&)> visit) const;
  // The sizes in its own shape and in those of its chips, each with its place.
  void ForEachDimension(const Graph& graph, const DrawOptions& options,
                        absl::FunctionRef<void(const DimensionId&, const Rect&)> visit) const;

  const Box& box;
  Sides sides;  // That are shown and that it is on. If none, only its place is drawn.
  const Label& label;
  Role role = Role::kPlain;
  std::optional<ShapeChangeText> change;  // Shown instead of the label's shape.
  Rect card;
  double chips_top = 0;
};

struct Hit {
  enum class Part : uint8_t { kCard, kIcon, kChip, kStub };

  int32_t vertex;  // For a chip or a stub, the one that it stands for.
  Part part;
  std::optional<DimensionId> dimension;  // If the point is on its size.
};

std::optional<Hit> HitTest(const SectionStack& stack, const DrawOptions& options, Point point);

// The part of the picture that shows a vertex on a side: the head of its card, or its chip. None if
// it is nowhere, or its section is not laid out.
std::optional<Rect> Locate(const SectionStack& stack, const DrawOptions& options, int32_t vertex,
                           Side side);

}  // namespace hloscope
