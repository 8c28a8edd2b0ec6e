#include "ui/panels/graph_pane.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ui/panels/shapes/shape_marks.h"
#include "ui/text.h"
#include "ui/widgets/controls.h"

namespace hloscope {
namespace {

constexpr Changes kSubjectChanges =
    Change::kProposal | Change::kStep | Change::kRun | Change::kReview;
constexpr Changes kMarkChanges = Change::kDimension | Change::kProposal | Change::kStep |
                                 Change::kReview | Change::kSlot | Change::kSearch |
                                 Change::kMeasurements;

}  // namespace

GraphPane::GraphPane(Workspace& workspace) : workspace_(workspace) {
  canvas_->setObjectName(Q("canvas"));
  NewColumn(this)->addWidget(canvas_);
  setFocusProxy(canvas_);

  workspace.notifier.Listen(this, Change::kMap | Change::kPlace | kSubjectChanges | kMarkChanges,
                            [this](Changes changes) { Refresh(changes); });
  connect(canvas_, &GraphView::selected, this, [this](std::optional<InstructionRef> ref) {
    workspace_.navigator.Select(ref ? view_.Find(*ref) : nullptr);
  });
  connect(canvas_, &GraphView::dimensionPointed, &workspace.dimensions, &DimensionChoice::Point);
  connect(canvas_, &GraphView::dimensionChosen, &workspace.dimensions, &DimensionChoice::Choose);
  connect(canvas_, &GraphView::activated, this,
          [this](InstructionRef ref) { workspace_.navigator.Enter(view_.Find(ref)); });
}

void GraphPane::Refresh(Changes changes) {
  // Behind the map nothing is laid out.
  missed_ |= changes;
  if (workspace_.map.is_shown()) return;
  changes = std::exchange(missed_, {});
  canvas_->SetHeld(workspace_.patterns.is_opening());
  if (changes & Change::kPicture) {
    ShowPicture();
  } else {
    if (changes & kSubjectChanges) ShowSubject();
    if (changes & kMarkChanges) ShowMarks();
  }
  if (changes & Change::kPlace) FollowSelection();
  if (changes & Change::kReveal && selection_ != nullptr) canvas_->Reveal(view_.RefTo(selection_));
  if (const ShapeChangePtr& steps = workspace_.document.view().steps;
      steps && changes & Change::kStep) {
    const auto added = AddedByStep(*steps, workspace_.stepper.index(), workspace_.navigator);
    if (added) canvas_->Reveal({*added});
  }
}

void GraphPane::ShowPicture() {
  const Navigator& navigator = workspace_.navigator;
  const View& view = navigator.view();
  const bool same_view = view.stage == view_.stage && view.diff == view_.diff;
  const bool was_place = canvas_->subject().is_place();
  if (!same_view) {
    cameras_.clear();
  } else if (!was_place) {
    cameras_[computation_] = canvas_->camera();
  }
  // From stage to stage, what is in sight stays where it is on the screen.
  std::optional<GraphView::Camera> kept;
  if (!same_view && !was_place && !view_.empty() &&
      (view.diff != nullptr) == (view_.diff != nullptr)) {
    kept = canvas_->camera();
    const HloInstruction* anchor =
        kept->anchor ? Follow(view_.Find(*kept->anchor), view_, view) : nullptr;
    if (anchor != nullptr && view.SamePicture(anchor->parent(), navigator.computation())) {
      kept->anchor = view.RefTo(anchor);
    } else {
      kept.reset();
    }
  }
  view_ = view;
  computation_ = navigator.computation();
  selection_ = previous_selection_ = nullptr;
  if (std::exchange(focus_, std::nullopt)) emit focusChanged();
  ShowSubject();
  ShowMarks();
  if (const auto left = cameras_.find(computation_); left != cameras_.end()) kept = left->second;
  if (kept && !workspace_.patterns.subject()) {
    canvas_->RestoreCamera(*kept);
  } else if (navigator.selection() != nullptr) {
    canvas_->Reveal(view_.RefTo(navigator.selection()));
  }
}

void GraphPane::ShowSubject() {
  if (view_.empty()) return;
  Subject subject = view_.diff ? Subject::Of(view_.diff, view_.diff->Of(computation_))
                               : Subject::Of(view_.stage->module, computation_->id());
  subject.focus = focus_;
  if (const std::optional<Subject>& place = workspace_.patterns.subject()) subject = *place;
  if (const ShapeChangePtr& steps = workspace_.document.view().steps)
    AddPlan(*steps, workspace_.stepper.index(), workspace_.navigator, subject);
  const HloComputation* after = view_.diff ? view_.diff->Of(computation_).after : computation_;
  if (after != nullptr && workspace_.runner.summary() != nullptr) {
    for (const HloInstruction* instruction : after->instructions()) {
      const ValueSummary* summary = workspace_.runner.SummaryOf(instruction);
      if (summary == nullptr || instruction->opcode() == Opcode::kConstant) continue;
      std::string line = summary->ToString();
      if (!line.empty()) subject.values[view_.RefTo(instruction)] = std::move(line);
    }
  }
  canvas_->Show(std::move(subject));
}

void GraphPane::ShowMarks() {
  if (view_.empty()) return;
  Marks marks;
  if (const ShapeChangePtr& steps = workspace_.document.view().steps) {
    marks.steps = StepMarksOf(*steps, workspace_.stepper.index(), workspace_.navigator);
  } else if (view_.diff == nullptr) {
    for (const InstructionId id : workspace_.loops.slot_path()) marks.lit.insert({id});
    LightDimensions(workspace_.dimensions.lit(), marks);
  }
  for (const Diagnostic& problem : view_.stage->problems) {
    if (problem.instruction) marks.problems.insert({*problem.instruction});
  }
  if (const Rewrite* rewrite = workspace_.review.rewrite();
      rewrite && !workspace_.patterns.place()) {
    for (const auto* ids : {&rewrite->removed, &rewrite->added, &rewrite->changed}) {
      for (const InstructionId id : *ids)
        marks.rewrite.insert({{id, Side::kBefore}, {id, Side::kAfter}});
    }
  }
  for (const HloInstruction* hit : workspace_.finder.hits()) marks.hits.insert({hit->id()});
  AddHeat(marks);
  canvas_->SetMarks(std::move(marks));
}

void GraphPane::AddHeat(Marks& marks) const {
  const Measurements* measured = workspace_.measurer.Of(computation_);
  if (!heat_ || measured == nullptr || !measured->Of(*heat_).ok()) return;
  const auto weight = [&](const HloInstruction* instruction) {
    // These two are known inside a fusion too, and in a branch that the totals leave out.
    if (heat_ == MetricKind::kFlops) return measured->facts->costs.Of(*instruction).flops;
    if (heat_ == MetricKind::kBytes) return measured->facts->costs.Of(*instruction).bytes;
    return measured->Of(*heat_)->WithCallees(*instruction);
  };
  double heaviest = 0;
  for (const HloInstruction* each : computation_->instructions())
    heaviest = std::max(heaviest, weight(each));
  for (const HloInstruction* each : computation_->instructions()) {
    // Costs span many orders of magnitude; the root keeps the middling ones in sight.
    if (weight(each) > 0)
      marks.heat[view_.RefTo(each)] = static_cast<float>(std::sqrt(weight(each) / heaviest));
  }
}

void GraphPane::FollowSelection() {
  const HloInstruction* selection = workspace_.navigator.selection();
  if (selection != selection_ && selection_ != nullptr) previous_selection_ = selection_;
  selection_ = selection;
  canvas_->SetSelection(selection ? std::optional(view_.RefTo(selection)) : std::nullopt);
}

void GraphPane::SetHeat(std::optional<MetricKind> heat) {
  heat_ = heat;
  if (const auto& measured = workspace_.measurer.get();
      heat && measured && !measured->Of(*heat).ok()) {
    workspace_.activity.Fail(measured->Of(*heat).status());
  }
  ShowMarks();
}

void GraphPane::SetFocus(std::optional<Focus::Kind> kind) {
  if (kind) workspace_.map.Show(false);
  const bool needs_two = kind == Focus::Kind::kPaths;
  if (kind && (selection_ == nullptr || (needs_two && previous_selection_ == nullptr))) {
    return emit workspace_.activity.failed(needs_two ? tr("Select one instruction, then another.")
                                                     : tr("Select an instruction first."));
  }
  workspace_.patterns.Leave();
  focus_.reset();
  if (kind) focus_ = Focus{*kind, {view_.RefTo(selection_)}};
  if (needs_two) focus_->anchors.push_back(view_.RefTo(previous_selection_));
  ShowSubject();
  if (selection_ != nullptr) canvas_->Reveal(view_.RefTo(selection_));
  emit focusChanged();
}

}  // namespace hloscope
