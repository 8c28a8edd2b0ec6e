#include "core/picture/map/map_scene.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/diff/places.h"
#include "core/picture/svg.h"

namespace hloscope {
namespace {

constexpr double kMapMargin = 24;
constexpr double kRadius = 7;
constexpr double kBaseline = 18.5;
constexpr double kHeadLength = 7;
constexpr Size kPageRoom = {1300, 1300};

class MapScene {
 public:
  MapScene(const ModuleMap& map, const MapMarks& marks, const Palette& palette, Surface& surface)
      : map_(map), marks_(marks), palette_(palette), surface_(surface) {}

  void DrawInstruction(const MapCard& card) {
    const Rect& rect = card.rect;
    surface_.BeginInstruction(*card.op);
    surface_.DrawRect(rect, 5, palette_.card,
                      Outline(card.op == marks_.selected_op, palette_.border));
    surface_.DrawRect({rect.x + 4, rect.y + 6, 3, rect.height - 12}, 1.5,
                      palette_.Of(Info(card.op->opcode()).category), {});
    surface_.DrawText({rect.x + MapCard::kPadding, rect.y + kBaseline}, card.title,
                      {Font::kTitle, palette_.text});
    surface_.DrawText({rect.x + card.detail_x, rect.y + kBaseline}, card.detail,
                      {Font::kName, palette_.muted});
    surface_.EndInstruction();
  }

  void DrawBlock(const MapCard& card) {
    const BlockId id = map_[card.instance].block;
    const Rect& rect = card.rect;
    const int32_t places = marks_.places.empty() ? 0 : marks_.places[ToIndex(id)];
    const bool is_other = map_[id].kind == BlockKind::kOther;
    Tint tint = {palette_.card, palette_.border};
    if (is_other || (card.is_open && card.count.empty()))
      tint.fill = Mix(palette_.background, palette_.stub.fill, 0.6);
    if (places > 0 && !card.is_open) tint = palette_.amber;
    if (absl::c_linear_search(marks_.hits, id))
      tint.fill = Mix(tint.fill, palette_.hit, card.is_open ? 0.12 : 0.35);
    for (const double offset : {6.0, 3.0}) {
      if (!card.count.empty())
        surface_.DrawRect(rect.Moved({offset, offset}), kRadius, palette_.card, {palette_.border});
    }
    Stroke outline = Outline(marks_.selected_block == id, tint.ink);
    outline.dashed = is_other && marks_.selected_block != id;
    surface_.DrawRect(rect, kRadius, tint.fill, outline);

    DrawHeading(card, is_other ? palette_.muted : palette_.text);
    const bool is_slim = rect.height == MapCard::kSlimHeight;
    surface_.DrawText({rect.x + card.detail_x, rect.y + kBaseline + (is_slim ? 0 : 17)},
                      card.detail, {Font::kText, palette_.muted});
    if (!is_slim && !card.is_open) DrawBar(card);
    if (places > 0) DrawPlaces(rect, places);
  }

  void DrawArrow(const MapArrow& arrow) {
    const Point tip = arrow.route.back();
    const Point back =
        arrow.is_sideways ? Point{arrow.route.front().x < tip.x ? -1.0 : 1.0, 0} : Point{0, -1};
    std::vector<Point> curve = {arrow.route.front()};
    for (size_t i = 1; i < arrow.route.size(); ++i) {
      const Point from = curve.back();
      const Point to = i + 1 < arrow.route.size() ? arrow.route[i] : tip + back * (kHeadLength - 1);
      const Point middle = (from + to) * 0.5;
      if (arrow.is_sideways) {
        curve.insert(curve.end(), {{middle.x, from.y}, {middle.x, to.y}, to});
      } else {
        curve.insert(curve.end(), {{from.x, middle.y}, {to.x, middle.y}, to});
      }
    }
    surface_.DrawCurve(curve, {palette_.edge, 1.5});
    const Point base = tip + back * kHeadLength;
    const Point across = Point{back.y, back.x} * 4;
    surface_.FillPolygon({tip, base + across, base - across}, palette_.edge);
    if (!arrow.label.empty())
      surface_.DrawText(arrow.label_at, arrow.label, {Font::kChip, palette_.muted, arrow.align});
  }

 private:
  Stroke Outline(bool is_selected, Color plain) const {
    return is_selected ? Stroke{palette_.accent.ink, 2} : Stroke{plain};
  }

  double AmountOf(BlockId id) const {
    return marks_.amounts.empty() ? map_[id].flops : marks_.amounts[ToIndex(id)];
  }

  // Points along `way`, which is a unit vector.
  void DrawPointer(Point middle, Point way, Color color) {
    const Point across = Point{way.y, way.x} * 4;
    surface_.FillPolygon({middle + way * 3, middle - way * 3 + across, middle - way * 3 - across},
                         color);
  }

  void DrawHeading(const MapCard& card, Color ink) {
    const double y = card.rect.y + kBaseline;
    if (card.can_open)
      DrawPointer(card.toggle().middle() + Point{1, 0}, card.is_open ? Point{0, 1} : Point{1, 0},
                  palette_.edge);
    surface_.DrawText({card.toggle().right(), y}, card.title, {Font::kTitle, ink});
    const std::string share =
        ShareText(AmountOf(map_[card.instance].block), AmountOf(BlockId::kRoot));
    const double right = card.rect.right() - MapCard::kPadding;
    if (!share.empty())
      surface_.DrawText({right, y}, share, {Font::kText, palette_.muted, Align::kRight});
    if (!card.count.empty()) {
      surface_.DrawText(
          {right - (share.empty() ? 0 : MapCard::kShareWidth), y}, card.count,
          {card.is_open ? Font::kCaption : Font::kTitle, palette_.accent.ink, Align::kRight});
    }
    if (card.repeat.empty()) return;
    DrawPointer(card.previous().middle(), {-1, 0}, palette_.accent.ink);
    DrawPointer(card.next().middle(), {1, 0}, palette_.accent.ink);
    surface_.DrawText({card.previous().x + card.chooser_width / 2, y - 0.5}, card.repeat,
                      {Font::kName, palette_.text, Align::kCentre});
  }

  void DrawBar(const MapCard& card) {
    Rect bar = {card.toggle().right(), card.rect.bottom() - 11,
                card.rect.width - card.toggle().width - MapCard::kPadding, 4};
    surface_.DrawRect(bar, 2, palette_.stub.fill, {});
    const double share = AmountOf(map_[card.instance].block) / AmountOf(BlockId::kRoot);
    if (!(share > 0)) return;
    bar.width = std::max(3.0, bar.width * std::min(share, 1.0));
    surface_.DrawRect(bar, 2, palette_.Of(OpCategory::kContraction), {});
  }

  void DrawPlaces(const Rect& rect, int32_t places) {
    const std::string text = Count(places, "place");
    const double width = EstimateTextWidth(text, Font::kChip) + 12;
    const Rect pill = {rect.x + 8, rect.y - 9, width, 14};
    surface_.DrawRect(pill, 7, palette_.amber.ink, {});
    surface_.DrawText(pill.middle() + Point{0, 3.5}, text,
                      {Font::kChip, palette_.card, Align::kCentre});
  }

  const ModuleMap& map_;
  const MapMarks& marks_;
  const Palette& palette_;
  Surface& surface_;
};

}  // namespace

std::vector<int32_t> CountPlaces(const ModuleMap& map, const ModuleDiff& diff) {
  std::vector<int32_t> counts(map.block_count());
  for (const Place& place : FindPlaces(diff)) {
    absl::flat_hash_set<BlockId> touched;
    const auto touch = [&](Op op) {
      if (op == nullptr) return;
      for (BlockId id = map.BlockOf(op); touched.insert(id).second; id = map[id].parent)
        ++counts[ToIndex(id)];
    };
    for (const int32_t entry : place.entries) touch(diff.instructions[entry].after);
    // What was only removed is shown where it is missed, or else where it began.
    if (touched.empty() && !place.rewired.empty())
      touch(diff.instructions[place.rewired.front()].after);
    if (touched.empty() && !place.inputs.empty()) touch(place.inputs.front().after);
  }
  return counts;
}

void DrawMap(const ModuleMap& map, const MapLayout& layout, const MapMarks& marks,
             const Palette& palette, Point origin, Surface& surface) {
  surface.SetOrigin(origin);
  MapScene scene(map, marks, palette, surface);
  for (const MapCard& card : layout.cards)
    card.op ? scene.DrawInstruction(card) : scene.DrawBlock(card);
  for (const MapArrow& arrow : layout.arrows) scene.DrawArrow(arrow);
}

Drawing MapPage(const ModuleMap& map, const MapLayout& layout, const MapMarks& marks,
                const Palette& palette) {
  const Size size = {std::ceil(layout.size.width + 2 * kMapMargin),
                     std::ceil(layout.size.height + 2 * kMapMargin)};
  return {size, [&, size](Surface& surface, const Rect&) {
            surface.DrawRect(Rect::At({}, size), 0, palette.background, {});
            DrawMap(map, layout, marks, palette, {kMapMargin, kMapMargin}, surface);
          }};
}

absl::StatusOr<std::string> RenderMapSvg(const HloModule& module, const ModuleDiff* diff,
                                         LayoutWorker& worker) {
  const ModuleMap map(module, CostAnalysis(module));
  MapState state;
  HLOSCOPE_ASSIGN_OR_RETURN(
      const MapLayout layout,
      MapLayouter(map, EstimateTextWidth, worker).OpenToFit(state, kPageRoom));
  MapMarks marks;
  if (diff != nullptr) marks.places = CountPlaces(map, *diff);
  return WriteSvg(MapPage(map, layout, marks, Palette::Light()));
}

}  // namespace hloscope
