#include "ui/map/map_view.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <QMouseEvent>
#include <QToolTip>

#include "core/picture/label.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr double kLeastOpeningZoom = 0.7;
constexpr double kMapViewMargin = 14;
constexpr double kMinZoom = 0.05;
constexpr double kMaxZoom = 3;
constexpr int kFrameMilliseconds = 16;

}  // namespace

struct MapView::Engine {
  TextMeasurer measure;
  LayoutWorker worker;
};

MapView::MapView() : engine_(std::make_shared<Engine>()) {
  engine_->measure = MeasurerOf(fonts_);
  setAccessibleName(tr("Map"));
  connect(&frames_, &QTimer::timeout, this, [this] {
    viewport_.Advance();
    if (!viewport_.gliding()) frames_.stop();
    update();
  });
}

void MapView::Show(std::shared_ptr<const ModuleMap> map, const MapState& state, bool is_fresh) {
  if (map == map_ && state == state_) return;
  if (map != map_) {
    layout_ = {};
    marks_ = {};
    is_fitted_ |= is_fresh;
    update();
  }
  map_ = std::move(map);
  state_ = state;
  if (map_ == nullptr) return laying_out_.Cancel();
  const Size room = {(width() - 2 * kMapViewMargin) / kLeastOpeningZoom,
                     (height() - 2 * kMapViewMargin) / kLeastOpeningZoom};
  laying_out_.Start(
      [engine = engine_, map = map_, state, is_fresh, room](const Cancellation& cancellation) {
        MapLayouter layouter(*map, engine->measure, engine->worker, cancellation);
        MapState shown = state;
        absl::StatusOr<MapLayout> layout =
            is_fresh ? layouter.OpenToFit(shown, room) : layouter.LayOut(shown);
        return std::pair(std::move(layout), std::move(shown));
      },
      [this, is_fresh](std::pair<absl::StatusOr<MapLayout>, MapState> result) {
        error_ = result.first.status();
        state_ = result.second;
        Arrive(std::move(result.first).value_or(MapLayout()));
        if (is_fresh) emit opened(result.second);
      });
}

void MapView::Prepare() {
  preparing_.Start(
      [engine = engine_](const Cancellation&) { return engine->worker.Rank(2, {{0, 1}}, {}).ok(); },
      [](bool) {});  // If it failed, so will the layout, which says why.
}

void MapView::Arrive(MapLayout layout) {
  const bool is_first = layout_.cards.empty();
  const MapCard* old = SelectedCard();
  const std::optional<Rect> anchor = old ? std::optional(old->rect) : std::nullopt;
  layout_ = std::move(layout);
  const MapCard* card = SelectedCard();
  if (is_first && is_fitted_) viewport_.JumpTo(FittingPose());
  if (!is_first) is_fitted_ = false;
  if (anchor && card) viewport_.Shift(card->rect.corner() - anchor->corner());
  if (reveals_ || (card && card->is_open && anchor && anchor->height < card->rect.height))
    RevealSelection();
  update();
}

void MapView::SetMarks(MapMarks marks) {
  marks_ = std::move(marks);
  const MapCard* card = SelectedCard();
  setAccessibleDescription(card ? Q(card->title) : QString());
  update();
}

const MapCard* MapView::SelectedCard() const {
  const auto found = std::ranges::find_if(layout_.cards, [&](const MapCard& card) {
    return card.op ? card.op == marks_.selected_op : BlockOf(card) == marks_.selected_block;
  });
  return found == layout_.cards.end() ? nullptr : &*found;
}

void MapView::RevealSelection() {
  reveals_ = laying_out_.running();
  const MapCard* card = SelectedCard();
  if (reveals_ || card == nullptr) return;
  // Of a block that is larger than the view, its heading matters most.
  Viewport::Pose pose = viewport_.destination();
  pose.zoom = std::max(pose.zoom, kLeastOpeningZoom);
  Rect target = card->rect;
  const Rect view = viewport_.Visible(pose);
  target.height = std::min(target.height, view.height * 0.7);
  GlideTo(viewport_.Showing(target, Rect::At({}, layout_.size), pose));
}

Viewport::Pose MapView::FittingPose() const {
  const auto zoom_within = [&](double room_below) {
    const double zoom =
        std::min((width() - 2 * kMapViewMargin) / std::max(layout_.size.width, 1.0),
                 (height() - 2 * kMapViewMargin - room_below) / std::max(layout_.size.height, 1.0));
    return std::clamp(zoom, kMinZoom, 1.0);
  };
  // A map that is too wide to pass beside the widget in the corner ends above it.
  const QRect corner = childrenRect();
  const bool passes = (width() + layout_.size.width * zoom_within(0)) / 2 < corner.left();
  const double room_below = passes ? 0 : corner.height();
  const double zoom = zoom_within(room_below);
  return {Rect::At({}, layout_.size).middle() + Point{0, room_below / 2 / zoom}, zoom};
}

void MapView::GlideTo(const Viewport::Pose& pose) {
  is_fitted_ = pose == FittingPose();
  viewport_.GlideTo(pose);
  frames_.start(kFrameMilliseconds);
}

void MapView::Fit() { GlideTo(FittingPose()); }

void MapView::ZoomBy(double factor) {
  const Viewport::Pose& pose = viewport_.destination();
  GlideTo({pose.middle, std::clamp(pose.zoom * factor, kMinZoom, kMaxZoom)});
}

void MapView::Pan(Point pixels) {
  const Point middle = viewport_.pose().middle - pixels * (1 / viewport_.zoom());
  viewport_.JumpTo({middle, viewport_.zoom()});
  is_fitted_ = false;
  update();
}

void MapView::ZoomAt(Point position, double factor) {
  const Point held = viewport_.FromPane(position);
  viewport_.JumpTo(
      {viewport_.pose().middle, std::clamp(viewport_.zoom() * factor, kMinZoom, kMaxZoom)});
  Pan(position - viewport_.ToPane(held));
}

std::function<absl::StatusOr<std::string>(const Cancellation&)> MapView::ToExport(
    const QString& path) const {
  return
      [map = map_, layout = layout_, marks = marks_, palette = &PicturePalette(), fonts = fonts_,
       file = ToFilePath(path)](const Cancellation& cancellation) -> absl::StatusOr<std::string> {
        if (layout.cards.empty()) return absl::FailedPreconditionError("the map is not drawn yet");
        return ExportDrawing(MapPage(*map, layout, marks, *palette), file, fonts, cancellation);
      };
}

bool MapView::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    const auto* help = static_cast<QHelpEvent*>(event);
    const MapCard* card = layout_.CardAt(viewport_.FromPane(FromQt(help->pos())));
    if (card == nullptr || card->is_open) {
      QToolTip::hideText();
    } else {
      const std::string text =
          card->op ? Tooltip(*card->op)
                   : map_->PathName(BlockOf(*card)) + "\n" + ContentsText(*map_, card->instance);
      QToolTip::showText(help->globalPos(), PlainTooltip(Q(text)), this);
    }
    return true;
  }
  return PannableView::event(event);
}

void MapView::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), ToQt(PicturePalette().background));
  if (layout_.cards.empty()) {
    painter.setPen(ToQt(PicturePalette().muted));
    painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap,
                     error_.ok() ? tr("Drawing the map…") : Q(error_.message()));
    return;
  }
  painter.setRenderHint(QPainter::Antialiasing);
  const Point corner = viewport_.ToPane({});
  painter.translate(std::round(corner.x), std::round(corner.y));
  painter.scale(viewport_.zoom(), viewport_.zoom());
  PainterSurface surface(painter, typesetter_);
  DrawMap(*map_, layout_, marks_, PicturePalette(), {}, surface);
}

void MapView::resizeEvent(QResizeEvent*) {
  viewport_.Resize({static_cast<double>(width()), static_cast<double>(height())});
  if (is_fitted_) viewport_.JumpTo(FittingPose());
}

void MapView::Select(const MapCard& card) {
  card.op ? emit opSelected(card.op) : emit blockSelected(BlockOf(card));
}

void MapView::Activate(const MapCard& card) {
  if (card.op != nullptr) return emit opActivated(card.op);
  if (card.can_open) emit toggled(BlockOf(card));
}

void MapView::Click(QPointF position) {
  const Point point = viewport_.FromPane(FromQt(position));
  const MapCard* card = layout_.CardAt(point);
  if (card == nullptr) return emit blockSelected(std::nullopt);
  if (card->HasToggleAt(point)) return emit toggled(BlockOf(*card));
  const int step = card->StepAt(point);
  step != 0 ? emit repeatStepped(BlockOf(*card), step) : Select(*card);
}

void MapView::Hover(QPointF position) {
  const Point point = viewport_.FromPane(FromQt(position));
  const MapCard* card = layout_.CardAt(point);
  const bool is_control = card && (card->HasToggleAt(point) || card->StepAt(point) != 0);
  setCursor(is_control ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void MapView::mouseDoubleClickEvent(QMouseEvent* event) {
  const Point point = viewport_.FromPane(FromQt(event->position()));
  const MapCard* card = layout_.CardAt(point);
  // The first click on a toggle has opened the block already.
  if (event->button() != Qt::LeftButton || card == nullptr || card->HasToggleAt(point)) return;
  card->StepAt(point) != 0 ? Click(event->position()) : Activate(*card);
}

void MapView::keyPressEvent(QKeyEvent* event) {
  if (layout_.cards.empty()) return QWidget::keyPressEvent(event);
  const MapCard* card = SelectedCard();
  const int key = event->key();
  if (key == Qt::Key_Up || key == Qt::Key_Down) {
    const int64_t next = card ? card - layout_.cards.data() + (key == Qt::Key_Up ? -1 : 1) : 0;
    Select(layout_.cards[std::clamp<int64_t>(next, 0, std::ssize(layout_.cards) - 1)]);
    RevealSelection();
  } else if (card && (key == Qt::Key_Return || key == Qt::Key_Enter)) {
    Activate(*card);
  } else if (card && !card->op && (key == Qt::Key_Left || key == Qt::Key_Right)) {
    emit repeatStepped(BlockOf(*card), key == Qt::Key_Left ? -1 : 1);
  } else {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace hloscope
