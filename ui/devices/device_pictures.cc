#include "ui/devices/device_pictures.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <QFontMetrics>
#include <QPainter>

#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int64_t kLeftOut = -1;
constexpr int kCaptionHeight = 18;
constexpr int kCellHeight = 22;
constexpr int kMostRows = 8;
constexpr int kMostInRing = 8;

// The positions that are shown: all, or the first few, a gap and the last.
Dims Shown(int64_t count, int64_t room) {
  room = std::max<int64_t>(room, 3);
  return count <= room ? IotaDims(count) : Joined({IotaDims(room - 2), {kLeftOut, count - 1}});
}

QFont NumberFont() { return CodeFont(11); }

int TextWidth(const QString& text) { return QFontMetrics(NumberFont()).horizontalAdvance(text); }

QImage Blank(int width, int height, qreal pixel_ratio) {
  QImage image(QSize(width, height) * pixel_ratio, QImage::Format_ARGB32_Premultiplied);
  image.setDevicePixelRatio(pixel_ratio);
  image.fill(Qt::transparent);
  return image;
}

// Neighbouring devices have neighbouring hues, so the order of a mesh shows at a glance.
QColor ColourOf(int64_t device, int64_t highest) {
  const float hue =
      0.6F - 0.6F * static_cast<float>(device) / static_cast<float>(std::max<int64_t>(highest, 1));
  return CurrentTheme().dark ? QColor::fromHslF(hue, 0.35F, 0.27F)
                             : QColor::fromHslF(hue, 0.65F, 0.87F);
}

void DrawCell(QPainter& painter, const QRectF& cell, const QString& text, const QColor& fill,
              qreal radius = 3) {
  painter.setPen(Qt::NoPen);
  painter.setBrush(fill);
  painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), radius, radius);
  painter.setFont(NumberFont());
  painter.setPen(fill == Qt::transparent ? CurrentTheme().muted : CurrentTheme().text);
  painter.drawText(cell, Qt::AlignCenter, text);
}

void DrawCaption(QPainter& painter, const QRectF& line, const QString& text) {
  painter.setFont(UiFont(11));
  painter.setPen(CurrentTheme().muted);
  painter.drawText(
      line, Qt::AlignLeft | Qt::AlignVCenter,
      painter.fontMetrics().elidedText(text, Qt::ElideRight, static_cast<int>(line.width())));
}

// "dim 0 along data".
QString CaptionOf(const Tiles& tiles, DimSpan dimensions) {
  QStringList parts;
  for (const int64_t d : dimensions) {
    const bool is_named = !tiles.axes.empty() && !tiles.axes[d].empty();
    parts << QObject::tr("dim %1").arg(d) +
                 (is_named ? QObject::tr(" along %1").arg(Q(tiles.axes[d])) : QString()) +
                 Q(" (%1)").arg(tiles.counts[d]);
  }
  return parts.join(QObject::tr(", then "));
}

void DrawArrow(QPainter& painter, QPointF from, QPointF to, qreal clearance) {
  const QLineF direction = QLineF(from, to).unitVector();
  const QPointF along(direction.dx(), direction.dy());
  const QPointF across(-along.y(), along.x());
  // To one side, so that the two arrows of a pair do not meet.
  from += along * clearance - across * 3;
  to -= along * clearance + across * 3;
  painter.setPen(QPen(CurrentTheme().muted, 1.2));
  painter.setBrush(CurrentTheme().muted);
  painter.drawLine(from, to);
  painter.drawPolygon(QPolygonF({to, to - along * 4 + across * 2, to - along * 4 - across * 2}));
}

void DrawRing(QPainter& painter, const QRectF& square, DimSpan group, bool is_closed,
              int64_t highest) {
  const Dims shown = Shown(std::ssize(group), kMostInRing);
  const qreal node = std::max(TextWidth(QString::number(highest)) + 8, kCellHeight) / 2.0;
  const qreal radius = std::min(square.width(), square.height()) / 2 - node;
  std::vector<QPointF> centres;
  for (size_t i = 0; i < shown.size(); ++i) {
    const double angle =
        2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(shown.size());
    centres.push_back(square.center() + radius * QPointF(-std::cos(angle), -std::sin(angle)));
    const QRectF cell(centres[i] - QPointF(node, node), QSizeF(2 * node, 2 * node));
    if (shown[i] == kLeftOut) {
      DrawCell(painter, cell, Q("…"), Qt::transparent);
    } else {
      DrawCell(painter, cell, QString::number(group[shown[i]]), ColourOf(group[shown[i]], highest),
               node);
    }
  }
  for (size_t i = 0; shown.size() > 1 && i + !is_closed < shown.size(); ++i) {
    DrawArrow(painter, centres[i], centres[(i + 1) % shown.size()], node + 1);
  }
}

QImage DrawRings(const DeviceGroups& groups, int64_t highest, int width, qreal pixel_ratio) {
  const size_t longest = std::ranges::max(groups.groups, {}, &Dims::size).size();
  const int side = std::min(width, longest > 4 ? 170 : longest > 2 ? 112 : 84);
  const int height = longest > 2 ? side : 40;
  const int64_t count = std::min<int64_t>(std::ssize(groups.groups), (width + 10) / (side + 10));
  QImage image = Blank(width, height, pixel_ratio);
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  for (int i = 0; i < count; ++i) {
    const Dims& group = groups.groups[i];
    DrawRing(painter, QRectF(i * (side + 10), (height - side) / 2.0, side, side), group,
             IsRing(groups, group), highest);
  }
  return image;
}

}  // namespace

QImage DrawTiles(const Tiles& tiles, int width, qreal pixel_ratio) {
  // The last dimension that is cut runs across, unless it is the first; the others run down.
  Dims down;
  for (size_t d = 0; d < tiles.counts.size(); ++d) {
    if (tiles.counts[d] > 1) down.push_back(d);
  }
  Dims across;
  if (!down.empty() && (down.back() > 0 || tiles.counts.size() == 1)) {
    across = {down.back()};
    down.pop_back();
  }
  const int64_t columns = Product(SelectDims(tiles.counts, across));
  const int64_t highest = std::ranges::max(tiles.partitions);
  const auto text_of = [&](int64_t tile) { return Q(DeviceList(tiles.HoldersOf(tile))); };
  const int needed =
      std::max(TextWidth(text_of(0)), TextWidth(text_of(tiles.tile_count() - 1))) + 10;
  const Dims rows = Shown(tiles.tile_count() / columns, kMostRows);
  // The gap takes less room than a tile.
  constexpr int kGapWidth = 18;
  const Dims shown =
      Shown(columns, columns * needed <= width ? columns : (width - kGapWidth) / needed + 1);
  const bool has_gap = std::ranges::count(shown, kLeftOut) > 0;
  const qreal cell_width =
      static_cast<qreal>(width - has_gap * kGapWidth) / static_cast<qreal>(shown.size() - has_gap);
  const int cell_height = rows.size() <= 2 ? 32 : kCellHeight;

  const int top = across.empty() ? 0 : kCaptionHeight;
  const int bottom = top + static_cast<int>(rows.size()) * cell_height;
  QImage image = Blank(width, bottom + (down.empty() ? 0 : kCaptionHeight), pixel_ratio);
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  if (!across.empty())
    DrawCaption(painter, QRectF(1, 0, width, kCaptionHeight), Q("→ ") + CaptionOf(tiles, across));
  if (!down.empty())
    DrawCaption(painter, QRectF(1, bottom, width, kCaptionHeight),
                Q("↓ ") + CaptionOf(tiles, down));
  QRectF cell(0, top, 0, cell_height);
  for (const int64_t row : rows) {
    for (const int64_t column : shown) {
      cell.setWidth(column == kLeftOut ? kGapWidth : cell_width);
      if (row == kLeftOut || column == kLeftOut) {
        DrawCell(painter, cell, Q(row == kLeftOut ? "⋮" : "…"), Qt::transparent);
      } else {
        const int64_t tile = row * columns + column;
        DrawCell(painter, cell, text_of(tile), ColourOf(tiles.HoldersOf(tile)[0], highest));
      }
      cell.translate(cell.width(), 0);
    }
    cell.moveTo(0, cell.bottom());
  }
  return image;
}

QImage DrawGroups(const DeviceGroups& groups, int width, qreal pixel_ratio) {
  int64_t highest = 0;
  for (const Dims& group : groups.groups) highest = std::max(highest, std::ranges::max(group));
  if (!groups.pairs.empty()) return DrawRings(groups, highest, width, pixel_ratio);

  constexpr int kMargin = 3;
  constexpr int kRowHeight = kCellHeight + 2 * kMargin + 2;
  const int cell_width = std::max(TextWidth(QString::number(highest)) + 10, 26);
  const Dims rows = Shown(std::ssize(groups.groups), 5);
  QImage image = Blank(width, static_cast<int>(rows.size()) * kRowHeight, pixel_ratio);
  QPainter painter(&image);
  painter.setRenderHint(QPainter::Antialiasing);
  qreal top = 0;
  for (const int64_t row : rows) {
    QRectF cell(kMargin, top + kMargin, cell_width, kCellHeight);
    top += kRowHeight;
    if (row == kLeftOut) {
      DrawCell(painter, cell, Q("⋮"), Qt::transparent);
      continue;
    }
    const Dims& group = groups.groups[row];
    const Dims shown = Shown(std::ssize(group), (width - 2 * kMargin) / cell_width);
    painter.setPen(CurrentTheme().border);
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(
        cell.adjusted(-2.5, -2.5, static_cast<qreal>(shown.size() - 1) * cell_width + 2.5, 2.5), 5,
        5);
    for (const int64_t i : shown) {
      DrawCell(painter, cell, i == kLeftOut ? Q("…") : QString::number(group[i]),
               i == kLeftOut ? QColor(Qt::transparent) : ColourOf(group[i], highest));
      cell.translate(cell_width, 0);
    }
  }
  return image;
}

}  // namespace hloscope
