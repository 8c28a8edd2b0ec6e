#include "ui/panels/loop_panel.h"

#include <algorithm>

#include <absl/strings/str_join.h>

#include "core/analysis/loops/slot_names.h"
#include "core/io/text/parser.h"
#include "ui/panels/shapes/dimension_overlay.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int kTypingPauseMs = 350;
constexpr int kSlotsBesideSteps = 5;
constexpr int kSlotRowCharacters = 27;  // Beyond that, the role gives way to the shape.
constexpr Changes kShownChanges = Change::kLoop | Change::kSlot | Change::kProposal;

QString LoopTitle(const LoopEntry& entry, const HloModule& module) {
  return QString(2 * entry.depth, u' ') + Q("while " + module.Find(entry.loop)->Ref()) +
         (entry.max_trip_count ? Q(" · " + DescribeTrips(entry)) : QString());
}

Row SlotRow(const std::vector<LoopSlot>& all, int row) {
  const LoopSlot& slot = all[row];
  const QString shape = Q(slot.shape.ToStringWithoutLayout());
  const QString role = Q(Spelling(slot.role));
  return {
      .indent = std::max(static_cast<int>(slot.index.size()) - 1, 0),
      .mark = slot.index.empty() ? Q("·") : Q(absl::StrJoin(slot.index, ",")),
      .text = shape,
      .is_code = true,
      .detail = Q(ShortName(slot.name)),
      .trailing = shape.size() + role.size() > kSlotRowCharacters ? QString() : role,
      .tooltip = (Q(slot.name + '\n' + slot.shape.ToString()).left(400) + u'\n' + role).trimmed()};
}

// In the order of the choice. The first leaves it to the planner.
constexpr absl::string_view kTransformers[] = {"", "default", "infer", "follow"};

}  // namespace

LoopPanel::LoopPanel(Workspace& workspace)
    : workspace_(workspace), steps_(new StepList(workspace)) {
  QVBoxLayout* column = NewColumn(this);
  QHBoxLayout* top = NewRow(nullptr, {12, 8, 12, 6});
  top->addWidget(loops_);
  column->addLayout(top);
  column->addWidget(slot_list_, 1);
  column->addWidget(form_ = NewRequestForm());
  column->addWidget(steps_, 3);
  PointAtSlotShapes(workspace, slot_list_, 0, std::bind_front(&RowList::TextRect, slot_list_));

  connect(loops_, &QComboBox::activated, this, [this](int index) {
    workspace_.document.Discard();
    workspace_.loops.ChooseLoop(index);
  });
  connect(slot_list_, &RowList::chosen, &workspace.loops,
          [this](int row) { workspace_.ChooseSlot(row); });
  workspace.notifier.Listen(this, kShownChanges, [this](Changes changes) { Refresh(changes); });
  Refresh(kShownChanges);
}

void LoopPanel::Refresh(Changes changes) {
  if (changes & Change::kLoop) ShowLoop();
  if (changes & Change::kSlot) ShowSlot();
  ShowKept();
  ShowPlan();
}

QWidget* LoopPanel::NewRequestForm() {
  shape_->setFont(CodeFont());
  shape_->setAccessibleName(tr("New shape"));
  transformer_->addItems(
      {tr("The least that gets through"), tr("Tuples and nested loops (default)"),
       tr("Whatever shape inference accepts"), tr("Every dimension that is tied to it")});
  another_ = NewButton(
      tr("Change another slot too"), "another-slot", [this] { KeepForAnotherSlot(); }, "link");
  forget_ = NewButton(
      tr("Leave those as they are"), "forget-slots",
      [this] {
        kept_.clear();
        ShowKept();
        Plan();
      },
      "link");
  connect(transformer_, &QComboBox::currentIndexChanged, adapt_,
          [this](int index) { adapt_->setVisible(index > 0); });
  adapt_->hide();
  adapt_->setObjectName(Q("adapt"));
  adapt_->setFont(UiFont(12));
  adapt_->setToolTip(tr("Puts in a convert, copy or reshape wherever that gets past a blocker"));

  QFrame* form = NewFrame("top");
  QVBoxLayout* column = NewColumn(form, {12, 12, 12, 12}, 6);
  QLabel* through = NewHeading(tr("Propagate through"));
  through->setContentsMargins(4, 8, 0, 0);
  shape_heading_->setContentsMargins(4, 0, 0, 0);
  slot_name_->setContentsMargins(4, 0, 0, 0);
  for (QWidget* each :
       std::initializer_list<QWidget*>{shape_heading_, slot_name_, shape_, shape_error_, kept_text_,
                                       forget_, another_, through, transformer_, adapt_}) {
    column->addWidget(each, 0,
                      each == forget_ || each == another_ ? Qt::AlignLeft : Qt::Alignment());
  }

  pause_in_typing_.setSingleShot(true);
  pause_in_typing_.setInterval(kTypingPauseMs);
  connect(&pause_in_typing_, &QTimer::timeout, this, &LoopPanel::Plan);
  connect(shape_, &QLineEdit::textEdited, this, [this] {
    CheckShape();
    pause_in_typing_.start();
  });
  connect(shape_, &QLineEdit::returnPressed, this, [this] {
    Plan();
    if (shape_error_->isHidden()) steps_wanted_ = true;
  });
  connect(transformer_, &QComboBox::activated, this, &LoopPanel::Plan);
  connect(adapt_, &QCheckBox::clicked, this, &LoopPanel::Plan);
  return form;
}

void LoopPanel::ShowLoop() {
  const LoopChoice& choice = workspace_.loops;
  loops_->clear();
  for (const LoopEntry& entry : choice.loops())
    loops_->addItem(LoopTitle(entry, *choice.stage()->module));
  loops_->setCurrentIndex(choice.loop_index());
  kept_.clear();
  slot_list_->SetEmptyText(choice.loop() != nullptr ? Q(WhyNoSlots(*choice.loop()))
                                                    : tr("This stage has no while loops."));
  slot_list_->SetRows(choice.loop_slots().size(), choice.loop_slots(), SlotRow);
}

void LoopPanel::ShowSlot() {
  const LoopSlot* slot = workspace_.loops.slot();
  pause_in_typing_.stop();
  shape_heading_->setText((slot && !slot->index.empty()
                               ? tr("New shape of slot %1").arg(Q(absl::StrJoin(slot->index, ",")))
                               : tr("New shape"))
                              .toUpper());
  slot_name_->setText(slot ? Q(ShortName(slot->name)).left(80) : QString());
  slot_name_->setVisible(!slot_name_->text().isEmpty());
  shape_->setEnabled(slot != nullptr);
  shape_->setPlaceholderText(slot ? QString() : tr("Choose a slot above"));
  shape_->setText(slot ? Q(slot->shape.ToStringWithoutLayout()) : QString());
  CheckShape();
}

void LoopPanel::ShowPlan() {
  const ShapeChangePtr change = workspace_.document.shape_change();
  const bool is_of_slot = change != nullptr && !change->resize;
  const bool shows_loop = change == nullptr || is_of_slot;
  steps_->setVisible(change != nullptr);
  slot_list_->setVisible(shows_loop);
  loops_->setVisible(shows_loop && workspace_.loops.loop() != nullptr);
  form_->setVisible(shows_loop && slot_list_->count() > 0);
  another_->setVisible(is_of_slot);
  const int slot_rows = std::min(slot_list_->count(), kSlotsBesideSteps);
  slot_list_->LimitHeight(change != nullptr ? std::optional(slot_rows) : std::nullopt);
  layout()->activate();
  slot_list_->SetCurrent(workspace_.loops.slot_index().value_or(-1));
  if (std::exchange(steps_wanted_, false) && change != nullptr) steps_->setFocus();
  if (!is_of_slot) return;
  // The plan may have been asked for elsewhere: by an example, or from a blocker.
  const WhileShapeRequest& request = change->plan.request;
  if (!shape_->isModified() && kept_.empty()) shape_->setText(Q(request.shape.ToString()));
  const absl::string_view name = change->is_least_invasive ? "" : NameOf(*change->transformer);
  transformer_->setCurrentIndex(
      static_cast<int>(std::ranges::find(kTransformers, name) - kTransformers));
  adapt_->setChecked(request.adapt && !change->is_least_invasive);
}

void LoopPanel::KeepForAnotherSlot() {
  const absl::StatusOr<Shape> shape = ParseShape(shape_->text().toStdString());
  const LoopSlot* slot = workspace_.loops.slot();
  if (slot == nullptr || !shape.ok()) return;
  kept_ = SlotsWith({slot->index, *shape});
  workspace_.document.Discard();
  workspace_.loops.ChooseSlot(std::nullopt);
}

std::vector<SlotShape> LoopPanel::SlotsWith(SlotShape change) const {
  std::vector<SlotShape> all = kept_;
  std::erase_if(all, [&](const SlotShape& each) { return each.index == change.index; });
  all.push_back(std::move(change));
  return all;
}

void LoopPanel::ShowKept() {
  QStringList lines;
  for (const auto& [index, shape] : kept_) {
    lines << tr("With slot %1 as %2").arg(Q(absl::StrJoin(index, ",")), Q(shape.ToString()));
  }
  kept_text_->setText(lines.join(u'\n'));
  kept_text_->setVisible(!kept_.empty());
  forget_->setVisible(!kept_.empty());
}

void LoopPanel::CheckShape() {
  const QString text = shape_->text().trimmed();
  const absl::Status status =
      text.isEmpty() ? absl::OkStatus() : ParseShape(text.toStdString()).status();
  MarkInvalid(shape_, !status.ok());
  shape_error_->setText(Q(status.message()));
  shape_error_->setHidden(status.ok());
}

void LoopPanel::Plan() {
  pause_in_typing_.stop();
  const LoopChoice& choice = workspace_.loops;
  const absl::StatusOr<Shape> shape = ParseShape(shape_->text().toStdString());
  if (choice.slot() == nullptr) return;
  Document& document = workspace_.document;
  if (!shape.ok() || !(shape_->isModified() || document.shape_change())) return document.Discard();
  absl::StatusOr<WhileShapeRequest> request =
      RequestForSlots(*choice.loop(), SlotsWith({choice.slot()->index, *shape}));
  if (!request.ok()) return workspace_.activity.Fail(request.status());
  const ShapeTransformer* transformer =
      FindTransformer(kTransformers[transformer_->currentIndex()]);
  request->adapt = transformer != nullptr && adapt_->isChecked();
  document.PlanShapeChange(*request, transformer);
}

}  // namespace hloscope
