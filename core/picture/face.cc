#include "core/picture/face.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>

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

Face::Face(const Box& box, const Vertex& vertex, const Look& look)
    : box(box),
      sides(vertex.sides() & look.sides),
      label(box.label(vertex.Ref(look.sides).side)),
      role(RoleOf(vertex.state)),
      card(box.rect) {
  if (!label.old_shape.empty()) change = {label.old_shape, label.shape};
  const int rows = RowCount(box, sides);
  const double head = card::kHeadHeight + (label.value.empty() ? 0 : card::kLineHeight);
  const double height = head + rows * card::kChipPitch;
  if (const StepMark* step = StepOf(look.marks, vertex)) {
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

Rect Face::icon() const { return Rect::Around({card.right() - 15, card.y + 15}, 4.5); }

void Face::ForEachChip(absl::FunctionRef<void(const Chip&, const Rect&)> visit) const {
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

std::optional<Hit> HitTest(const Sheet& sheet, const Look& look, Point point) {
  if (sheet.section_count() == 0) return std::nullopt;
  const int32_t section = sheet.SectionAt(point.y);
  const SectionLayout* layout = sheet.layout(section);
  if (layout == nullptr) return std::nullopt;
  point = point - sheet.frame(section).corner();
  for (auto box = layout->boxes.rbegin(); box != layout->boxes.rend(); ++box) {
    if (!box->rect.Contains(point)) continue;
    const Face face(*box, sheet.picture().graph()[box->vertex], look);
    if (face.sides == kNoSide || !face.card.Contains(point)) continue;
    const bool on_icon = face.label.enterable && face.icon().Grown(5).Contains(point);
    Hit hit = {box->vertex, on_icon ? Hit::Part::kIcon : Hit::Part::kCard};
    face.ForEachChip([&](const Chip& chip, const Rect& rect) {
      if (!rect.Contains(point)) return;
      hit = {chip.vertex, chip.kind == Chip::Kind::kFolded ? Hit::Part::kChip : Hit::Part::kStub};
    });
    return hit;
  }
  return std::nullopt;
}

std::optional<Rect> Locate(const Sheet& sheet, const Look& look, int32_t vertex, Side side) {
  const Home& home = sheet.picture().home(vertex, side);
  if (home.section < 0 || sheet.layout(home.section) == nullptr) return std::nullopt;
  const std::vector<Box>& boxes = sheet.layout(home.section)->boxes;
  const Box& box = *absl::c_find_if(boxes, [&](const Box& box) { return box.vertex == home.box; });
  const Face face(box, sheet.picture().graph()[box.vertex], look);
  std::optional<Rect> found;
  face.ForEachChip([&](const Chip& chip, const Rect& rect) {
    if (!found && chip.kind == Chip::Kind::kFolded && chip.StandsFor(home.chip)) found = rect;
  });
  const Size head = {std::min(face.card.width, kMaxLocated.width),
                     std::min(face.card.height, kMaxLocated.height)};
  return found.value_or(Rect::At(face.card.corner(), head))
      .Moved(sheet.frame(home.section).corner());
}

}  // namespace hloscope
