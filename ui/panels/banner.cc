#include "ui/panels/banner.h"

#include <absl/strings/str_join.h>

#include "core/base/wording.h"
#include "core/timeline/xla/xla_passes.h"
#include "ui/text.h"

namespace hloscope {
namespace {

// That of a recorded stage's file; else empty.
QString NumberOf(const Stage& stage) {
  const auto* recorded = stage.origin_if<Stage::FromDump>();
  return recorded != nullptr && recorded->step.step >= 0 ? Q(recorded->step.Number()) : QString();
}

// A change is known by the pass that made it, so of two stages with numbers only the later is
// named.
QString TitleOfChange(const Stage& before, const Stage& after) {
  const auto named = [](const Stage& stage) {
    return (NumberOf(stage) + u' ' + Q(TitleOf(stage))).trimmed();
  };
  const bool has_numbers = !NumberOf(before).isEmpty() && !NumberOf(after).isEmpty();
  return Q("%1 → %2").arg(has_numbers ? NumberOf(before) : named(before), named(after));
}

}  // namespace

Banner::Banner(Workspace& workspace) : workspace_(workspace) {
  Stepper& stepper = workspace.stepper;
  Document& document = workspace.document;
  find_fault_ =
      NewButton(tr("Find the fault"), "find-fault", [this] { workspace_.review.FindFault(); });
  previous_ = NewButton(Q("‹"), "previous-step", [this] { Step(-1); }, "arrow");
  next_ = NewButton(Q("›"), "next-step", [this] { Step(+1); }, "arrow");
  play_ = NewButton({}, "play", [&stepper] { stepper.SetPlaying(!stepper.playing()); });
  toggle_diff_ = NewButton({}, "toggle-diff",
                           [&document] { document.ShowSteps(document.view().steps == nullptr); });
  whole_graph_ =
      NewButton(tr("Whole graph"), "whole-graph", [this] { workspace_.patterns.Leave(); });
  discard_ = NewButton({}, "discard", [this] { workspace_.Discard(); });
  apply_ = NewButton(tr("Apply"), "apply", [&document] { document.Apply(); }, "primary");
  previous_->setAccessibleName(tr("Previous"));
  next_->setAccessibleName(tr("Next"));
  discard_->setToolTip(tr("Esc"));
  apply_->setToolTip(tr("Ctrl+Enter"));

  setObjectName(Q("banner"));
  setProperty("role", Q("banner"));
  setFixedHeight(46);
  title_->AllowTwoLines();
  badge_->MakePill();
  position_->setObjectName(Q("position"));
  position_->setContentsMargins(3, 0, 3, 0);
  QHBoxLayout* row = NewRow(this, {16, 0, 12, 1}, 7);
  row->addWidget(title_);
  row->addSpacing(8);
  row->addWidget(badge_);
  row->addWidget(find_fault_);
  row->addStretch();
  AddWidgets(row, {previous_, position_, next_, play_, toggle_diff_, whole_graph_});
  row->addSpacing(10);
  row->addWidget(discard_);
  row->addWidget(apply_);

  workspace.notifier.Listen(this, Change::kProposal | Change::kReview | Change::kStep,
                            [this] { Refresh(); });
  hide();
}

void Banner::Refresh() {
  const Stepper& stepper = workspace_.stepper;
  const View& view = workspace_.document.view();
  const ShapeChangePtr change = workspace_.document.shape_change();
  const bool is_plan = view.steps != nullptr;
  const bool is_pending = is_plan || workspace_.document.preview() != nullptr;
  setVisible(is_plan || view.diff != nullptr);
  play_->setVisible(is_plan);
  play_->setText(stepper.playing() ? tr("Pause") : tr("Play"));
  toggle_diff_->setVisible(change != nullptr && change->result != nullptr);
  toggle_diff_->setText(is_plan ? tr("Diff") : tr("Steps"));
  const bool is_place = workspace_.patterns.place() != nullptr;
  whole_graph_->setVisible(is_place);
  previous_->setToolTip(is_place ? tr("Previous place ([)") : tr("Previous (B)"));
  next_->setToolTip(is_place ? tr("Next place (])") : tr("Next (N)"));
  find_fault_->setVisible(workspace_.review.can_find_fault());
  discard_->setText(is_pending ? tr("Discard") : tr("Close"));
  apply_->setVisible(is_pending);
  apply_->setEnabled(workspace_.document.CanApply());
  if (is_plan) {
    ShowPlan();
  } else if (view.diff != nullptr) {
    ShowDiff();
  }
}

void Banner::Step(int delta) {
  workspace_.patterns.position() ? workspace_.patterns.Step(delta) : workspace_.Step(delta);
}

void Banner::ShowPosition(const QString& text, bool has_previous, bool has_next) {
  position_->setText(text);
  previous_->setEnabled(has_previous);
  next_->setEnabled(has_next);
  for (QWidget* each : std::initializer_list<QWidget*>{previous_, position_, next_}) {
    each->setVisible(!text.isEmpty());
  }
}

void Banner::ShowPlan() {
  const Stepper& stepper = workspace_.stepper;
  const int count = stepper.step_count();
  title_->SetText(TitleOf(*workspace_.document.view().steps));
  if (const std::optional<int> blocker = stepper.BlockerFrom(0)) {
    badge_->SetText(tr("! blocked at step %1").arg(*blocker + 1), Tone::kBad);
  } else {
    badge_->SetText(count > 0 ? tr("✓ nothing blocks it") : tr("nothing changes"),
                    count > 0 ? Tone::kGood : Tone::kMuted);
  }
  ShowPosition(
      count > 0
          ? tr("step %1 of %2").arg(Q(GroupDigits(stepper.index() + 1)), Q(GroupDigits(count)))
          : QString(),
      stepper.index() > 0, stepper.index() + 1 < count);
}

void Banner::ShowTitle() {
  const View& view = workspace_.document.view();
  const bool is_preview = workspace_.document.preview() && view.before == view.stage->parent();
  QString title = is_preview ? tr("Preview: %1").arg(Q(TitleOf(*view.stage)))
                             : TitleOfChange(*view.before, *view.stage);
  const auto* by_xla = view.stage->origin_if<Stage::FromXla>();
  if (by_xla == nullptr || by_xla->notes.empty()) return title_->SetText(title);
  if (is_preview && view.before != workspace_.document.current()) {
    title += tr(", after %1").arg(Q(view.before->label));
  }
  title_->SetText(title, Tone::kNormal, title + u'\n' + Q(absl::StrJoin(by_xla->notes, "\n")));
}

void Banner::ShowDiff() {
  ShowTitle();
  ShowVerdict();
  const int count = workspace_.review.rewrite_count();
  if (const PatternBrowser& patterns = workspace_.patterns; patterns.position()) {
    ShowPosition(tr("place %1 of %2")
                     .arg(Q(GroupDigits(patterns.position()->place + 1)),
                          Q(GroupDigits(std::ssize(patterns.pattern()->places)))),
                 patterns.CanStep(-1), patterns.CanStep(+1));
  } else if (const std::optional<int> index = workspace_.review.rewrite_index()) {
    ShowPosition(tr("rewrite %1 of %2").arg(Q(GroupDigits(*index + 1)), Q(GroupDigits(count))),
                 count > 1, *index + 1 < count);
  } else {
    ShowPosition(count > 0 ? Q(Count(count, "rewrite")) : QString(), false, true);
  }
}

Tone ToneOf(const Verdict& verdict) {
  if (verdict.outcome == Verdict::Outcome::kDifferent) return Tone::kBad;
  if (verdict.outcome == Verdict::Outcome::kNotChecked) return Tone::kMuted;
  return verdict.is_clean() ? Tone::kGood : Tone::kWarning;
}

void Banner::ShowVerdict() {
  const View& view = workspace_.document.view();
  const std::optional<Verdict>& verdict = workspace_.review.verdict();
  if (view.log() != nullptr && !view.stage->faults().empty()) {
    badge_->SetText(Q("! " + Count(std::ssize(view.stage->faults()), "new problem")), Tone::kBad,
                    Q(view.stage->faults().front().message));
  } else if (view.diff == view.stage->diff() && PassesChangedNothing(*view.stage)) {
    badge_->SetText(tr("nothing to rewrite"), Tone::kMuted);
  } else if (!verdict) {
    badge_->SetText(workspace_.review.checking() ? tr("checking…") : tr("not checked: cancelled"),
                    Tone::kMuted);
  } else {
    const Tone tone = ToneOf(*verdict);
    const char* sign = tone == Tone::kGood ? "✓ " : tone == Tone::kBad ? "! " : "";
    badge_->SetText(Q(sign + verdict->summary), tone, Q(verdict->detail));
  }
}

}  // namespace hloscope
