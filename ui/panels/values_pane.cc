#include "ui/panels/values_pane.h"

#include <algorithm>
#include <limits>
#include <utility>

#include <QHeaderView>

#include "core/base/wording.h"
#include "core/io/text/printer.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

enum Page { kInvitation, kMessage, kArray };

constexpr int kBins = 32;
// Qt's headers keep some bytes for every row and column.
constexpr int64_t kMaxTableSide = 1'000'000;

void ClearLayout(QLayout* layout) {
  while (const std::unique_ptr<QLayoutItem> item{layout->takeAt(0)}) {
    item->widget()->blockSignals(true);  // A box that loses the focus reports what was typed in it.
    item->widget()->hide();
    item->widget()->deleteLater();
  }
}

QSpinBox* NewCounter(const QString& prefix, int64_t value, int64_t count, const char* name) {
  auto* box = new QSpinBox;
  box->setObjectName(Q(name));
  box->setAccessibleName(prefix);
  box->setFont(UiFont(12));
  box->setKeyboardTracking(false);
  box->setPrefix(prefix);
  box->setRange(
      0, static_cast<int>(std::clamp<int64_t>(count - 1, 0, std::numeric_limits<int>::max())));
  box->setValue(static_cast<int>(value));
  return box;
}

void AddCounter(QHBoxLayout* row, QSpinBox* box) {
  row->addWidget(NewButton(Q("‹"), "", [box] { box->stepDown(); }, "arrow"));
  row->addWidget(box);
  row->addWidget(NewButton(Q("›"), "", [box] { box->stepUp(); }, "arrow"));
}

QString Describe(const ArrayStatistics& statistics) {
  QStringList parts;
  if (statistics.finite_count() > 1) {
    parts << QObject::tr("min %1").arg(statistics.min, 0, 'g', 4)
          << QObject::tr("max %1").arg(statistics.max, 0, 'g', 4)
          << QObject::tr("mean %1").arg(statistics.mean, 0, 'g', 4);
  }
  if (statistics.nan_count > 0) parts << Q(GroupDigits(statistics.nan_count) + " NaN");
  if (statistics.infinity_count > 0)
    parts << Q(GroupDigits(statistics.infinity_count) + " infinite");
  return parts.join(Q(" · "));
}

InfoPage PageOf(const absl::StatusOr<ElementSources>& sources) {
  InfoPage page;
  if (!sources.ok()) {
    page.Sentence(QObject::tr("No sources: %1.").arg(Q(sources.status().message())), Tone::kMuted);
    return page;
  }
  page.Sentence(Q(sources->rule));
  for (const ElementSources::Operand& operand : sources->operands) {
    QStringList elements;
    for (const auto& [index, value] : operand.elements) {
      elements << Q(operand.name + IndexText(index) + "\u00a0=\u00a0" + value);
    }
    const int64_t rest = operand.count - std::ssize(operand.elements);
    if (rest > 0) elements << QObject::tr("and %1 more").arg(Q(GroupDigits(rest)));
    const QString list = elements.join(Q(", "));
    page.Sentence(operand.steers ? QObject::tr("chosen by %1").arg(list) : list,
                  operand.steers ? Tone::kMuted : Tone::kAccent);
  }
  return page;
}

}  // namespace

ValuesPane::ValuesPane(Workspace& workspace)
    : workspace_(workspace), device_(NewCounter(tr("device "), 0, 1, "device")) {
  AddCounter(NewRow(device_control_, {}, 6), device_);
  device_control_->hide();
  connect(device_, &QSpinBox::valueChanged, this,
          [this](int device) { workspace_.runner.SetDevice(device); });
  message_->setAlignment(Qt::AlignTop);
  QHBoxLayout* top = NewRow(nullptr, {}, 12);
  top->addWidget(title_);
  top->addStretch();
  top->addWidget(device_control_);
  top->addLayout(iteration_controls_);
  top->addLayout(slice_controls_);
  QVBoxLayout* column = NewColumn(this, {16, 6, 12, 6}, 6);
  column->addLayout(top);
  column->addWidget(pages_, 1);
  pages_->addWidget(NewInvitation());
  pages_->addWidget(message_);
  pages_->addWidget(NewArrayPage());

  workspace.activity.Watch(summarizing_);
  workspace.notifier.Listen(this, Change::kValue, [this] { Refresh(); });
}

QWidget* ValuesPane::NewInvitation() {
  auto* page = new QWidget;
  QHBoxLayout* row = NewRow(nullptr, {}, 8);
  row->addWidget(NewButton(tr("Run"), "run-button", [this] { workspace_.runner.Run(); }));
  row->addWidget(
      NewButton(tr("Find first NaN"), "nan-button", [this] { workspace_.runner.FindNan(); }));
  row->addStretch();
  QLabel* text = NewParagraph("muted");
  text->setText(
      tr("Run this stage on the CPU (F5) to see the value of any instruction. The inputs "
         "are seeded, unless you choose .npy files in the Run menu."));
  QVBoxLayout* column = NewColumn(page, {}, 10);
  column->addWidget(text);
  column->addLayout(row);
  column->addStretch();
  return page;
}

QWidget* ValuesPane::NewArrayPage() {
  table_->setObjectName(Q("values"));
  table_->setAccessibleName(tr("Values"));
  table_->setModel(&model_);
  table_->setFont(CodeFont(11));
  table_->setTabKeyNavigation(false);
  table_->verticalHeader()->setDefaultSectionSize(21);
  table_->horizontalHeader()->setDefaultSectionSize(96);
  heat_map_->setAccessibleName(tr("Heat map of the plane"));
  histogram_->setAccessibleName(tr("Histogram of the array"));
  connect(heat_map_, &HeatMap::picked, this,
          [this](int row, int column) { table_->setCurrentIndex(model_.index(row, column)); });
  connect(table_->selectionModel(), &QItemSelectionModel::currentChanged, this,
          &ValuesPane::ShowSourcesOf);

  auto* page = new QWidget;
  QHBoxLayout* row = NewRow(page, {}, 14);
  row->addWidget(table_, 7);
  row->addWidget(heat_map_, 2);
  row->addWidget(histogram_, 2);
  row->addWidget(sources_, 6);
  return page;
}

void ValuesPane::ShowMessage(const QString& text) {
  summarizing_.Cancel();
  ClearLayout(slice_controls_);
  sliced_shape_ = {};
  message_->setText(text);
  pages_->setCurrentIndex(kMessage);
}

void ValuesPane::Refresh() {
  const Runner& runner = workspace_.runner;
  const HloInstruction* selection = workspace_.navigator.selection();
  RefreshDeviceControl();
  RebuildIterationControls();
  title_->SetText(runner.summary() && selection ? Q(selection->Ref()) : QString());
  if (runner.summary() == nullptr) {
    ShowMessage({});
    return pages_->setCurrentIndex(kInvitation);
  }
  if (selection == nullptr) return ShowMessage(tr("Select an instruction to see its value."));
  if (!runner.value()) {
    // Stepping from trip to trip keeps the choice of plane.
    if (selection->shape() != sliced_shape_) return ShowMessage({});
    summarizing_.Cancel();
    return pages_->setCurrentIndex(kMessage);
  }
  if (!runner.value()->ok()) return ShowMessage(Q(runner.value()->status().message()));
  arrays_ = (*runner.value())->Arrays();
  if (arrays_.empty()) return ShowMessage(tr("It holds no data."));

  if (std::exchange(sliced_shape_, selection->shape()) != selection->shape()) {
    array_index_ = 0;
    slice_ = SliceChoice::Default(arrays_.front().shape());
    message_->clear();
    RebuildSliceControls();
  }
  StartSummary();
}

void ValuesPane::RefreshDeviceControl() {
  const int64_t count = workspace_.runner.device_count();
  const QSignalBlocker blocker(device_);
  device_->setMaximum(static_cast<int>(std::min<int64_t>(count - 1, INT32_MAX)));
  device_->setValue(static_cast<int>(workspace_.runner.device()));
  device_control_->setVisible(count > 1);
}

void ValuesPane::RebuildIterationControls() {
  Instructions loops;
  for (const HloInstruction* caller : workspace_.navigator.path()) {
    const ValueSummary* summary = workspace_.runner.SummaryOf(caller);
    if (summary != nullptr && summary->trips) loops.push_back(caller);
  }
  if (std::exchange(controlled_loops_, loops) != loops) {
    ClearLayout(iteration_controls_);
    for (const HloInstruction* loop : loops) {
      QSpinBox* box = NewCounter(tr("%1 iteration ").arg(Q(loop->Ref()).left(24)),
                                 workspace_.runner.IterationOf(loop),
                                 *workspace_.runner.SummaryOf(loop)->trips, "iteration");
      connect(box, &QSpinBox::valueChanged, this,
              [this, loop](int trip) { workspace_.runner.SetIteration(loop, trip); });
      AddCounter(iteration_controls_, box);
    }
  }
  // An inner loop may make more trips in one trip of the outer than in another.
  for (int i = 0; i < std::ssize(loops); ++i) {
    auto* box = static_cast<QSpinBox*>(iteration_controls_->itemAt(3 * i + 1)->widget());
    const int64_t trips = *workspace_.runner.SummaryOf(loops[i])->trips;
    box->setMaximum(static_cast<int>(std::clamp<int64_t>(trips - 1, box->value(), INT32_MAX)));
  }
}

void ValuesPane::RebuildSliceControls() {
  ClearLayout(slice_controls_);
  const auto add_choice = [this](const QString& description, const QStringList& items,
                                 int64_t chosen, std::function<void(int)> choose) {
    QComboBox* choice = NewChoice(description, "slice-choice", items);
    choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    choice->setCurrentIndex(static_cast<int>(chosen));
    connect(choice, &QComboBox::currentIndexChanged, this,
            [this, choose = std::move(choose)](int index) {
              choose(index);
              RebuildSliceControls();
              StartSummary();
            });
    slice_controls_->addWidget(choice);
  };
  if (arrays_.size() > 1) {
    QStringList items;
    for (const Literal& array : arrays_) {
      items << Q("%1: %2").arg(items.size()).arg(Q(array.shape().ToStringWithoutLayout()));
    }
    add_choice(tr("Array of the tuple"), items, array_index_, [this](int index) {
      array_index_ = index;
      slice_ = SliceChoice::Default(arrays_[index].shape());
    });
  }
  const Shape& shape = arrays_[array_index_].shape();
  if (shape.rank() < 3) return;

  for (auto* axis : {&slice_.row_dimension, &slice_.column_dimension}) {
    auto* other = axis == &slice_.row_dimension ? &slice_.column_dimension : &slice_.row_dimension;
    const QString title = axis == &slice_.row_dimension ? tr("rows") : tr("columns");
    QStringList items;
    for (int64_t i = 0; i < shape.rank(); ++i) items << tr("%1: dim %2").arg(title).arg(i);
    add_choice(title, items, **axis, [axis, other](int dimension) {
      if (*other == dimension) *other = *axis;
      *axis = dimension;
    });
  }
  for (const int64_t i :
       OtherDims(shape.rank(), {*slice_.row_dimension, *slice_.column_dimension})) {
    QSpinBox* box =
        NewCounter(tr("dim %1 at ").arg(i), slice_.index[i], shape.dimension(i), "slice-index");
    connect(box, &QSpinBox::valueChanged, this, [this, i](int index) {
      slice_.index[i] = index;
      StartSummary();
    });
    box->setToolTip(tr("Type an index, or use the arrow keys or the wheel"));
    slice_controls_->addWidget(box);
  }
}

void ValuesPane::StartSummary() {
  summarizing_.Start(
      [array = arrays_[array_index_], slice = slice_](const Cancellation&) {
        return ArraySummary{array, StatisticsOf(array), HistogramOf(array, kBins),
                            SliceOf(array, slice)};
      },
      [this](ArraySummary summary) { Show(std::move(summary)); });
}

void ValuesPane::Show(ArraySummary summary) {
  const ArrayStatistics& statistics = summary.statistics;
  QStringList title = {Q(workspace_.navigator.selection()->Ref()),
                       Q(summary.array.shape().ToStringWithoutLayout()), Describe(statistics)};
  title_->SetText(title.join(Q("   ")), statistics.nan_count > 0 ? Tone::kBad : Tone::kNormal);
  const int64_t columns = summary.plane.shape().dimension(1);
  model_.SetCells(static_cast<int>(std::min(summary.plane.shape().dimension(0), kMaxTableSide)),
                  static_cast<int>(std::min(columns, kMaxTableSide)),
                  [plane = summary.plane, statistics, columns](int row, int column) {
                    const int64_t position = row * columns + column;
                    const double number = NumberAt(plane, position);
                    QColor fill = HeatColour(number, statistics);
                    fill.setAlphaF(fill.alphaF() * 0.3F);
                    return Cell{Q(PrintElement(plane, position)), number, fill};
                  });
  heat_map_->SetPlane(summary.plane, statistics);
  histogram_->SetHistogram(std::move(summary.histogram));
  heat_map_->setVisible(statistics.count > 1);
  histogram_->setVisible(statistics.count > 1);
  sources_->hide();
  pages_->setCurrentIndex(kArray);
}

void ValuesPane::ShowSourcesOf(const QModelIndex& cell) {
  if (!cell.isValid()) return;
  Dims index = slice_.index;
  if (slice_.row_dimension) index[*slice_.row_dimension] = cell.row();
  if (slice_.column_dimension) index[*slice_.column_dimension] = cell.column();
  workspace_.runner.FindSources(
      array_index_, std::move(index), [this](absl::StatusOr<ElementSources> sources) {
        if (!table_->currentIndex().isValid()) return;  // Another plane is shown by now.
        sources_->Show([sources = std::move(sources)] { return PageOf(sources); });
        histogram_->hide();
        sources_->show();
      });
}

}  // namespace hloscope
