#include "core/picture/scene.h"

#include <algorithm>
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
  SectionScene(const Picture& picture, const SectionLayout& layout, const DrawOptions& options,
               const Rect& visible, Surface& surface)
      : picture_(picture),
        graph_(picture.graph()),
        layout_(layout),
        options_(options),
        palette_(options.palette),
        visible_(visible.Grown(kOverhang)),
        surface_(surface) {}

  void Draw();

 private:
  bool HasAttention(int32_t vertex) const {
    return vertex == options_.selected || vertex == options_.hovered;
  }
  // The stroke of an edge, if a mark or the pointer makes it stand out.
  std::optional<Stroke> Emphasis(int32_t tail, int32_t head) const;
  void DrawEdge(const Edge& edge, Stroke stroke);

  Tint TintOf(const StyledBox& styled) const;
  void DrawBox(const Box& box);
  void DrawRings(const StyledBox& styled);
  void DrawFarCard(const StyledBox& styled, Tint tint);
  void DrawCard(const StyledBox& styled, Tint tint);
  void DrawLitDimensions(const StyledBox& styled);
  void DrawStepNote(const StyledBox& styled);
  void DrawWords(const StyledBox& styled);
  void DrawChip(const StyledBox& styled, const Chip& chip, const Rect& rect);
  bool HasProblem(const Vertex& vertex) const {
    return options_.marks.problems.contains(vertex.Ref(options_.sides));
  }
  // A line that stays visible from afar.
  double AtLeastPixels(double width, double pixels) const {
    return std::max(width, pixels / options_.zoom);
  }

  const Picture& picture_;
  const Graph& graph_;
  const SectionLayout& layout_;
  const DrawOptions& options_;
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
    if (!(edge.sides & options_.sides) || !edge.bounds.Intersects(visible_)) continue;
    if (const auto stroke =
            Emphasis(layout_.boxes[edge.tail].vertex, layout_.boxes[edge.head].vertex)) {
      emphasised.emplace_back(&edge, *stroke);
    } else if (options_.sides == kBothSides && edge.sides != kBothSides) {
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
  const StepMark* step = StepOf(options_.marks, graph_[head]);
  if (step != nullptr && step->state != StepState::kPending &&
      step->via == graph_[tail].any().id()) {
    return Stroke{palette_.Of(RoleOf(step->state)).ink, AtLeastPixels(2.2, 1.5)};
  }
  if (IsMarked(options_.marks.lit, graph_[tail]) && IsMarked(options_.marks.lit, graph_[head])) {
    return Stroke{palette_.accent.ink, AtLeastPixels(2.2, 1.5)};
  }
  // While a plan is stepped through, a blue edge means that the change came this way.
  const bool selected =
      options_.marks.steps.empty() && (tail == options_.selected || head == options_.selected);
  if (selected || tail == options_.hovered || head == options_.hovered) {
    return Stroke{palette_.accent.ink, AtLeastPixels(1.5, 1.2)};
  }
  return std::nullopt;
}

void SectionScene::DrawEdge(const Edge& edge, Stroke stroke) {
  const bool near = options_.zoom >= kOpcodeZoom;
  stroke.dashed = near && !(edge.data_sides & options_.sides);
  const Box& tail = layout_.boxes[edge.tail];
  const Point tip = edge.route.back();
  Point at = {edge.route.front().x, StyledBox(tail, graph_[tail.vertex], options_).card.bottom()};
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
  const std::string& operands = edge.operands[ToIndex(Latest(edge.sides & options_.sides))];
  if (operands.empty() || options_.zoom < kFullDetailZoom) return;
  // On the side that the edge does not come from, unless the ports are too close for that.
  const bool from_right = edge.route.end()[-2].x > tip.x &&
                          graph_[layout_.boxes[edge.head].vertex].any().operand_count() <= 3;
  surface_.DrawText(tip + Point{from_right ? -6.0 : 6.0, -7}, operands,
                    {Font::kChip, palette_.muted, from_right ? Align::kRight : Align::kLeft});
}

Tint SectionScene::TintOf(const StyledBox& styled) const {
  const Vertex& vertex = graph_[styled.box.vertex];
  const Marks& marks = options_.marks;
  Tint tint = palette_.Of(styled.role);
  if (vertex.state != DiffState::kUnchanged) {
    if (marks.rewrite.empty() || IsMarked(marks.rewrite, vertex)) return tint;
    return {Mix(tint.fill, palette_.card, 0.6), Mix(tint.ink, palette_.card, 0.55)};
  }
  if (styled.role != Role::kPlain && styled.role != Role::kPending) return tint;
  if (!vertex.contents.empty()) tint.fill = Mix(palette_.background, palette_.stub.fill, 0.5);
  if (IsMarked(marks.lit, vertex)) tint = palette_.accent;
  if (const double heat = HeatOf(marks, vertex); heat > 0)
    tint.fill = Mix(palette_.card, palette_.heat, heat * kHeatUnderText);
  if (HasProblem(vertex)) tint.ink = palette_.red.ink;
  return tint;
}

void SectionScene::DrawBox(const Box& box) {
  if (!(box.sides & options_.sides)) return;
  const Vertex& vertex = graph_[box.vertex];
  const StyledBox styled(box, vertex, options_);
  if (styled.sides == kNoSide) {
    // The place of what is only on the other side.
    const bool near = options_.zoom >= kFullDetailZoom;
    surface_.DrawRect(styled.card, near ? kRadius : 0, Color::kNone,
                      {Mix(palette_.border, palette_.background, near ? 0.3 : 0.55), 1, near});
    return;
  }
  surface_.BeginInstruction(*vertex.on(Latest(styled.sides)));
  DrawRings(styled);
  const Tint tint = TintOf(styled);
  if (options_.zoom < kOpcodeZoom) {
    DrawFarCard(styled, tint);
  } else {
    DrawCard(styled, tint);
  }
  surface_.EndInstruction();
}

void SectionScene::DrawRings(const StyledBox& styled) {
  if (IsMarked(options_.marks.hits, graph_[styled.box.vertex])) {
    const double halo = AtLeastPixels(3.5, 3);
    surface_.DrawRect(styled.card.Grown(halo), kRadius + halo, palette_.hit, {});
  }
  if (styled.box.vertex == options_.selected || styled.role == Role::kCurrent) {
    const double gap = AtLeastPixels(4, 3);
    surface_.DrawRect(styled.card.Grown(gap), kRadius + gap, Color::kNone,
                      {palette_.accent.ink, AtLeastPixels(2, 2)});
  }
}

void SectionScene::DrawFarCard(const StyledBox& styled, Tint tint) {
  const Vertex& vertex = graph_[styled.box.vertex];
  if (!vertex.contents.empty()) {
    surface_.DrawRect(styled.card, 0, tint.fill, {tint.ink});
    return;
  }
  // Colour says one thing at a time: the category, unless there is a state or a heat to tell.
  Color color = Mix(palette_.Of(Info(vertex.any().opcode()).category), palette_.card, 0.2);
  if (tint.ink != palette_.border) {
    color = Mix(tint.ink, tint.fill, 0.25);
  } else if (!options_.marks.heat.empty()) {
    color = Mix(palette_.border, palette_.heat, HeatOf(options_.marks, vertex));
  } else if (picture_.is_diff() || !options_.marks.steps.empty()) {
    color = palette_.border;
  }
  surface_.DrawRect(styled.card, 0, color, {});
}

void SectionScene::DrawCard(const StyledBox& styled, Tint tint) {
  const Vertex& vertex = graph_[styled.box.vertex];
  const Rect& rect = styled.card;
  const bool full = options_.zoom >= kFullDetailZoom;
  const bool plain = tint.ink == palette_.border;
  const Color outline =
      plain && styled.box.vertex == options_.hovered ? palette_.accent.ink : tint.ink;
  surface_.DrawRect(rect, full ? kRadius : 0, tint.fill, {outline, plain ? 1 : 1.4});
  const Color stripe = palette_.Of(Info(vertex.on(Latest(styled.sides))->opcode()).category);
  const double stripe_height =
      vertex.contents.empty() ? rect.height : styled.chips_top - rect.y + 3;
  if (full) {
    surface_.DrawRect({rect.x + 5, rect.y + 7, 3.5, stripe_height - 14}, 1.75, stripe, {});
    DrawWords(styled);
    styled.ForEachChip([&](const Chip& chip, const Rect& place) {
      if (place.Intersects(visible_)) DrawChip(styled, chip, place);
    });
    DrawLitDimensions(styled);
    DrawStepNote(styled);
  } else {
    surface_.DrawRect({rect.x, rect.y, 10, stripe_height}, 0, stripe, {});
    const double fit = (rect.width - 28) / options_.measure(styled.label.opcode, Font::kTitle);
    surface_.DrawText({rect.x + 20, rect.y + 32}, styled.label.opcode,
                      {Font::kTitle, palette_.text, Align::kLeft,
                       fit >= 2     ? 2
                       : fit >= 1.5 ? 1.5
                                    : 1.1});
  }
  Point corner = {rect.right(), rect.y};
  if (styled.role != Role::kPlain) {
    DrawBadge(styled.role, corner, {palette_.card, tint.ink}, surface_);
    corner.x -= 2 * kBadgeRadius + 2;
  }
  if (HasProblem(vertex) && styled.role != Role::kBlocked) {
    DrawBadge(Role::kBlocked, corner, {palette_.card, palette_.red.ink}, surface_);
  }
}

void SectionScene::DrawLitDimensions(const StyledBox& styled) {
  const auto& lit = options_.marks.dimensions;
  if (lit.empty()) return;
  styled.ForEachDimension(graph_, options_, [&](const DimensionId& id, const Rect& rect) {
    const auto found = lit.find(InstructionRef{id.instruction});
    if (found == lit.end() || !absl::c_linear_search(found->second, id)) return;
    surface_.DrawRect(rect, 3, Color::kNone, {palette_.amber.ink, 1.3});
  });
}

// A tag on the top edge, where the operands arrive.
void SectionScene::DrawStepNote(const StyledBox& styled) {
  const StepMark* step = StepOf(options_.marks, graph_[styled.box.vertex]);
  if (step == nullptr || step->note.empty()) return;
  const Rect tag = {styled.card.x + card::kTextInset, styled.card.y - card::kChipHeight + 4,
                    options_.measure(step->note, Font::kChip) + 2 * card::kChipPadding,
                    card::kChipHeight};
  surface_.DrawRect(tag, 4, palette_.green.fill, {palette_.green.ink});
  surface_.DrawText(tag.corner() + Point{card::kChipPadding, card::kChipBaseline}, step->note,
                    {Font::kChip, palette_.green.ink});
}

void SectionScene::DrawWords(const StyledBox& styled) {
  const Label& label = styled.label;
  Point at = styled.card.corner() + Point{card::kTextInset, card::kTitleBaseline};
  surface_.DrawText(at, label.opcode, {Font::kTitle, palette_.text});
  if (!label.detail.empty()) {
    const double indent = options_.measure(label.opcode, Font::kTitle) + card::kWordGap;
    surface_.DrawText(at + Point{indent, 0}, label.detail, {Font::kText, palette_.muted});
  }
  const double right =
      styled.card.right() - card::kRightInset - (label.enterable ? card::kIconWidth : 0);
  surface_.DrawText({right, at.y - 0.5}, label.name, {Font::kName, palette_.muted, Align::kRight});
  if (label.enterable) {
    const Point middle = styled.icon().middle();
    const Stroke stroke = {palette_.muted};
    surface_.DrawRect(styled.icon(), 1.5, Color::kNone, stroke);
    surface_.DrawLine({middle - Point{2.5, 0}, middle + Point{2.5, 0}}, stroke);
    if (graph_[styled.box.vertex].contents.empty()) {
      surface_.DrawLine({middle - Point{0, 2.5}, middle + Point{0, 2.5}}, stroke);
    }
  }

  at.y += card::kLineHeight + 1;
  if (styled.change) {
    // Room was kept for the plan's last shape, and one on the way there may be longer.
    const double room = styled.card.width - card::kTextInset - card::kRightInset;
    const auto limit = static_cast<size_t>(room / options_.measure("0", Font::kShape) + 0.01);
    const std::string before = Elide(styled.change->before, limit);
    surface_.DrawText(at, before, {Font::kShape, palette_.muted});
    surface_.DrawLine({at + Point{0, -4}, at + Point{options_.measure(before, Font::kShape), -4}},
                      {palette_.muted});
    at.y += card::kLineHeight;
    const Color ink = styled.role == Role::kPending ? palette_.text : palette_.Of(styled.role).ink;
    surface_.DrawText(at, Elide(styled.change->after, limit), {Font::kShape, ink});
  } else {
    surface_.DrawText(at, label.shape, {Font::kShape, palette_.text});
  }
  if (!label.value.empty()) {
    surface_.DrawText(at + Point{0, card::kLineHeight}, label.value,
                      {Font::kName, palette_.accent.ink});
  }
}

void SectionScene::DrawChip(const StyledBox& styled, const Chip& chip, const Rect& rect) {
  const auto is_in = [&](const absl::flat_hash_set<InstructionRef>& set) {
    return !set.empty() && chip.AnyOf([&](int32_t each) { return IsMarked(set, graph_[each]); });
  };
  const Marks& marks = options_.marks;
  const bool folded = chip.kind == Chip::Kind::kFolded;
  Tint tint = folded ? palette_.chip : palette_.stub;
  if (styled.sides == kBothSides && chip.sides != kBothSides) {
    tint = chip.sides == kAfterSide ? palette_.green : palette_.red;
  }
  if (is_in(marks.lit) && (folded || IsMarked(marks.lit, graph_[styled.box.vertex]))) {
    tint = palette_.accent;
  }
  if (folded && is_in(marks.hits)) tint = {palette_.hit, palette_.text};
  if (folded && chip.AnyOf([&](int32_t each) { return HasProblem(graph_[each]); }))
    tint = palette_.red;
  // What is folded into a chip, as a constant is into its broadcast, is selected there.
  const bool holds_selection =
      folded && options_.selected != kNoVertex &&
      chip.StandsFor(picture_.location(options_.selected, Latest(styled.sides)).chip);
  const bool ringed = HasAttention(chip.vertex) || holds_selection;
  surface_.DrawRect(rect, 4, tint.fill, ringed ? Stroke{palette_.accent.ink, 1.4} : Stroke{});
  surface_.DrawText(rect.corner() + Point{card::kChipPadding, card::kChipBaseline}, chip.text,
                    {Font::kChip, tint.ink});
}

void DrawHeading(const SectionStack& stack, int32_t index, const DrawOptions& options,
                 const Rect& visible, Surface& surface) {
  const Section& section = stack.picture().sections()[index];
  const double y = stack.frame(index).y - SectionStack::kHeading;
  if (index > 0) {
    const double half =
        std::max({stack.frame(index).width, stack.frame(index - 1).width, kHeadingWidth}) / 2;
    surface.DrawLine({{-half, y + 36}, {half, y + 36}}, {options.palette.border});
  }
  if (options.zoom < kFullDetailZoom) return;
  // Over the middle of the section, or as near to that as stays in view.
  const std::string summary = absl::StrCat(index + 1, " of ", stack.section_count(), " · ",
                                           stack.picture().MainOps(index, index));
  const double width =
      std::max(options.measure(section.title, Font::kTitle), options.measure(summary, Font::kText));
  const double half = std::min(width / 2 + kOverhang, visible.width / 2);
  const double x = std::min(std::max(0.0, visible.x + half), visible.right() - half);
  surface.DrawText({x, y + 62}, section.title,
                   {Font::kTitle, options.palette.text, Align::kCentre});
  surface.DrawText({x, y + 81}, summary, {Font::kText, options.palette.muted, Align::kCentre});
}

}  // namespace

void DrawSections(const SectionStack& stack, const DrawOptions& options, const Rect& visible,
                  Point origin, Surface& surface) {
  if (stack.section_count() == 0) return;
  const int32_t last = stack.SectionAt(visible.bottom());
  for (int32_t section = stack.SectionAt(visible.y); section <= last; ++section) {
    if (stack.section_count() > 1) {
      surface.SetOrigin(origin);
      DrawHeading(stack, section, options, visible, surface);
    }
    if (stack.layout(section) == nullptr) continue;
    const Point corner = stack.frame(section).corner();
    surface.SetOrigin(origin + corner);
    SectionScene(stack.picture(), *stack.layout(section), options, visible.Moved(corner * -1),
                 surface)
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
