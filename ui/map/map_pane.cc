#include "ui/map/map_pane.h"

#include <utility>

#include "ui/text.h"
#include "ui/widgets/controls.h"

namespace hloscope {

MapPane::MapPane(Workspace& workspace)
    : workspace_(workspace), metric_(NewChoice(tr("What the bars show"), "map-metric")) {
  view_->setObjectName(Q("map"));
  setFocusProxy(view_);
  for (const MetricInfo& info : AllMetrics()) metric_->addItem(tr("Bars: %1").arg(Q(info.name)));
  NewColumn(this)->addWidget(view_);
  QVBoxLayout* corner = NewColumn(view_, {8, 8, 8, 8});
  corner->addStretch();
  corner->addWidget(metric_, 0, Qt::AlignRight);

  MapBrowser* map = &workspace.map;
  workspace.notifier.Listen(this, Change::kMap | Change::kSearch | Change::kMeasurements,
                            [this] { Refresh(); });
  connect(metric_, &QComboBox::activated, map, [this, map](int index) {
    const MetricKind kind = AllMetrics()[index].kind;
    const std::shared_ptr<const Measurements>& measured = workspace_.measurer.get();
    if (measured == nullptr || measured->Of(kind).ok()) return map->SetMetric(kind);
    emit workspace_.activity.noticed(Q(measured->Of(kind).status().message()));
    Refresh();
  });
  connect(view_, &MapView::opened, map, &MapBrowser::Adopt);
  connect(view_, &MapView::blockSelected, map,
          qOverload<std::optional<BlockId>>(&MapBrowser::Select));
  connect(view_, &MapView::opSelected, map, qOverload<Op>(&MapBrowser::Select));
  connect(view_, &MapView::opActivated, map, qOverload<Op>(&MapBrowser::Leave));
  connect(view_, &MapView::toggled, map, &MapBrowser::Toggle);
  connect(view_, &MapView::repeatStepped, map, &MapBrowser::ChooseRepeat);
}

void MapPane::Refresh() {
  const MapBrowser& map = workspace_.map;
  // How far the map opens depends on its room, and a hidden page of a stack is not kept to size.
  if (!isVisible() && parentWidget() != nullptr) view_->resize(parentWidget()->size());
  view_->Show(map.is_shown() || map.get() == view_->map() ? map.get() : nullptr, map.state(),
              map.is_fresh());
  if (!map.is_shown()) return;
  if (map.get() == nullptr) return view_->Prepare();
  MapMarks marks = {.places = map.places(),
                    .hits = workspace_.finder.blocks(),
                    .selected_block = map.selection(),
                    .selected_op = map.selection() ? nullptr : workspace_.navigator.selection()};
  const std::shared_ptr<const Measurements>& measured = workspace_.measurer.get();
  const bool is_measured = measured && measured->Of(map.metric()).ok();
  const MetricKind kind = is_measured ? map.metric() : MetricKind::kFlops;
  if (kind != MetricKind::kFlops) marks.amounts = map.get()->SumUp(*measured->Of(kind));
  metric_->setCurrentIndex(static_cast<int>(kind));
  view_->SetMarks(std::move(marks));
  if (std::exchange(reveal_count_, map.reveal_count()) != map.reveal_count())
    view_->RevealSelection();
}

QWidget* NewMapSwitch(Workspace& workspace) {
  auto* holder = new QWidget;
  QHBoxLayout* row = NewRow(holder, {0, 0, 8, 0});
  for (const bool is_map : {true, false}) {
    QPushButton* button = NewButton(
        is_map ? QObject::tr("Map") : QObject::tr("Graph"), is_map ? "show-map" : "show-graph",
        [&workspace, is_map] { workspace.map.Show(is_map); }, is_map ? "left-half" : "right-half");
    button->setCheckable(true);
    button->setAutoExclusive(true);
    button->setChecked(!is_map);
    button->setFocusPolicy(Qt::NoFocus);
    button->setToolTip(QObject::tr("M goes between the map and the graph"));
    workspace.notifier.Listen(button, Change::kMap, [&workspace, button, is_map] {
      if (workspace.map.is_shown() == is_map) button->setChecked(true);
    });
    row->addWidget(button);
  }
  return holder;
}

}  // namespace hloscope
