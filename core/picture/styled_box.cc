#include "core/picture/styled_box.h"

#include <algorithm>
#include <ranges>

#include <absl/algorithm/container.h>

#include "core/picture/dimension_spans.h"

namespace hloscope {
namespace {

// Of a box with hundreds of chips or a computation inside, only this much is brought into view.
constexpr Size kMaxLocated = {420, 140};

int RowCount(const Box& box, Sides sides) {
  const auto count =
      absl::c_count_if(box.chips, [&](const Chip& chip) { return chip.sides & sides; });
  return static_cast<int>((count + box.chip_columns - 1) / box.chip_columns);
}

}  // namespace

Role RoleOf(DiffState state) {
  constexpr Role kRoles[] = {Role::kPlain, Role::kChanged, Role::kAdded, Role::kRemoved,
                             Role::kMoved};
  return kRoles[static_cast<size_t>(state)];
}

Role RoleOf(StepState state) {
  constexpr Role kRoles[] = {Role::kPending, Role::kDone, Role::kCurrent, Role::kBlocked};
  return kRoles[static_cast<size_t>(state)];
}

bool IsMarked(const absl::flat_hash_set<InstructionRef>& set, const Vertex& vertex) {
  return !set.empty() &&
         (set.contains(vertex.Ref(kAfterSide)) || set.contains(vertex.Ref(kBeforeSide)));
}

const StepMark* StepOf(const Marks& marks, const Vertex& vertex) {
  if (marks.steps.empty()) return nullptr;
  auto found = marks.steps.find(vertex.Ref(kAfterSide));
  if (found == marks.steps.end()) found = marks.steps.find(vertex.Ref(kBeforeSide));
  return found == marks.steps.end() ? nullptr : &found->second;
}

double HeatOf(const Marks& marks, const Vertex& vertex) {
  if (marks.heat.empty()) return 0;
  const auto found = marks.heat.find(vertex.Ref());
  return found != marks.heat.end() && found->second > 0 ? std::min(found->second, 1.0f) : 0;
}

StyledBox::StyledBox(const Box& box, const Vertex& vertex, const DrawOptions& options)
    : box(box),
      sides(vertex.sides() & box.sides & options.sides),
      label(box.label(vertex.Ref(options.sides).side)),
      role(RoleOf(vertex.state)),
      card(box.rect) {
  if (!label.old_shape.empty()) change = {label.old_shape, label.shape};
  const int rows = RowCount(box, sides);
  const double head = card::kHeadHeight + (label.value.empty() ? 0 : card::kLineHeight);
  const double height = head + rows * card::kChipPitch;
  if (const StepMark* step = StepOf(options.marks, vertex)) {
    role = RoleOf(step->state);
    const bool has_room = height + card::kLineHeight <= box.rect.height;
    if (step->new_shape && has_room && *step->new_shape != vertex.any().shape() && !change) {
      change = DescribeShapeChange(vertex.any().shape(), *step->new_shape);
    }
  }
  const double extra = change ? card::kLineHeight : 0;
  chips_top = card.y + head + extra - 3;
  if (vertex.contents.empty() && sides != kNoSide) card.height = height + extra;
}

Rect StyledBox::icon() const { return Rect::Around({card.right() - 15, card.y + 15}, 4.5); }

void StyledBox::ForEachChip(absl::FunctionRef<void(const Chip&, const Rect&)> visit) const {
  const int rows = RowCount(box, sides);
  int slot = 0;
  for (const Chip& chip : box.chips) {
    if (!(chip.sides & sides)) continue;
    const int column = slot / rows;
    const int row = slot++ % rows;
    visit(chip, {card.x + card::kTextInset - 1 + column * box.column_width,
                 chips_top + row * card::kChipPitch, chip.width, card::kChipHeight});
  }
}

void StyledBox::ForEachDimension(
    const Graph& graph, const DrawOptions& options,
    absl::FunctionRef<void(const DimensionId&, const Rect&)> visit) const {
  const auto visit_text = [&](absl::string_view text, Font font, int32_t vertex, Point baseline) {
    if (graph[vertex].after == nullptr || graph[vertex].sides() != kAfterSide) return;
    for (const auto& [id, begin, end] : DimensionSpans(text, *graph[vertex].after)) {
      const double left = options.measure(text.substr(0, begin), font);
      const double right = options.measure(text.substr(0, end), font);
      visit(id, {baseline.x + left - 1.5, baseline.y - 11, right - left + 3, 14.5});
    }
  };
  if (!change) {
    visit_text(
        label.shape, Font::kShape, box.vertex,
        card.corner() + Point{card::kTextInset, card::kTitleBaseline + card::kLineHeight + 1});
  }
  ForEachChip([&](const Chip& chip, const Rect& rect) {
    const Op op = graph[chip.vertex].after;
    if (chip.kind != Chip::Kind::kFolded || op == nullptr || op->opcode() != Opcode::kParameter)
      return;
    visit_text(chip.text, Font::kChip, chip.vertex,
               rect.corner() + Point{card::kChipPadding, card::kChipBaseline});
  });
}

std::optional<Hit> HitTest(const SectionStack& stack, const DrawOptions& options, Point point) {
  if (stack.section_count() == 0) return std::nullopt;
  const int32_t section = stack.SectionAt(point.y);
  const SectionLayout* layout = stack.layout(section);
  if (layout == nullptr) return std::nullopt;
  point = point - stack.frame(section).corner();
  for (const Box& box : std::views::reverse(layout->boxes)) {
    if (!box.rect.Contains(point)) continue;
    const StyledBox styled(box, stack.picture().graph()[box.vertex], options);
    if (styled.sides == kNoSide || !styled.card.Contains(point)) continue;
    const bool on_icon = styled.label.enterable && styled.icon().Grown(5).Contains(point);
    Hit hit = {box.vertex, on_icon ? Hit::Part::kIcon : Hit::Part::kCard};
    styled.ForEachChip([&](const Chip& chip, const Rect& rect) {
      if (!rect.Contains(point)) return;
      hit = {chip.vertex, chip.kind == Chip::Kind::kFolded ? Hit::Part::kChip : Hit::Part::kStub};
    });
    styled.ForEachDimension(stack.picture().graph(), options,
                            [&](const DimensionId& id, const Rect& rect) {
                              if (rect.Contains(point)) hit.dimension = id;
                            });
    return hit;
  }
  return std::nullopt;
}

std::optional<Rect> Locate(const SectionStack& stack, const DrawOptions& options, int32_t vertex,
                           Side side) {
  const Location& location = stack.picture().location(vertex, side);
  if (location.section < 0 || stack.layout(location.section) == nullptr) return std::nullopt;
  const std::vector<Box>& boxes = stack.layout(location.section)->boxes;
  const auto is_its = [&](const Box& each) { return each.vertex == location.box; };
  auto own = absl::c_find_if(
      boxes, [&](const Box& each) { return is_its(each) && each.sides & SidesOf(side); });
  if (own == boxes.end()) own = absl::c_find_if(boxes, is_its);
  if (own == boxes.end()) return std::nullopt;
  const Box& box = *own;
  const StyledBox styled(box, stack.picture().graph()[box.vertex], options);
  std::optional<Rect> found;
  styled.ForEachChip([&](const Chip& chip, const Rect& rect) {
    if (!found && chip.kind == Chip::Kind::kFolded && chip.StandsFor(location.chip)) found = rect;
  });
  const Size head = {std::min(styled.card.width, kMaxLocated.width),
                     std::min(styled.card.height, kMaxLocated.height)};
  return found.value_or(Rect::At(styled.card.corner(), head))
      .Moved(stack.frame(location.section).corner());
}

}  // namespace hloscope
