#include "core/picture/scene.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>

namespace hloscope {
namespace {

constexpr double kRadius = 7;
constexpr double kBadgeRadius = 9;
constexpr double kEdgeWidth = 1.3;
constexpr double kArrowLength = 7;
constexpr double kHeatUnderText = 0.55;
constexpr double kOverhang = 12;  // Of badges and rings, beyond their box.

// Draws one section, in the section's own coordinates.
class SectionScene {
 public:
  SectionScene(const Picture& picture, const SectionLayout& layout, const Look& look,
               const Rect& visible, Surface& surface)
      : picture_(picture),
        graph_(picture.graph()),
        layout_(layout),
        look_(look),
        palette_(look.palette),
        visible_(visible.Grown(kOverhang)),
        surface_(surface) {}

  void Draw();

 private:
  bool HasAttention(int32_t vertex) const {
    return vertex == look_.selected || vertex == look_.hovered;
  }
  // The stroke of an edge, if a mark or the pointer makes it stand out.
  std::optional<Stroke> Emphasis(int32_t tail, int32_t head) const;
  void DrawEdge(const Edge& edge, Stroke stroke);

  Tint TintOf(const Face& face) const;
  void DrawBox(const Box& box);
  void DrawRings(const Face& face);
  void DrawFarCard(const Face& face, Tint tint);
  void DrawCard(const Face& face, Tint tint);
  void DrawWords(const Face& face);
  void DrawChip(const Face& face, const Chip& chip, const Rect& rect);
  bool HasProblem(const Vertex& vertex) const {
    return look_.marks.problems.contains(vertex.Ref(look_.sides));
  }
  // A line that stays visible from afar.
  double AtLeastPixels(double width, double pixels) const {
    return std::max(width, pixels / look_.zoom);
  }

  const Picture& picture_;
  const Graph& graph_;
  const SectionLayout& layout_;
  const Look& look_;
  const Palette& palette_;
  const Rect visible_;
  Surface& surface_;
  std::vector<Point> curve_;
};

void SectionScene::Draw() {
  const auto draw_boxes = [&](bool opened) {
    for (const Box& box : layout_.boxes) {
      if (box.rect.Intersects(visible_) && graph_[box.vertex].contents.empty() != opened)
        DrawBox(box);
    }
  };
  draw_boxes(/*opened=*/true);
  std::vector<std::pair<const Edge*, Stroke>> emphasised;
  for (const Edge& edge : layout_.edges) {
    if (!(edge.sides & look_.sides) || !edge.bounds.Intersects(visible_)) continue;
    if (const auto stroke =
            Emphasis(layout_.boxes[edge.tail].vertex, layout_.boxes[edge.head].vertex)) {
      emphasised.emplace_back(&edge, *stroke);
    } else if (look_.sides == kBothSides && edge.sides != kBothSides) {
      DrawEdge(edge,
               {edge.sides == kAfterSide ? palette_.green.ink : palette_.red.ink, kEdgeWidth});
    } else {
      DrawEdge(edge, {palette_.edge, kEdgeWidth});
    }
  }
  for (const auto& [edge, stroke] : emphasised) DrawEdge(*edge, stroke);
  draw_boxes(/*opened=*/false);
}

std::optional<Stroke> SectionScene::Emphasis(int32_t tail, int32_t head) const {
  const StepMark* step = StepOf(look_.marks, graph_[head]);
  if (step != nullptr && step->state != StepState::kPending &&
      step->via == graph_[tail].any().id()) {
    return Stroke{palette_.Of(RoleOf(step->state)).ink, AtLeastPixels(2.2, 1.5)};
  }
  if (IsMarked(look_.marks.lit, graph_[tail]) && IsMarked(look_.marks.lit, graph_[head])) {
    return Stroke{palette_.accent.ink, AtLeastPixels(2.2, 1.5)};
  }
  // While a plan is stepped through, a blue edge means that the change came this way.
  const bool selected =
      look_.marks.steps.empty() && (tail == look_.selected || head == look_.selected);
  if (selected || tail == look_.hovered || head == look_.hovered) {
    return Stroke{palette_.accent.ink, AtLeastPixels(1.5, 1.2)};
  }
  return std::nullopt;
}

void SectionScene::DrawEdge(const Edge& edge, Stroke stroke) {
  const bool near = look_.zoom >= kOpcodeZoom;
  stroke.dashed = near && !(edge.data_sides & look_.sides);
  const Box& tail = layout_.boxes[edge.tail];
  const Point tip = edge.route.back();
  Point at = {edge.route.front().x, Face(tail, graph_[tail.vertex], look_).card.bottom()};
  curve_.clear();
  for (Point to : edge.route) {
    if (to == tip && near) to.y -= kArrowLength - 1;
    if (to.y > at.y && to.y >= visible_.y && at.y <= visible_.bottom()) {
      const double middle = (at.y + to.y) / 2;
      if (curve_.empty()) curve_.push_back(at);
      curve_.insert(curve_.end(), {{at.x, middle}, {to.x, middle}, to});
    }
    at = to;
  }
  if (!curve_.empty()) surface_.DrawCurve(curve_, stroke);
  if (!near || !visible_.Contains(tip)) return;
  surface_.FillPolygon({tip, tip + Point{-4, -kArrowLength}, tip + Point{4, -kArrowLength}},
                       stroke.color);
  const std::string& operands = edge.operands[static_cast<int>(Latest(edge.sides & look_.sides))];
  if (operands.empty() || look_.zoom < kFullDetailZoom) return;
  // On the side that the edge does not come from, unless the ports are too close for that.
  const bool from_right = edge.route.end()[-2].x > tip.x &&
                          graph_[layout_.boxes[edge.head].vertex].any().operand_count() <= 3;
  surface_.DrawText(tip + Point{from_right ? -6.0 : 6.0, -7}, operands,
                    {Font::kChip, palette_.muted, from_right ? Align::kRight : Align::kLeft});
}

Tint SectionScene::TintOf(const Face& face) const {
  const Vertex& vertex = graph_[face.box.vertex];
  const Marks& marks = look_.marks;
  Tint tint = palette_.Of(face.role);
  if (vertex.state != DiffState::kUnchanged) {
    if (marks.rewrite.empty() || IsMarked(marks.rewrite, vertex)) return tint;
    return {Mix(tint.fill, palette_.card, 0.6), Mix(tint.ink, palette_.card, 0.55)};
  }
  if (face.role != Role::kPlain && face.role != Role::kPending) return tint;
  if (!vertex.contents.empty()) tint.fill = Mix(palette_.background, palette_.stub.fill, 0.5);
  if (IsMarked(marks.lit, vertex)) tint = palette_.accent;
  if (const double heat = HeatOf(marks, vertex); heat > 0)
    tint.fill = Mix(palette_.card, palette_.heat, heat * kHeatUnderText);
  if (HasProblem(vertex)) tint.ink = palette_.red.ink;
  return tint;
}

void SectionScene::DrawBox(const Box& box) {
  const Vertex& vertex = graph_[box.vertex];
  const Face face(box, vertex, look_);
  if (face.sides == kNoSide) {
    // The place of what is only on the other side.
    const bool near = look_.zoom >= kFullDetailZoom;
    surface_.DrawRect(face.card, near ? kRadius : 0, Color::kNone,
                      {Mix(palette_.border, palette_.background, near ? 0.3 : 0.55), 1, near});
    return;
  }
  surface_.BeginInstruction(*vertex.on(Latest(face.sides)));
  DrawRings(face);
  const Tint tint = TintOf(face);
  if (look_.zoom < kOpcodeZoom) {
    DrawFarCard(face, tint);
  } else {
    DrawCard(face, tint);
  }
  surface_.EndInstruction();
}

void SectionScene::DrawRings(const Face& face) {
  if (IsMarked(look_.marks.hits, graph_[face.box.vertex])) {
    const double halo = AtLeastPixels(3.5, 3);
    surface_.DrawRect(face.card.Grown(halo), kRadius + halo, palette_.hit, {});
  }
  if (face.box.vertex == look_.selected || face.role == Role::kCurrent) {
    const double gap = AtLeastPixels(4, 3);
    surface_.DrawRect(face.card.Grown(gap), kRadius + gap, Color::kNone,
                      {palette_.accent.ink, AtLeastPixels(2, 2)});
  }
}

void SectionScene::DrawFarCard(const Face& face, Tint tint) {
  const Vertex& vertex = graph_[face.box.vertex];
  if (!vertex.contents.empty()) {
    surface_.DrawRect(face.card, 0, tint.fill, {tint.ink});
    return;
  }
  // Colour says one thing at a time: the category, unless there is a state or a heat to tell.
  Color color = Mix(palette_.Of(Info(vertex.any().opcode()).category), palette_.card, 0.2);
  if (tint.ink != palette_.border) {
    color = Mix(tint.ink, tint.fill, 0.25);
  } else if (!look_.marks.heat.empty()) {
    color = Mix(palette_.border, palette_.heat, HeatOf(look_.marks, vertex));
  } else if (picture_.is_diff() || !look_.marks.steps.empty()) {
    color = palette_.border;
  }
  surface_.DrawRect(face.card, 0, color, {});
}

void SectionScene::DrawCard(const Face& face, Tint tint) {
  const Vertex& vertex = graph_[face.box.vertex];
  const Rect& rect = face.card;
  const bool full = look_.zoom >= kFullDetailZoom;
  const bool plain = tint.ink == palette_.border;
  const Color outline = plain && face.box.vertex == look_.hovered ? palette_.accent.ink : tint.ink;
  surface_.DrawRect(rect, full ? kRadius : 0, tint.fill, {outline, plain ? 1 : 1.4});
  const Color stripe = palette_.Of(Info(vertex.on(Latest(face.sides))->opcode()).category);
  const double stripe_height = vertex.contents.empty() ? rect.height : face.chips_top - rect.y + 3;
  if (full) {
    surface_.DrawRect({rect.x + 5, rect.y + 7, 3.5, stripe_height - 14}, 1.75, stripe, {});
    DrawWords(face);
    face.ForEachChip([&](const Chip& chip, const Rect& place) {
      if (place.Intersects(visible_)) DrawChip(face, chip, place);
    });
  } else {
    surface_.DrawRect({rect.x, rect.y, 10, stripe_height}, 0, stripe, {});
    const double fit = (rect.width - 28) / look_.measure(face.label.opcode, Font::kTitle);
    surface_.DrawText({rect.x + 20, rect.y + 32}, face.label.opcode,
                      {Font::kTitle, palette_.text, Align::kLeft,
                       fit >= 2     ? 2
                       : fit >= 1.5 ? 1.5
                                    : 1.1});
  }
  Point corner = {rect.right(), rect.y};
  if (face.role != Role::kPlain) {
    DrawBadge(face.role, corner, {palette_.card, tint.ink}, surface_);
    corner.x -= 2 * kBadgeRadius + 2;
  }
  if (HasProblem(vertex) && face.role != Role::kBlocked) {
    DrawBadge(Role::kBlocked, corner, {palette_.card, palette_.red.ink}, surface_);
  }
}

void SectionScene::DrawWords(const Face& face) {
  const Label& label = face.label;
  Point at = face.card.corner() + Point{card::kTextInset, 19.5};
  surface_.DrawText(at, label.opcode, {Font::kTitle, palette_.text});
  if (!label.detail.empty()) {
    const double indent = look_.measure(label.opcode, Font::kTitle) + card::kWordGap;
    surface_.DrawText(at + Point{indent, 0}, label.detail, {Font::kText, palette_.muted});
  }
  const double right =
      face.card.right() - card::kRightInset - (label.enterable ? card::kIconWidth : 0);
  surface_.DrawText({right, at.y - 0.5}, label.name, {Font::kName, palette_.muted, Align::kRight});
  if (label.enterable) {
    const Point middle = face.icon().middle();
    const Stroke stroke = {palette_.muted};
    surface_.DrawRect(face.icon(), 1.5, Color::kNone, stroke);
    surface_.DrawLine({middle - Point{2.5, 0}, middle + Point{2.5, 0}}, stroke);
    if (graph_[face.box.vertex].contents.empty()) {
      surface_.DrawLine({middle - Point{0, 2.5}, middle + Point{0, 2.5}}, stroke);
    }
  }

  at.y += card::kLineHeight + 1;
  if (face.change) {
    // Room was kept for the plan's last shape, and one on the way there may be longer.
    const double room = face.card.width - card::kTextInset - card::kRightInset;
    const auto limit = static_cast<size_t>(room / look_.measure("0", Font::kShape) + 0.01);
    const std::string before = Elide(face.change->before, limit);
    surface_.DrawText(at, before, {Font::kShape, palette_.muted});
    surface_.DrawLine({at + Point{0, -4}, at + Point{look_.measure(before, Font::kShape), -4}},
                      {palette_.muted});
    at.y += card::kLineHeight;
    const Color ink = face.role == Role::kPending ? palette_.text : palette_.Of(face.role).ink;
    surface_.DrawText(at, Elide(face.change->after, limit), {Font::kShape, ink});
  } else {
    surface_.DrawText(at, label.shape, {Font::kShape, palette_.text});
  }
  if (!label.value.empty()) {
    surface_.DrawText(at + Point{0, card::kLineHeight}, label.value,
                      {Font::kName, palette_.accent.ink});
  }
}

void SectionScene::DrawChip(const Face& face, const Chip& chip, const Rect& rect) {
  const auto is_in = [&](const absl::flat_hash_set<InstructionRef>& set) {
    return !set.empty() && chip.AnyOf([&](int32_t each) { return IsMarked(set, graph_[each]); });
  };
  const Marks& marks = look_.marks;
  const bool folded = chip.kind == Chip::Kind::kFolded;
  Tint tint = folded ? palette_.chip : palette_.stub;
  if (face.sides == kBothSides && chip.sides != kBothSides) {
    tint = chip.sides == kAfterSide ? palette_.green : palette_.red;
  }
  if (is_in(marks.lit) && (folded || IsMarked(marks.lit, graph_[face.box.vertex]))) {
    tint = palette_.accent;
  }
  if (folded && is_in(marks.hits)) tint = {palette_.hit, palette_.text};
  if (folded && chip.AnyOf([&](int32_t each) { return HasProblem(graph_[each]); }))
    tint = palette_.red;
  // What is folded into a chip, as a constant is into its broadcast, is selected there.
  const bool holds_selection =
      folded && look_.selected != kNoVertex &&
      chip.StandsFor(picture_.home(look_.selected, Latest(face.sides)).chip);
  const bool ringed = HasAttention(chip.vertex) || holds_selection;
  surface_.DrawRect(rect, 4, tint.fill, ringed ? Stroke{palette_.accent.ink, 1.4} : Stroke{});
  surface_.DrawText(rect.corner() + Point{card::kChipPadding, 11.5}, chip.text,
                    {Font::kChip, tint.ink});
}

void DrawHeading(const Sheet& sheet, int32_t index, const Look& look, const Rect& visible,
                 Surface& surface) {
  const Section& section = sheet.picture().sections()[index];
  const double y = sheet.frame(index).y - Sheet::kHeading;
  if (index > 0) {
    const double half =
        std::max({sheet.frame(index).width, sheet.frame(index - 1).width, kHeadingWidth}) / 2;
    surface.DrawLine({{-half, y + 36}, {half, y + 36}}, {look.palette.border});
  }
  if (look.zoom < kFullDetailZoom) return;
  // Over the middle of the section, or as near to that as stays in view.
  const std::string summary = absl::StrCat(index + 1, " of ", sheet.section_count(), " · ",
                                           sheet.picture().MainOps(index, index));
  const double width =
      std::max(look.measure(section.title, Font::kTitle), look.measure(summary, Font::kText));
  const double half = std::min(width / 2 + kOverhang, visible.width / 2);
  const double x = std::min(std::max(0.0, visible.x + half), visible.right() - half);
  surface.DrawText({x, y + 62}, section.title, {Font::kTitle, look.palette.text, Align::kCentre});
  surface.DrawText({x, y + 81}, summary, {Font::kText, look.palette.muted, Align::kCentre});
}

}  // namespace

void DrawSheet(const Sheet& sheet, const Look& look, const Rect& visible, Point origin,
               Surface& surface) {
  if (sheet.section_count() == 0) return;
  const int32_t last = sheet.SectionAt(visible.bottom());
  for (int32_t section = sheet.SectionAt(visible.y); section <= last; ++section) {
    if (sheet.section_count() > 1) {
      surface.SetOrigin(origin);
      DrawHeading(sheet, section, look, visible, surface);
    }
    if (sheet.layout(section) == nullptr) continue;
    const Point corner = sheet.frame(section).corner();
    surface.SetOrigin(origin + corner);
    SectionScene(sheet.picture(), *sheet.layout(section), look, visible.Moved(corner * -1), surface)
        .Draw();
  }
  surface.SetOrigin({});
}

void DrawBadge(Role role, Point middle, Tint tint, Surface& surface) {
  if (role == Role::kPending) {
    surface.DrawRect(Rect::Around(middle, 5), 5, tint.fill, {tint.ink, 1.4});
    return;
  }
  surface.DrawRect(Rect::Around(middle, kBadgeRadius), kBadgeRadius, tint.ink, {});
  const Stroke pen = {tint.fill, 1.6};
  const auto at = [&](double x, double y) { return middle + Point{x, y}; };
  switch (role) {
    case Role::kChanged:
      surface.DrawCurve({at(-4, 1), at(-1.5, -5), at(1.5, 5), at(4, -1)}, pen);
      break;
    case Role::kAdded:
      surface.DrawLine({at(0, -4), at(0, 4)}, pen);
      [[fallthrough]];
    case Role::kRemoved:
      surface.DrawLine({at(-4, 0), at(4, 0)}, pen);
      break;
    case Role::kMoved:
      surface.DrawLine({at(-4, 0), at(4, 0)}, pen);
      surface.DrawLine({at(0.8, -3.2), at(4, 0), at(0.8, 3.2)}, pen);
      break;
    case Role::kDone:
      surface.DrawLine({at(-3.8, 0.2), at(-1.2, 3), at(3.8, -2.8)}, pen);
      break;
    case Role::kCurrent:
      surface.FillPolygon({at(-3, -4.5), at(5, 0), at(-3, 4.5)}, tint.fill);
      break;
    case Role::kBlocked:
      surface.DrawLine({at(0, -4.5), at(0, 1)}, pen);
      surface.DrawRect(Rect::Around(at(0, 4.2), 1.1), 1.1, tint.fill, {});
      break;
    case Role::kPlain:
    case Role::kPending:
      break;
  }
}

}  // namespace hloscope
