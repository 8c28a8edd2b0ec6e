#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "core/eval/inputs.h"
#include "core/timeline/recording.h"

namespace hloscope {

// The stages that XLA recorded, if there are any, and then those that are in memory. A copy is
// cheap.
class Timeline final : public StageSequence {
 public:
  Timeline() = default;
  explicit Timeline(std::vector<StagePtr> stages) : stages_(std::move(stages)) {}
  // Of one module of the folder: the largest, unless one is given by its index.
  explicit Timeline(std::shared_ptr<const DumpFolder> folder, std::optional<int> module = {});

  // One dump folder, or any number of files. A file of several modules gives a stage for each.
  // Two dump folders give the stages at which they part, if they do, and then their two ends.
  static absl::StatusOr<Timeline> Open(const std::vector<std::filesystem::path>& paths,
                                       const Cancellation& cancellation = {});

  int size() const override { return recorded_count() + static_cast<int>(stages_.size()); }
  std::string Label(int index) const override;
  std::string Attribution(int index) const override;
  absl::StatusOr<StagePtr> Load(int index) const override;
  bool RepeatsPrevious(int index) const override;

  // Both are null unless it is of a dump folder.
  const std::shared_ptr<const DumpFolder>& folder() const { return folder_; }
  const std::shared_ptr<const Recording>& recording() const { return recording_; }
  int module_index() const { return module_index_; }
  int recorded_count() const { return recording_ ? recording_->size() : 0; }
  // Null for a recorded stage, which must be loaded.
  StagePtr InMemory(int index) const;
  // The nearest before `index` that can be loaded.
  std::optional<int> ReadableBefore(int index) const;
  // For runs of `module`, which is of this timeline. A single run needs only one snapshot.
  absl::StatusOr<Inputs> ChooseInputs(const InputRequest& request, const HloModule& module,
                                      size_t most_snapshots = SIZE_MAX) const;

  void Append(StagePtr stage) { stages_.push_back(std::move(stage)); }
  void RemoveLast() { stages_.pop_back(); }

 private:
  std::shared_ptr<const DumpFolder> folder_;
  std::shared_ptr<const Recording> recording_;
  int module_index_ = 0;
  std::vector<StagePtr> stages_;
};

}  // namespace hloscope
