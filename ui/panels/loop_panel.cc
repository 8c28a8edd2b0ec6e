#include "ui/panels/loop_panel.h"

#include <algorithm>

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "core/analysis/call_path.h"
#include "core/base/wording.h"
#include "core/io/text/parser.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int kTypingPauseMs = 350;
constexpr int kSlotsBesideSteps = 5;
constexpr Changes kShownChanges = Change::kLoop | Change::kSlot | Change::kProposal | Change::kStep;

QString LoopTitle(const LoopEntry& entry, const HloModule& module) {
  return QString(2 * entry.depth, u' ') + Q("while " + module.Find(entry.loop)->Ref()) +
         (entry.trip_count ? Q(" · " + Count(*entry.trip_count, "trip")) : QString());
}

QString StepText(const PlanStep& step, const HloModule& module) {
  const HloInstruction* instruction = module.Find(step.instruction);
  const absl::string_view op = instruction->opcode_spelling();
  const bool names_its_op =
      step.kind == PlanStep::Kind::kChanged || step.kind == PlanStep::Kind::kBlocked;
  if (names_its_op && absl::StartsWith(instruction->name(), op)) return Q(instruction->Ref());
  return Q(names_its_op ? op : Spelling(step.kind)) + u' ' + Q(instruction->Ref());
}

Row StepRow(const ShapeChange& change, int index, int current) {
  const PlanStep& step = change.plan.steps[index];
  const HloComputation* home = change.module().Find(step.instruction)->parent();
  const std::string place = step.callers.empty()
                                ? home->name()
                                : CalleeRole(change.module().Find(step.callers.back()), home);
  // By StepState: pending, done, current, blocked.
  constexpr const char* kMarks[] = {"·", "✓", "▶", "!"};
  constexpr Tone kMarkTones[] = {Tone::kMuted, Tone::kGood, Tone::kAccent, Tone::kBad};
  constexpr Tone kTones[] = {Tone::kMuted, Tone::kNormal, Tone::kNormal, Tone::kBad};
  const auto state = static_cast<int>(StateOfStep(change.plan, index, current));
  const QString text = Q(place) + Q(": ") + StepText(step, change.module());
  return {.indent = static_cast<int>(step.callers.size()),
          .mark = Q(kMarks[state]),
          .mark_tone = kMarkTones[state],
          .text = text,
          .tone = kTones[state],
          .is_small = true,
          .tooltip = text + u'\n' + Q(step.reason)};
}

}  // namespace

LoopPanel::LoopPanel(Workspace& workspace) : workspace_(workspace) {
  slot_list_->SetEmptyText(tr("This stage has no while loops."));
  QLabel* steps_heading = NewHeading(tr("Steps"));
  steps_heading->setContentsMargins(16, 12, 0, 6);
  QVBoxLayout* steps_column = NewColumn(steps_section_);
  steps_column->addWidget(steps_heading);
  steps_column->addWidget(steps_);

  QVBoxLayout* column = NewColumn(this);
  QHBoxLayout* top = NewRow(nullptr, {12, 8, 12, 6});
  top->addWidget(loops_);
  column->addLayout(top);
  column->addWidget(slot_list_, 1);
  column->addWidget(form_ = NewRequestForm());
  column->addWidget(steps_section_, 3);

  connect(loops_, &QComboBox::activated, this, [this](int index) {
    workspace_.document.Discard();
    workspace_.loops.ChooseLoop(index);
  });
  connect(slot_list_, &RowList::chosen, &workspace.loops,
          [this](int row) { workspace_.ChooseSlot(row); });
  connect(steps_, &RowList::chosen, &workspace.stepper, &Stepper::GoToStep);
  workspace.notifier.Listen(this, kShownChanges, [this](Changes changes) { Refresh(changes); });
  Refresh(kShownChanges);
}

void LoopPanel::Refresh(Changes changes) {
  if (changes & Change::kLoop) ShowLoop();
  if (changes & Change::kSlot) ShowSlot();
  if (changes & (Change::kSlot | Change::kProposal)) ShowPlan();
  ShowSteps();
}

QWidget* LoopPanel::NewRequestForm() {
  shape_->setFont(CodeFont());
  shape_->setAccessibleName(tr("New shape"));
  shape_error_->setObjectName(Q("shape-error"));
  transformer_->addItems(
      {tr("Tuples and nested loops (default)"), tr("Whatever shape inference accepts")});
  adapt_->setObjectName(Q("adapt"));
  adapt_->setFont(UiFont(12));
  adapt_->setToolTip(tr("Puts in a convert, copy or reshape wherever that gets past a blocker"));

  QFrame* form = NewFrame("top");
  QVBoxLayout* column = NewColumn(form, {12, 12, 12, 12}, 6);
  QLabel* through = NewHeading(tr("Propagate through"));
  through->setContentsMargins(4, 8, 0, 0);
  shape_heading_->setContentsMargins(4, 0, 0, 0);
  for (QWidget* each : std::initializer_list<QWidget*>{shape_heading_, shape_, shape_error_,
                                                       through, transformer_, adapt_}) {
    column->addWidget(each);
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
  loops_->setVisible(choice.loop() != nullptr);
  form_->setVisible(choice.loop() != nullptr);
  slot_list_->SetRows(
      choice.loop_slots().size(), choice.loop_slots(), [](const auto& all, int row) {
        const LoopSlot& slot = all[row];
        return Row{.indent = std::max(static_cast<int>(slot.index.size()) - 1, 0),
                   .mark = slot.index.empty() ? Q("·") : Q(absl::StrJoin(slot.index, ",")),
                   .text = Q(slot.shape.ToStringWithoutLayout()),
                   .is_code = true,
                   .trailing = Q(Spelling(slot.role)),
                   .tooltip = Q(slot.shape.ToString()).left(400)};
      });
}

void LoopPanel::ShowSlot() {
  const LoopSlot* slot = workspace_.loops.slot();
  pause_in_typing_.stop();
  shape_heading_->setText((slot && !slot->index.empty()
                               ? tr("New shape of slot %1").arg(Q(absl::StrJoin(slot->index, ",")))
                               : tr("New shape"))
                              .toUpper());
  shape_->setEnabled(slot != nullptr);
  shape_->setPlaceholderText(slot ? QString() : tr("Choose a slot above"));
  shape_->setText(slot ? Q(slot->shape.ToStringWithoutLayout()) : QString());
  CheckShape();
}

void LoopPanel::ShowPlan() {
  const ShapeChangePtr change = workspace_.document.shape_change();
  steps_section_->setVisible(change != nullptr);
  const int slot_rows = std::min(slot_list_->count(), kSlotsBesideSteps);
  slot_list_->LimitHeight(change != nullptr ? std::optional(slot_rows) : std::nullopt);
  layout()->activate();
  slot_list_->SetCurrent(workspace_.loops.slot_index().value_or(-1));
  if (std::exchange(steps_wanted_, false) && change != nullptr) steps_->setFocus();
  if (change == nullptr) return;
  // The plan may have been asked for elsewhere: by an example, or from a blocker.
  if (!shape_->isModified()) shape_->setText(Q(change->plan.request.shape.ToString()));
  transformer_->setCurrentIndex(change->transformer == &InferTransformer() ? 1 : 0);
  adapt_->setChecked(change->plan.request.adapt);
}

void LoopPanel::ShowSteps() {
  const Stepper& stepper = workspace_.stepper;
  steps_->SetRows(stepper.step_count(),
                  std::pair(workspace_.document.shape_change(), stepper.index()),
                  [](const auto& data, int row) { return StepRow(*data.first, row, data.second); });
  steps_->SetCurrent(stepper.index());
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
  document.PlanShapeChange(
      {choice.loop()->id(), choice.slot()->index, *shape, adapt_->isChecked()},
      transformer_->currentIndex() == 1 ? InferTransformer() : DefaultTransformer());
}

}  // namespace hloscope
