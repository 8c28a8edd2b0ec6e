#include "ui/panels/step_card.h"

#include <algorithm>

#include <absl/strings/str_join.h>

#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {

StepCard::StepCard(Workspace& workspace) : workspace_(workspace) {
  Stepper& stepper = workspace.stepper;
  infer_ = NewButton(tr("Retry with shape inference"), "retry-infer",
                     [this] { Retry(InferTransformer(), shown()->plan.request.adapt); });
  adapt_ = NewButton(tr("Retry with adapters"), "retry-adapt",
                     [this] { Retry(*shown()->transformer, true); });
  next_blocker_ = NewButton(
      {}, "next-blocker",
      [&stepper] { stepper.GoToStep(*stepper.BlockerFrom(stepper.index() + 1)); }, "link");
  step_->FitHeightUpTo(240);
  plan_->FitHeightUpTo(260);
  blocker_title_->setFont(UiFont(12, QFont::DemiBold));
  blocker_reason_->setFont(UiFont(12));

  QVBoxLayout* inside = NewColumn(blocker_, {13, 11, 13, 11}, 7);
  inside->addWidget(blocker_title_);
  inside->addWidget(blocker_reason_);
  for (QPushButton* button : {infer_, adapt_, next_blocker_})
    inside->addWidget(button, 0, Qt::AlignLeft);
  QVBoxLayout* around = NewColumn(nullptr, {12, 0, 12, 0});
  around->addWidget(blocker_);
  QVBoxLayout* column = NewColumn(this);
  column->addWidget(step_);
  column->addLayout(around);
  column->addWidget(plan_);
  column->addWidget(other_ways_ = NewOtherWays());

  workspace.notifier.Listen(this, Change::kProposal | Change::kStep, [this] { Refresh(); });
  hide();
}

void StepCard::Retry(const ShapeTransformer& transformer, bool adapt) {
  if (std::optional<ResizeRequest> resize = shown()->resize) {
    resize->adapt = adapt;
    return workspace_.document.PlanResize(*resize);
  }
  WhileShapeRequest request = shown()->plan.request;
  request.adapt = adapt;
  workspace_.document.PlanShapeChange(request, &transformer);
}

InfoPage StepCard::PlanPage() const {
  InfoPage page;
  if (shown() == nullptr) return page;
  const ShapeChange& change = *shown();
  const bool adapts = change.plan.request.adapt;
  page.Subtitle(change.resize ? tr("The whole plan")
                              : (adapts ? tr("By %1, with adapters") : tr("By %1"))
                                    .arg(Q(NameOf(*change.transformer))));
  if (change.is_least_invasive) {
    page.Sentence(change.plan.blocked() ? tr("No other way gets through either.")
                                        : tr("It is the least invasive way that gets through."),
                  Tone::kMuted);
  }
  if (change.effect) {
    for (const auto& [what, figures] : change.effect->Describe()) page.Fact(Q(what), Q(figures));
  }
  const std::vector<std::string>& remarks = change.result != nullptr
                                                ? change.result->log()->rewrites.front().remarks
                                                : change.plan.remarks;
  for (const std::string& remark : remarks) page.Sentence(Q(remark), Tone::kWarning);
  return page;
}

QWidget* StepCard::NewOtherWays() {
  auto* ways = new QWidget;
  QHBoxLayout* row = NewRow(ways, {15, 0, 15, 8}, 9);
  row->addWidget(NewLabel(tr("Try"), "muted"));
  for (const char* name : {"default", "infer", "follow"}) {
    QPushButton* link = NewButton(
        Q(name), (std::string("try-") + name).c_str(),
        [this, name] { Retry(*FindTransformer(name), false); }, "link");
    way_links_.emplace_back(FindTransformer(name), link);
    row->addWidget(link);
  }
  row->addWidget(
      adapters_link_ = NewButton(
          tr("adapters"), "try-adapters", [this] { Retry(*shown()->transformer, true); }, "link"));
  row->addStretch();
  return ways;
}

InfoPage StepCard::StepPage() const {
  const Stepper& stepper = workspace_.stepper;
  InfoPage page;
  if (shown() == nullptr || stepper.step_count() == 0) return page;
  const PlanStep& step = shown()->plan.steps[stepper.index()];
  const HloInstruction* instruction = shown()->module().Find(step.instruction);
  page.Title(tr("Step %1").arg(stepper.index() + 1),
             Q(instruction->opcode_spelling()) + u' ' + Q(instruction->Ref()));
  const bool is_blocker = step.kind == PlanStep::Kind::kBlocked;
  if (!is_blocker) page.Sentence(Q(step.reason));
  if (step.old_shape != step.new_shape) {
    const auto [was, is] = ShapeTexts(step.old_part(), step.new_part());
    page.Fact(
        step.index.empty() ? tr("shape") : tr("element %1").arg(Q(absl::StrJoin(step.index, ","))),
        was + Q(is_blocker ? " ≠ " : " → ") + is);
  }
  if (step.new_value) page.Fact(tr("new value"), QString::number(*step.new_value));
  if (is_blocker) page.Fact(tr("rule"), Q(step.rule));
  return page;
}

void StepCard::Refresh() {
  const Stepper& stepper = workspace_.stepper;
  setVisible(shown() != nullptr && stepper.step_count() > 0);
  if (isHidden()) return;
  step_->Show([this] { return StepPage(); });
  plan_->Show([this] { return PlanPage(); });
  other_ways_->setVisible(!shown()->resize);
  const bool adapts = shown()->plan.request.adapt;
  for (const auto& [way, link] : way_links_)
    link->setVisible(adapts || way != shown()->transformer);
  adapters_link_->setVisible(!adapts);
  const std::optional<int> index = stepper.BlockerFrom(stepper.index());
  blocker_->setVisible(index.has_value());
  if (!index) return;

  const std::vector<PlanStep>& steps = shown()->plan.steps;
  const HloInstruction* instruction = shown()->module().Find(steps[*index].instruction);
  blocker_title_->setText(
      tr("Blocked by %1 in %2").arg(Q(instruction->Ref()), Q(instruction->parent()->name())));
  blocker_reason_->setText(Q(steps[*index].reason).left(600) +
                           tr(" The module is left as it was."));
  infer_->setVisible(shown()->transformer == &DefaultTransformer());
  adapt_->setVisible(shown()->plan.adaptable());
  const auto count = std::ranges::count(steps, PlanStep::Kind::kBlocked, &PlanStep::kind);
  next_blocker_->setVisible(count > 1 || *index != stepper.index());
  next_blocker_->setText(count > 1 ? tr("Go to the next of %1 blockers").arg(count)
                                   : tr("Go to it"));
}

}  // namespace hloscope
