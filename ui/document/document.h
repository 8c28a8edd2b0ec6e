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
#include "ui/document/view.h"

namespace hloscope {

// A timeline of stages, the one that is current, and perhaps a preview of the next.
class Document final : public QObject {
  Q_OBJECT

 public:
  using MakeStage = std::function<absl::StatusOr<StagePtr>(const Cancellation&)>;

  // What to do once a view that had to be loaded is shown.
  using Then = std::function<void()>;

  explicit Document(Activity& activity);

  // A dump folder, or files; two open as a diff. If one cannot be read, what is open stays open.
  void Open(const QStringList& paths);
  void Open(const Example& example);
  // Another module of the same dump folder.
  void OpenModule(int index);

  QString name() const;
  const QStringList& paths() const { return paths_; }
  const Example* example() const { return example_; }
  const Timeline& timeline() const { return timeline_; }
  int current_index() const { return current_index_; }
  // What passes are tried on. Null until something is open.
  const StagePtr& current() const { return current_; }
  const StagePtr& preview() const { return preview_; }
  const View& view() const { return view_; }
  // The stage of the timeline that is the earlier side of the view, if one is.
  std::optional<int> before_index() const { return before_index_; }
  QUndoStack& undo_stack() { return undo_stack_; }

  bool HasUnsavedStages() const;
  void NoteSaved(const std::shared_ptr<const HloModule>& module);

  // Each discards the preview. ShowChange compares a stage with the one that it came from.
  void Select(int index, Then then = {});
  void ShowChange(int index);
  void Compare(int before, int after, Then then = {});
  // For comparing stages of the timeline. A preview shows every change that was made.
  const DiffOptions& diff_options() const { return diff_options_; }
  void SetDiffOptions(const DiffOptions& options);

  void PreviewPasses(std::vector<std::string> passes);
  // `make` runs in the background, and makes a stage from the current one.
  void Preview(MakeStage make);
  void ShowPreview(StagePtr stage);
  // Goes back to the current stage alone.
  void Discard();
  // Appends a stage and makes it current, undoably.
  void Apply(StagePtr stage);

 signals:
  // Another timeline is in place, and is about to be shown; then it is.
  void replaced();
  void opened();
  void currentChanged();  // Comes after the viewChanged that goes with it.
  void viewChanged();
  void saved();

 private:
  class AppendStage;

  // A view, and where its sides are in the timeline.
  struct Sight {
    View view;
    int index = 0;
    std::optional<int> before_index;
  };
  struct Opened {
    Timeline timeline;
    Sight sight;
  };

  static absl::StatusOr<Sight> Look(const Timeline& timeline, std::optional<int> before, int after,
                                    const DiffOptions& options);
  static absl::StatusOr<Opened> FirstLook(absl::StatusOr<Timeline> timeline, bool as_diff);
  void Adopt(absl::StatusOr<Opened> opened, const QStringList& paths, const Example* example);
  void ShowOnceLoaded(std::function<absl::StatusOr<Sight>()> look, Then then);
  void Show(Sight sight, StagePtr preview = nullptr);

  Activity& activity_;
  QStringList paths_;
  const Example* example_ = nullptr;
  Timeline timeline_;
  int current_index_ = 0;
  std::optional<int> before_index_;
  StagePtr current_;
  StagePtr preview_;
  View view_;
  DiffOptions diff_options_;
  std::vector<std::weak_ptr<const HloModule>> saved_;
  QUndoStack undo_stack_;
  JobSlot opening_;
  JobSlot loading_;
  JobSlot previewing_;
};

}  // namespace hloscope
