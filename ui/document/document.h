#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <QObject>
#include <QStringList>
#include <QUndoStack>

#include "core/passes/examples.h"
#include "core/timeline/timeline.h"
#include "ui/document/activity.h"
#include "ui/document/notifier.h"
#include "ui/document/proposal.h"
#include "ui/document/view.h"

namespace hloscope {

// A timeline of stages, the one that is current, at most one proposal to change that, and
// the view of them that is shown.
class Document final : public QObject {
 public:
  using MakeStage = std::function<absl::StatusOr<StagePtr>(const Cancellation&)>;

  // What to do once a view that had to be loaded is shown.
  using Then = std::function<void()>;

  Document(Notifier& notifier, Activity& activity);

  // A dump folder, or files; two of either open as a diff. If one cannot be read, what is open
  // stays open.
  void Open(const QStringList& paths, Then then = {});
  void Open(const Example& example);
  // Whatever HLO there is in text that is in no file.
  void OpenText(const QString& name, const QString& text);
  // Another module of the same dump folder.
  void OpenModule(int index, Then then = {});

  QString name() const;
  const QStringList& paths() const { return paths_; }
  // The lesson of the example or the file that is open, or null.
  const Example* example() const { return example_; }
  const Timeline& timeline() const { return timeline_; }
  int current_index() const { return current_index_; }
  // What passes are tried on. Null until something is open.
  const StagePtr& current() const { return current_; }
  const Proposal& proposal() const { return proposal_; }
  // Null unless that is what is proposed.
  ShapeChangePtr shape_change() const;
  // The result of the proposal, while that is what is shown; else null.
  StagePtr preview() const;
  const View& view() const { return view_; }
  // The stage of the timeline that is the earlier side of the view, if one is.
  std::optional<int> before_index() const { return before_index_; }
  QUndoStack& undo_stack() { return undo_stack_; }

  bool HasUnsavedStages() const;
  void NoteSaved(const std::shared_ptr<const HloModule>& module);

  // Each discards the proposal. ShowChange compares a stage with the one that it came from.
  void Select(int index, Then then = {});
  void ShowChange(int index);
  void Compare(int before, int after, Then then = {});
  // For comparing stages of the timeline. A preview shows every change that was made.
  const DiffOptions& diff_options() const { return diff_options_; }
  void SetDiffOptions(const DiffOptions& options);

  // Each works on the current stage in the background, and then replaces the proposal.
  // A preview is shown beside its parent, unless `beside` is given.
  void Preview(MakeStage make, StagePtr beside = nullptr);
  void PreviewPasses(std::vector<std::string> passes);
  void PreviewCommand(const QString& command);
  // Without a transformer, in the least invasive way that gets through.
  void PlanShapeChange(const WhileShapeRequest& request, const ShapeTransformer* transformer);
  void PlanResize(const ResizeRequest& request);
  // Shows a change of shape as its steps, or as a diff if it has a result.
  void ShowSteps(bool steps);

  bool CanApply() const;
  // Appends the result of the proposal and makes it current, undoably.
  void Apply();
  // Goes back to the current stage alone, with nothing proposed.
  void Discard();

 private:
  class AppendStage;

  // A view, and where its sides are in the timeline.
  struct LoadedView {
    View view;
    int index = 0;
    std::optional<int> before_index;
  };
  struct Opened {
    Timeline timeline;
    LoadedView first;
  };

  static absl::StatusOr<LoadedView> LoadView(const Timeline& timeline, std::optional<int> before,
                                             int after, const DiffOptions& options);
  static absl::StatusOr<Opened> LoadFirstView(absl::StatusOr<Timeline> timeline, bool as_diff);
  bool Adopt(absl::StatusOr<Opened> opened, const QStringList& paths, const Example* example);
  void ShowOnceLoaded(std::function<absl::StatusOr<LoadedView>()> load, Then then);
  // The one place where the view and the proposal change. `changes` are those made already.
  void Show(LoadedView loaded, Proposal proposal = {}, Changes changes = {});
  // Completes the change that `plan` gives, and proposes it.
  void ProposeShapeChange(std::function<absl::StatusOr<ShapeChange>(const Cancellation&)> plan);
  StagePtr ProposedStage() const;

  Notifier& notifier_;
  Activity& activity_;
  QStringList paths_;
  const Example* example_ = nullptr;
  Timeline timeline_;
  int current_index_ = 0;
  std::optional<int> before_index_;
  StagePtr current_;
  Proposal proposal_;
  View view_;
  DiffOptions diff_options_;
  std::vector<std::weak_ptr<const HloModule>> saved_;
  QUndoStack undo_stack_;
  JobSlot opening_;
  JobSlot loading_;
  JobSlot proposing_;
};

}  // namespace hloscope
