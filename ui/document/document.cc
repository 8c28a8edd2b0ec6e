#include "ui/document/document.h"

#include <system_error>
#include <utility>

#include <QUndoCommand>
#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/status_macros.h"
#include "core/ir/while_shape/least_invasive.h"
#include "core/timeline/external_command.h"
#include "core/timeline/xla/xla_passes.h"
#include "core/xla/stablehlo.h"
#include "ui/text.h"

namespace hloscope {

class Document::AppendStage final : public QUndoCommand {
 public:
  AppendStage(Document& document, StagePtr stage)
      : QUndoCommand(Q(stage->label).replace(u'&', Q("&&"))),
        document_(document),
        stage_(std::move(stage)),
        parent_index_(document.current_index_) {}

  void redo() override {
    document_.timeline_.Append(stage_);
    document_.Show({View::Alone(stage_), document_.timeline_.size() - 1}, {}, Change::kTimeline);
  }
  void undo() override {
    document_.timeline_.RemoveLast();
    document_.Show({View::Alone(stage_->parent()), parent_index_}, {}, Change::kTimeline);
  }

 private:
  Document& document_;
  StagePtr stage_;
  int parent_index_;
};

Document::Document(Notifier& notifier, Activity& activity)
    : notifier_(notifier), activity_(activity) {
  activity.Watch(opening_, tr("Opening"));
  activity.Watch(loading_, tr("Loading the stage"));
  activity.Watch(proposing_, tr("Making the preview"));
}

absl::StatusOr<Document::LoadedView> Document::LoadView(const Timeline& timeline,
                                                        std::optional<int> before, int after,
                                                        const DiffOptions& options) {
  LoadedView loaded{.index = after, .before_index = before};
  HLOSCOPE_ASSIGN_OR_RETURN(loaded.view.stage, timeline.Load(after));
  if (before) {
    HLOSCOPE_ASSIGN_OR_RETURN(loaded.view.before, timeline.Load(*before));
    loaded.view.diff = DiffStages(*loaded.view.before, *loaded.view.stage, options);
  }
  return loaded;
}

absl::StatusOr<Document::Opened> Document::LoadFirstView(absl::StatusOr<Timeline> timeline,
                                                         bool as_diff) {
  HLOSCOPE_RETURN_IF_ERROR(timeline.status());
  const int last = timeline->size() - 1;
  int first = 0;
  while (first < last && !timeline->Load(first).ok()) ++first;
  HLOSCOPE_ASSIGN_OR_RETURN(LoadedView loaded, as_diff ? LoadView(*timeline, last - 1, last, {})
                                                       : LoadView(*timeline, {}, first, {}));
  return Opened{*std::move(timeline), std::move(loaded)};
}

void Document::Open(const QStringList& paths, Then then) {
  std::vector<std::filesystem::path> files;
  for (const QString& path : paths) files.push_back(ToFilePath(path));
  opening_.Start(
      [files](const Cancellation& cancellation) {
        std::error_code ignored;
        const absl::StatusOr<Timeline> timeline = Timeline::Open(files, cancellation);
        const bool is_pair = timeline.ok() && files.size() == 2 &&
                             (timeline->size() == 2 || is_directory(files[0], ignored));
        return LoadFirstView(timeline, is_pair);
      },
      [this, paths, then = std::move(then)](absl::StatusOr<Opened> opened) {
        if (Adopt(std::move(opened), paths, nullptr) && then) then();
      });
}

void Document::Open(const Example& example) {
  opening_.Cancel();
  // A test holds every example to being valid.
  Timeline timeline;
  for (ModuleFile& file : ReadModules(example.name + ".hlo", example.text)) {
    timeline.Append(*OpenStage(std::move(file)));
  }
  Adopt(LoadFirstView(std::move(timeline), false), {}, &example);
}

void Document::OpenText(const QString& name, const QString& text) {
  opening_.Start(
      [name = name.toStdString(),
       text = text.toStdString()](const Cancellation& cancellation) -> absl::StatusOr<Opened> {
        std::vector<StagePtr> stages;
        for (ModuleFile& file : ReadAnyModules(name, text, cancellation)) {
          HLOSCOPE_ASSIGN_OR_RETURN(stages.emplace_back(), OpenStage(std::move(file)));
        }
        return LoadFirstView(Timeline(std::move(stages)), false);
      },
      [this](absl::StatusOr<Opened> opened) { Adopt(std::move(opened), {}, nullptr); });
}

void Document::OpenModule(int index, Then then) {
  opening_.Start([folder = timeline_.folder(), index](
                     const Cancellation&) { return LoadFirstView(Timeline(folder, index), false); },
                 [this, then = std::move(then)](absl::StatusOr<Opened> opened) {
                   if (Adopt(std::move(opened), paths_, nullptr) && then) then();
                 });
}

bool Document::Adopt(absl::StatusOr<Opened> opened, const QStringList& paths,
                     const Example* example) {
  if (!opened.ok() || HasUnsavedStages()) {  // Those were applied while it was loading.
    emit activity_.failed(opened.ok()
                              ? tr("Nothing was opened, since this window now has unsaved stages.")
                              : Q(opened.status().message()));
    return false;
  }
  undo_stack_.clear();
  timeline_ = std::move(opened->timeline);
  paths_ = paths;
  const auto* file = opened->first.view.stage->origin_if<Stage::FromFile>();
  example_ = file != nullptr && file->lesson != nullptr ? file->lesson.get() : example;
  Show(std::move(opened->first), {}, Change::kOpened | Change::kTimeline);
  return true;
}

QString Document::name() const {
  if (timeline_.recording() != nullptr) return Q(timeline_.recording()->module().Label());
  return timeline_.size() > 0 ? Q(timeline_.Label(0)) : QString();
}

// A stage that another was made from is only a step on the way to that one.
bool Document::HasUnsavedStages() const {
  absl::flat_hash_set<const Stage*> parents;
  for (int index = timeline_.size() - 1; index >= timeline_.recorded_count(); --index) {
    const StagePtr stage = timeline_.InMemory(index);
    const auto is_it = [&](const auto& saved) { return saved.lock() == stage->module; };
    if (stage->parent() != nullptr && !parents.contains(stage.get()) &&
        absl::c_none_of(saved_, is_it)) {
      return true;
    }
    parents.insert(stage->parent().get());
  }
  return false;
}

void Document::NoteSaved(const std::shared_ptr<const HloModule>& module) {
  saved_.push_back(module);
  notifier_.Notify(Change::kSaved);
}

void Document::Show(LoadedView loaded, Proposal proposal, Changes changes) {
  loading_.Cancel();
  proposing_.Cancel();
  View& view = loaded.view;
  view.document = name().toStdString();
  if (view.stage != view_.stage || view.diff != view_.diff) changes |= Change::kView;
  if (proposal != proposal_ || view.steps != view_.steps) changes |= Change::kProposal;
  if (std::holds_alternative<std::monostate>(proposal) &&
      std::exchange(current_, view.stage) != view.stage) {
    changes |= Change::kCurrent;
  }
  current_index_ = loaded.index;
  before_index_ = loaded.before_index;
  proposal_ = std::move(proposal);
  const View old = std::exchange(view_, std::move(view));  // Alive until all have moved on.
  notifier_.Notify(changes);
}

void Document::ShowOnceLoaded(std::function<absl::StatusOr<LoadedView>()> load, Then then) {
  loading_.Start([load = std::move(load)](const Cancellation&) { return load(); },
                 [this, then = std::move(then)](absl::StatusOr<LoadedView> loaded) {
                   if (!loaded.ok()) return activity_.Fail(loaded.status());
                   Show(*std::move(loaded));
                   if (then) then();
                 });
}

void Document::Select(int index, Then then) {
  if (const StagePtr stage = timeline_.InMemory(index)) {
    Show({View::Alone(stage), index});
    if (then) then();
    return;
  }
  ShowOnceLoaded([timeline = timeline_, index] { return LoadView(timeline, {}, index, {}); },
                 std::move(then));
}

void Document::ShowChange(int index) {
  const StagePtr stage = timeline_.InMemory(index);
  if (stage != nullptr && stage->parent() != nullptr)
    return Show({View::AgainstParent(stage), index});
  ShowOnceLoaded(
      [timeline = timeline_, index, options = diff_options_] {
        return LoadView(timeline, timeline.ReadableBefore(index), index, options);
      },
      {});
}

void Document::Compare(int before, int after, Then then) {
  if (before == after) return Select(after, std::move(then));
  ShowOnceLoaded([timeline = timeline_, before, after,
                  options = diff_options_] { return LoadView(timeline, before, after, options); },
                 std::move(then));
}

void Document::SetDiffOptions(const DiffOptions& options) {
  diff_options_ = options;
  if (before_index_) Compare(*before_index_, current_index_);
}

void Document::PreviewPasses(std::vector<std::string> passes) {
  Preview([parent = current_, passes = std::move(passes)](const Cancellation& cancellation) {
    return hloscope::PreviewPasses(parent, passes, {.cancellation = cancellation});
  });
}

void Document::PreviewCommand(const QString& command) {
  Preview([parent = current_, command = command.toStdString()](const Cancellation& cancellation) {
    return hloscope::PreviewCommand(parent, command, cancellation);
  });
}

void Document::Preview(MakeStage make, StagePtr beside) {
  if (current_ == nullptr) return;
  loading_.Cancel();
  proposing_.Start(
      [make = std::move(make),
       beside = std::move(beside)](const Cancellation& cancellation) -> absl::StatusOr<View> {
        HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr stage, make(cancellation));
        return beside ? View{stage, beside, DiffStages(*beside, *stage)}
                      : View::AgainstParent(stage);
      },
      [this](const absl::StatusOr<View>& view) {
        if (!view.ok()) return activity_.Fail(view.status());
        Show({*view, current_index_}, view->stage);
      });
}

void Document::PlanShapeChange(const WhileShapeRequest& request,
                               const ShapeTransformer* transformer) {
  ProposeShapeChange([stage = current_, request, transformer](
                         const Cancellation& cancellation) -> absl::StatusOr<ShapeChange> {
    HLOSCOPE_ASSIGN_OR_RETURN(ChosenPlan chosen, PlanWithAnyTransformer(*stage->module, request,
                                                                        transformer, cancellation));
    return ShapeChange{stage, chosen.transformer, std::move(chosen.plan), transformer == nullptr};
  });
}

void Document::PlanResize(const ResizeRequest& request) {
  ProposeShapeChange(
      [stage = current_, request](const Cancellation& cancellation) -> absl::StatusOr<ShapeChange> {
        HLOSCOPE_ASSIGN_OR_RETURN(WhileShapePlan plan,
                                  hloscope::PlanResize(*stage->module, request, cancellation));
        return ShapeChange{stage, &FollowTransformer(), std::move(plan), false, request};
      });
}

void Document::ProposeShapeChange(
    std::function<absl::StatusOr<ShapeChange>(const Cancellation&)> plan) {
  loading_.Cancel();
  proposing_.Start(
      [plan = std::move(plan)](const Cancellation& cancellation) -> absl::StatusOr<ShapeChangePtr> {
        HLOSCOPE_ASSIGN_OR_RETURN(ShapeChange change, plan(cancellation));
        change.groups = GroupSteps(change.plan, change.module());
        if (!change.plan.blocked() && !change.plan.steps.empty()) {
          HLOSCOPE_ASSIGN_OR_RETURN(change.result, PreviewWhileShape(change.stage, change.plan));
          change.effect = EffectOf(change.plan, change.module(), *change.result->module);
        }
        return std::make_shared<const ShapeChange>(std::move(change));
      },
      [this](const absl::StatusOr<ShapeChangePtr>& change) {
        if (change.ok()) return Show({View::StepsOf(*change), current_index_}, *change);
        Discard();  // An earlier plan would pass for the answer to this request.
        activity_.Fail(change.status());
      });
}

void Document::ShowSteps(bool steps) {
  const ShapeChangePtr change = shape_change();
  if (change == nullptr || change->result == nullptr || steps == (view_.steps != nullptr)) return;
  Show({steps ? View::StepsOf(change) : View::AgainstParent(change->result), current_index_},
       change);
}

ShapeChangePtr Document::shape_change() const {
  const auto* change = std::get_if<ShapeChangePtr>(&proposal_);
  return change != nullptr ? *change : nullptr;
}

StagePtr Document::ProposedStage() const {
  if (const ShapeChangePtr change = shape_change()) return change->result;
  const auto* stage = std::get_if<StagePtr>(&proposal_);
  return stage != nullptr ? *stage : nullptr;
}

StagePtr Document::preview() const { return view_.steps == nullptr ? ProposedStage() : nullptr; }

bool Document::CanApply() const {
  const StagePtr stage = ProposedStage();
  return stage != nullptr && !PassesChangedNothing(*stage);
}

void Document::Apply() {
  if (!CanApply()) return;
  const StagePtr stage = ProposedStage();
  if (stage->origin_if<Stage::FromXla>() != nullptr && stage->parent() != current_) {
    undo_stack_.push(new AppendStage(*this, stage->parent()));  // XLA's import.
  }
  undo_stack_.push(new AppendStage(*this, stage));
}

void Document::Discard() { Show({View::Alone(current_), current_index_}); }

}  // namespace hloscope
