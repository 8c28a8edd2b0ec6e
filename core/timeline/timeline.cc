#include "core/timeline/timeline.h"

#include <system_error>
#include <utility>

#include "core/base/status_macros.h"
#include "core/timeline/xla/two_compilations.h"
#include "core/xla/stablehlo.h"

namespace hloscope {

Timeline::Timeline(std::shared_ptr<const DumpFolder> folder, std::optional<int> module)
    : folder_(std::move(folder)),
      module_index_(
          module.value_or(static_cast<int>(&folder_->Largest() - folder_->modules.data()))) {
  recording_ = std::make_shared<const Recording>(folder_->modules[module_index_]);
}

absl::StatusOr<Timeline> Timeline::Open(const std::vector<std::filesystem::path>& paths,
                                        const Cancellation& cancellation) {
  std::error_code ignored;
  if (paths.size() == 2 && is_directory(paths[0], ignored) && is_directory(paths[1], ignored)) {
    HLOSCOPE_ASSIGN_OR_RETURN(std::vector<StagePtr> stages,
                              PartingAndEnds(paths[0], paths[1], cancellation));
    return Timeline(std::move(stages));
  }
  if (paths.size() == 1 && is_directory(paths.front(), ignored)) {
    HLOSCOPE_ASSIGN_OR_RETURN(DumpFolder folder, ListDumpFolder(paths.front()));
    return Timeline(std::make_shared<const DumpFolder>(std::move(folder)));
  }
  Timeline timeline;
  for (const std::filesystem::path& path : paths) {
    for (ModuleFile& file : ReadAnyModuleFiles(path, cancellation)) {
      HLOSCOPE_ASSIGN_OR_RETURN(timeline.stages_.emplace_back(), OpenStage(std::move(file)));
    }
  }
  return timeline;
}

StagePtr Timeline::InMemory(int index) const {
  return index < recorded_count() ? nullptr : stages_[index - recorded_count()];
}

std::string Timeline::Label(int index) const {
  return index < recorded_count() ? recording_->Label(index) : InMemory(index)->label;
}

std::string Timeline::Attribution(int index) const {
  return index < recorded_count() ? recording_->Attribution(index)
                                  : StageSequence::Attribution(index);
}

absl::StatusOr<StagePtr> Timeline::Load(int index) const {
  return index < recorded_count() ? recording_->Load(index) : InMemory(index);
}

bool Timeline::RepeatsPrevious(int index) const {
  return index < recorded_count() && recording_->RepeatsPrevious(index);
}

std::optional<int> Timeline::ReadableBefore(int index) const {
  while (--index >= 0) {
    if (Load(index).ok()) return index;
  }
  return std::nullopt;
}

absl::StatusOr<Inputs> Timeline::ChooseInputs(const InputRequest& request, const HloModule& module,
                                              size_t most_snapshots) const {
  return hloscope::ChooseInputs(request, module, [&] {
    if (recording_ != nullptr) {
      return ReadSnapshots(
          absl::MakeConstSpan(recording_->module().snapshots).subspan(0, most_snapshots));
    }
    const auto* file = stages_.empty() ? nullptr : stages_.front()->origin_if<Stage::FromFile>();
    return file != nullptr ? file->snapshots : Snapshots();
  });
}

}  // namespace hloscope
