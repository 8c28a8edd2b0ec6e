#include "ui/document/document.h"

#include <utility>

#include <QUndoCommand>
#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/status_macros.h"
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
    document_.Select(document_.timeline_.size() - 1);
  }
  void undo() override {
    document_.timeline_.RemoveLast();
    document_.Show({View::Alone(stage_->parent), parent_index_});
  }

 private:
  Document& document_;
  StagePtr stage_;
  int parent_index_;
};

Document::Document(Activity& activity) : activity_(activity) {
  activity.Watch(opening_, tr("Opening"));
  activity.Watch(loading_, tr("Loading the stage"));
  activity.Watch(previewing_, tr("Making the preview"));
}

absl::StatusOr<Document::Sight> Document::Look(const Timeline& timeline, std::optional<int> before,
                                               int after, const DiffOptions& options) {
  Sight sight{.index = after, .before_index = before};
  HLOSCOPE_ASSIGN_OR_RETURN(sight.view.stage, timeline.Load(after));
  if (before) {
    HLOSCOPE_ASSIGN_OR_RETURN(sight.view.before, timeline.Load(*before));
    sight.view.diff = DiffStages(*sight.view.before, *sight.view.stage, options);
  }
  return sight;
}

absl::StatusOr<Document::Opened> Document::FirstLook(absl::StatusOr<Timeline> timeline,
                                                     bool as_diff) {
  HLOSCOPE_RETURN_IF_ERROR(timeline.status());
  int first = 0;
  while (first + 1 < timeline->size() && !timeline->Load(first).ok()) ++first;
  HLOSCOPE_ASSIGN_OR_RETURN(Sight sight, as_diff && timeline->size() == 2
                                             ? Look(*timeline, 0, 1, {})
                                             : Look(*timeline, {}, first, {}));
  return Opened{*std::move(timeline), std::move(sight)};
}

void Document::Open(const QStringList& paths) {
  std::vector<std::filesystem::path> files;
  for (const QString& path : paths) files.push_back(PathOf(path));
  opening_.Start(
      [files](const Cancellation&) { return FirstLook(Timeline::Open(files), files.size() == 2); },
      [this, paths](absl::StatusOr<Opened> opened) { Adopt(std::move(opened), paths, nullptr); });
}

void Document::Open(const Example& example) {
  opening_.Cancel();
  // A test holds every example to being valid.
  const StagePtr stage = *OpenStage(ReadModule(example.name + ".hlo", example.text));
  Adopt(FirstLook(Timeline({stage}), false), {}, &example);
}

void Document::OpenModule(int index) {
  opening_.Start(
      [folder = timeline_.folder(), index](const Cancellation&) {
        return FirstLook(Timeline(folder, index), false);
      },
      [this](absl::StatusOr<Opened> opened) { Adopt(std::move(opened), paths_, nullptr); });
}

void Document::Adopt(absl::StatusOr<Opened> opened, const QStringList& paths,
                     const Example* example) {
  if (!opened.ok()) return emit activity_.failed(Q(opened.status().message()));
  if (HasUnsavedStages()) {  // They were applied while it was loading.
    return emit activity_.failed(
        tr("Nothing was opened, since this window now has unsaved stages."));
  }
  undo_stack_.clear();
  timeline_ = std::move(opened->timeline);
  paths_ = paths;
  example_ = example;
  emit replaced();
  Show(std::move(opened->sight));
  emit this->opened();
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
    if (stage->origin == Stage::Origin::kMade && !parents.contains(stage.get()) &&
        absl::c_none_of(saved_, is_it)) {
      return true;
    }
    parents.insert(stage->parent.get());
  }
  return false;
}

void Document::NoteSaved(const std::shared_ptr<const HloModule>& module) {
  saved_.push_back(module);
  emit saved();
}

void Document::Show(Sight sight, StagePtr preview) {
  loading_.Cancel();
  previewing_.Cancel();
  const bool current_changes = preview == nullptr && current_ != sight.view.stage;
  if (current_changes) current_ = sight.view.stage;
  current_index_ = sight.index;
  before_index_ = sight.before_index;
  preview_ = std::move(preview);
  sight.view.document = name().toStdString();
  const View old = std::exchange(view_, std::move(sight.view));  // Alive until all have moved on.
  emit viewChanged();
  if (current_changes) emit currentChanged();
}

void Document::ShowOnceLoaded(std::function<absl::StatusOr<Sight>()> look, Then then) {
  loading_.Start([look = std::move(look)](const Cancellation&) { return look(); },
                 [this, then = std::move(then)](absl::StatusOr<Sight> sight) {
                   if (!sight.ok()) return emit activity_.failed(Q(sight.status().message()));
                   Show(*std::move(sight));
                   if (then) then();
                 });
}

void Document::Select(int index, Then then) {
  if (const StagePtr stage = timeline_.InMemory(index)) {
    Show({View::Alone(stage), index});
    if (then) then();
    return;
  }
  ShowOnceLoaded([timeline = timeline_, index] { return Look(timeline, {}, index, {}); },
                 std::move(then));
}

void Document::ShowChange(int index) {
  const StagePtr stage = timeline_.InMemory(index);
  if (stage != nullptr && stage->parent != nullptr) return Show({View::Change(stage), index});
  ShowOnceLoaded(
      [timeline = timeline_, index, options = diff_options_] {
        return Look(timeline, timeline.ReadableBefore(index), index, options);
      },
      {});
}

void Document::Compare(int before, int after, Then then) {
  if (before == after) return Select(after, std::move(then));
  ShowOnceLoaded([timeline = timeline_, before, after,
                  options = diff_options_] { return Look(timeline, before, after, options); },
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

void Document::Preview(MakeStage make) {
  if (current_ == nullptr) return;
  loading_.Cancel();
  previewing_.Start(std::move(make), [this](absl::StatusOr<StagePtr> stage) {
    if (!stage.ok()) return emit activity_.failed(Q(stage.status().message()));
    ShowPreview(*std::move(stage));
  });
}

void Document::ShowPreview(StagePtr stage) {
  Sight sight{View::Change(stage), current_index_};
  Show(std::move(sight), std::move(stage));
}

void Document::Discard() {
  previewing_.Cancel();
  if (view_.diff != nullptr) Show({View::Alone(current_), current_index_});
}

void Document::Apply(StagePtr stage) { undo_stack_.push(new AppendStage(*this, std::move(stage))); }

}  // namespace hloscope
