#include "ui/canvas/overlays.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/picture/scene.h"

namespace hloscope {
namespace {

constexpr double kMinCardHeight = 62;
constexpr double kMaxCardWidth = 520;
constexpr double kTextInset = 16;
constexpr double kTagHeight = 16;
constexpr double kOpColumn = 164;
constexpr double kLegendRow = 19;
constexpr double kLegendColumn = 142;

std::string FitText(absl::string_view text, Font font, double room, const DrawOptions& options) {
  const double width = options.measure(text, font);
  if (width <= room) return std::string(text);
  return Elide(text, std::max<size_t>(1, text.size() * std::max(room, 0.0) / width * 0.92));
}

// How much of the sections' work is of each category, as a bar.
void DrawMix(const Picture& picture, int32_t first, int32_t last, const Rect& bar,
             const Palette& palette, Surface& pane) {
  CategoryCounts counts = {};
  double total = 0;
  for (int32_t section = first; section <= last; ++section) {
    for (size_t i = 0; i < counts.size(); ++i)
      counts[i] += picture.sections()[section].categories[i];
    total += static_cast<double>(picture.sections()[section].vertices.size());
  }
  double x = bar.x;
  for (size_t i = 0; i < counts.size(); ++i) {
    const double width = bar.width * counts[i] / total;
    if (width > 0) pane.DrawRect({x, bar.y, width, bar.height}, 0, palette.stripes[i], {});
    x += width;
  }
}

// Those that the line of main ops leaves out, as far as there is room.
void DrawOtherOps(const Picture& picture, int32_t first, int32_t last, const Rect& room,
                  const DrawOptions& options, Surface& pane) {
  const auto columns = static_cast<size_t>(std::max(1.0, room.width / kOpColumn));
  const auto rows = static_cast<size_t>(std::max(0.0, room.height / kLegendRow));
  if (rows == 0) return;
  const auto ops = picture.Ops(first, last);
  for (size_t i = 0; i < rows * columns && Picture::kMainOpCount + i < ops.size(); ++i) {
    const auto [opcode, count] = ops[Picture::kMainOpCount + i];
    const size_t row = i / columns;
    const Point at = room.corner() + Point{i % columns * kOpColumn, row * kLegendRow};
    pane.DrawRect({at.x, at.y + 3, 3.5, 12}, 1.75, options.palette.Of(Info(opcode).category), {});
    pane.DrawText(
        at + Point{10, 13},
        FitText(absl::StrCat(count, " ", Spelling(opcode)), Font::kText, kOpColumn - 16, options),
        {Font::kText, options.palette.muted});
  }
}

void DrawCard(const Picture& picture, int32_t first, int32_t last, const Rect& card,
              const DrawOptions& options, Surface& pane) {
  const Palette& palette = options.palette;
  int64_t boxes = 0;
  int64_t changes = 0;
  for (int32_t section = first; section <= last; ++section) {
    boxes += static_cast<int64_t>(picture.sections()[section].vertices.size());
    changes += picture.sections()[section].change_count;
  }
  const Tint tint = palette.Of(changes > 0 ? Role::kChanged : Role::kPlain);
  pane.DrawRect(card, 7, tint.fill, {tint.ink});

  const std::string place =
      first == last ? absl::StrCat(first + 1) : absl::StrCat(first + 1, "–", last + 1);
  const std::string size = changes > 0 ? Count(changes, "change") : Count(boxes, "node");
  const double left = card.x + 14;
  const double right = card.right() - 14;
  // On a tall card the words stay in view.
  const double top = std::min(std::max(card.y, 24.0), std::max(card.y, card.bottom() - 56));
  const auto row = [&](double y, absl::string_view text, const TextStyle& style,
                       absl::string_view note) {
    const double room = right - left - options.measure(note, Font::kText) - 12;
    pane.DrawText({left, y}, FitText(text, style.font, room, options), style);
    pane.DrawText({right, y}, note, {Font::kText, palette.muted, Align::kRight});
  };
  row(top + 20, picture.Title(first, last), {Font::kTitle, palette.text}, place);
  row(top + 37, picture.MainOps(first, last), {Font::kText, palette.muted}, size);
  DrawMix(picture, first, last, {left, top + 44, right - left, 4}, palette, pane);
  DrawOtherOps(picture, first, last, {left, top + 55, right - left, card.bottom() - top - 59},
               options, pane);
}

}  // namespace

void DrawSectionCards(const SectionStack& stack, const DrawOptions& options,
                      const Viewport& viewport, Surface& pane) {
  const double width = std::min(kMaxCardWidth, viewport.size().width - 72);
  const auto pane_y = [&](double y) { return viewport.ToPane({0, y}).y; };
  // From the top of the picture, so that the groups do not change as the view pans.
  for (int32_t first = 0, last = 0; first < stack.section_count(); first = ++last) {
    const double top = pane_y(stack.frame(first).y - SectionStack::kHeading);
    if (top > viewport.size().height) break;
    const auto height = [&] { return pane_y(stack.frame(last).bottom()) - top; };
    while (last + 1 < stack.section_count() && height() < kMinCardHeight) ++last;
    const Rect card = {std::round((viewport.size().width - width) / 2), std::round(top), width,
                       std::round(std::max(height(), kMinCardHeight)) - 6};
    if (card.bottom() >= 0) DrawCard(stack.picture(), first, last, card, options, pane);
  }
}

void DrawSectionTags(const SectionStack& stack, const DrawOptions& options,
                     const Viewport& viewport, Surface& pane) {
  if (viewport.zoom() >= kFullDetailZoom) return;
  const auto on_pane = [&](const Rect& rect) {
    return Rect::At(viewport.ToPane(rect.corner()),
                    {rect.width * viewport.zoom(), rect.height * viewport.zoom()});
  };
  const int32_t last = stack.SectionAt(viewport.visible().bottom());
  for (int32_t section = stack.SectionAt(viewport.visible().y); section <= last; ++section) {
    const std::string title = FitText(stack.picture().sections()[section].title, Font::kCaption,
                                      viewport.size().width - 2 * kTextInset, options);
    const Rect tag = {kTextInset, std::round(on_pane(stack.frame(section)).y) - kTagHeight,
                      options.measure(title, Font::kCaption), kTagHeight};
    if (section > 0 && tag.Intersects(on_pane(stack.frame(section - 1)))) continue;
    pane.DrawText({tag.x, tag.bottom() - 4}, title, {Font::kCaption, options.palette.muted});
  }
}

void DrawHeader(const SectionStack& stack, const DrawOptions& options, const Viewport& viewport,
                const Rect& header, Surface& surface) {
  const Palette& palette = options.palette;
  Point at = header.corner() + Point{kTextInset, 19};
  if (stack.picture().is_diff()) {
    const absl::string_view side = options.sides == kBothSides    ? "BEFORE AND AFTER"
                                   : options.sides == kBeforeSide ? "BEFORE"
                                                                  : "AFTER";
    surface.DrawText(at, side, {Font::kCaption, palette.muted});
    at.x += options.measure(side, Font::kCaption) + kTextInset;
  }
  if (stack.section_count() < 2) return;
  surface.DrawLine({{header.x, header.bottom() - 1}, {header.right(), header.bottom() - 1}},
                   {Mix(palette.border, palette.background, 0.35)});
  if (viewport.zoom() < kCardZoom) return;
  const int32_t section = stack.SectionAt(viewport.pose().middle.y);
  const std::string note = absl::StrCat(section + 1, " of ", stack.section_count(),
                                        stack.layout(section) == nullptr ? " · laying out…" : "");
  const double right = header.right() - kTextInset;
  const double room = right - at.x - options.measure(note, Font::kText) - kTextInset;
  surface.DrawText(
      at, FitText(stack.picture().sections()[section].title, Font::kCaption, room, options),
      {Font::kCaption, palette.text});
  surface.DrawText({right, at.y}, note, {Font::kText, palette.muted, Align::kRight});
}

void DrawNotice(absl::Span<const std::string> lines, Tint tint, Point middle,
                const DrawOptions& options, Surface& surface) {
  const double room = 2 * middle.x - 64;
  double width = 0;
  for (const std::string& line : lines) width = std::max(width, options.measure(line, Font::kText));
  const Size size = {std::min(width, room) + 32, 19.0 * static_cast<double>(lines.size()) + 16};
  const Rect panel = Rect::At(middle - Point{size.width / 2, size.height / 2}, size);
  surface.DrawRect(panel, 8, tint.fill, {Mix(tint.fill, tint.ink, 0.3)});
  Point at = {middle.x, panel.y + 22};
  for (const std::string& line : lines) {
    surface.DrawText(at, FitText(line, Font::kText, room, options),
                     {Font::kText, tint.ink, Align::kCentre});
    at.y += 19;
  }
}

void DrawLegend(const Picture& picture, const DrawOptions& options, Size widget, Surface& surface) {
  static constexpr absl::string_view kCategories[] = {
      "Parameter", "Constant",  "Elementwise", "Data movement", "Copy",         "Dot, convolution",
      "Reduction", "Structure", "Call, loop",  "Fusion",        "Communication"};
  static_assert(std::size(kCategories) == kOpCategoryCount);
  const Palette& palette = options.palette;
  std::vector<std::pair<Role, absl::string_view>> roles = {{Role::kBlocked, "Problem"}};
  if (!options.marks.steps.empty()) {
    roles = {{Role::kDone, "Done"},
             {Role::kCurrent, "Current step"},
             {Role::kPending, "To come"},
             {Role::kBlocked, "Blocked"}};
  } else if (picture.is_diff()) {
    roles.insert(roles.begin(), {{Role::kChanged, "Changed"},
                                 {Role::kAdded, "Added"},
                                 {Role::kRemoved, "Removed"},
                                 {Role::kMoved, "Moved"}});
  }

  const double height = kOpCategoryCount * kLegendRow + 18;
  const Rect panel = {12, widget.height - height - 12, 2 * kLegendColumn + 24, height};
  surface.DrawRect(panel, 8, palette.card, {palette.border});
  Point at = panel.corner() + Point{14, 18};
  const auto name = [&](absl::string_view text, double indent, double pitch) {
    surface.DrawText(at + Point{indent, 4}, text, {Font::kText, palette.text});
    at.y += pitch;
  };
  for (size_t i = 0; i < kOpCategoryCount; ++i) {
    surface.DrawRect({at.x, at.y - 7, 4, 14}, 2, palette.stripes[i], {});
    name(kCategories[i], 12, kLegendRow);
  }
  at = panel.corner() + Point{kLegendColumn, 20};
  for (const auto& [role, text] : roles) {
    DrawBadge(role, at + Point{12, 0}, {palette.card, palette.Of(role).ink}, surface);
    name(text, 32, kLegendRow + 4);
  }
  const auto chip = [&](Tint tint, absl::string_view sign, absl::string_view text) {
    surface.DrawRect({at.x, at.y - 8, 24, 16}, 4, tint.fill, {});
    surface.DrawText(at + Point{12, 3.5}, sign, {Font::kChip, tint.ink, Align::kCentre});
    name(text, 32, kLegendRow + 2);
  };
  chip(palette.chip, "1:", "Folded operand");
  chip(palette.stub, "↑", "Operand elsewhere");
  chip(palette.stub, "↓", "User elsewhere");
  surface.DrawLine({at, at + Point{24, 0}}, {palette.edge, 1.2, /*dashed=*/true});
  name("Control edge", 32, kLegendRow);
}

}  // namespace hloscope
