#include "core/timeline/recording.h"

#include <algorithm>
#include <future>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/base/status_macros.h"

namespace hloscope {
namespace {

bool HaveSameBytes(const DumpStage& a, const DumpStage& b) {
  if (a.bytes != b.bytes) return false;
  const absl::StatusOr<std::string> first = ReadFile(a.path);
  return first.ok() && first == ReadFile(b.path);
}

}  // namespace

Recording::Recording(DumpModule module, uintmax_t cache_bytes)
    : module_(std::move(module)), cache_bytes_(cache_bytes), slots_(module_.stages.size()) {}

std::string Recording::Attribution(int index) const {
  switch (step(index).kind) {
    case DumpStage::Kind::kBeforeOptimizations:
      return "before optimizations";
    case DumpStage::Kind::kPipelineStart:
      return absl::StrCat("before the start of ", step(index).pipeline);
    case DumpStage::Kind::kAfterPass:
      return absl::StrCat("by ", step(index).pass);
    case DumpStage::Kind::kInsidePass:
      return absl::StrCat("by ", step(index).pipeline);
    case DumpStage::Kind::kAfterOptimizations:
      break;
  }
  return "by the end of optimizations";
}

Recording::Slot Recording::SlotAt(int index) const {
  const std::scoped_lock lock(mutex_);
  return slots_[index];
}

absl::StatusOr<StagePtr> Recording::Load(int index) const {
  const Slot slot = SlotAt(index);
  HLOSCOPE_RETURN_IF_ERROR(slot.error);
  if (StagePtr held = slot.stage.lock()) return Keep(index, std::move(held));
  absl::StatusOr<StagePtr> stage = OpenRecordedStage(step(index));
  if (stage.ok()) return Keep(index, *std::move(stage));
  const std::scoped_lock lock(mutex_);
  return slots_[index].error = stage.status();
}

StagePtr Recording::Keep(int index, StagePtr stage) const {
  std::list<Cached> evicted;  // Freeing a module takes a while, so it waits for the unlock.
  const std::scoped_lock lock(mutex_);
  // Of two threads that read one file at once, the first wins.
  if (StagePtr earlier = slots_[index].stage.lock()) stage = std::move(earlier);
  slots_[index].stage = stage;
  std::erase_if(cache_, [&](const Cached& each) { return each.index == index; });
  cache_.push_front({index, stage});

  uintmax_t bytes = 0;
  int count = 0;
  const auto first_over = absl::c_find_if(cache_, [&](const Cached& each) {
    bytes += step(each.index).bytes;
    return ++count > 2 && bytes > cache_bytes_;
  });
  evicted.splice(evicted.end(), cache_, first_over, cache_.end());
  return stage;
}

bool Recording::RepeatsPrevious(int index) const {
  if (index == 0) return false;
  if (const std::optional<bool> known = SlotAt(index).repeats_previous) return *known;
  const bool repeats = HaveSameBytes(step(index - 1), step(index));
  const std::scoped_lock lock(mutex_);
  slots_[index].repeats_previous = repeats;
  return repeats;
}

int Recording::FirstOfRepeats(int index) const {
  while (RepeatsPrevious(index)) --index;
  return index;
}

StepSummary Recording::Summarize(int index) const {
  if (std::optional<StepSummary> known = SlotAt(index).summary) return *std::move(known);
  StepSummary summary = MakeSummary(index);
  const std::scoped_lock lock(mutex_);
  slots_[index].summary = summary;
  return summary;
}

void Recording::SummarizeAll(absl::FunctionRef<void(int)> visit) const {
  ParallelFor(size(), [&](int64_t index) { RepeatsPrevious(static_cast<int>(index)); });
  std::vector<int> starts;  // Of the runs of identical files.
  for (int index = 0; index < size(); ++index) {
    if (!RepeatsPrevious(index)) starts.push_back(index);
  }
  // Whoever reads a stage hands it to whoever compares the next one with it. That keeps it in
  // memory for just so long, and no file is read twice.
  std::vector<std::promise<StagePtr>> read(starts.size());
  std::vector<std::future<StagePtr>> handed;
  for (std::promise<StagePtr>& each : read) handed.push_back(each.get_future());
  starts.push_back(size());
  ParallelFor(std::ssize(read), [&](int64_t run) {
    std::promise<StagePtr> promise = std::move(read[run]);
    const StagePtr stage = Load(starts[run]).value_or(nullptr);
    promise.set_value(stage);
    const StagePtr previous = run > 0 ? handed[run - 1].get() : nullptr;
    for (int index = starts[run]; index < starts[run + 1]; ++index) {
      Summarize(index);
      visit(index);
    }
  });
}

// Of a run of identical files, only the first is parsed.
StepSummary Recording::MakeSummary(int index) const {
  const int original = FirstOfRepeats(index);
  const absl::StatusOr<StagePtr> stage = Load(original);
  if (!stage.ok()) return {.error = original == index ? stage.status() : Load(index).status()};
  StepSummary summary{.instruction_count = (*stage)->module->instruction_count()};
  if (original != index) {
    summary.compared_with = index - 1;
    summary.counts.unchanged = summary.instruction_count;
    summary.changed_nothing = true;
    return summary;
  }
  for (int previous = index - 1; previous >= 0 && !summary.compared_with; --previous) {
    const absl::StatusOr<StagePtr> before = Load(FirstOfRepeats(previous));
    if (!before.ok()) continue;
    const std::shared_ptr<const ModuleDiff> diff = DiffStages(**before, **stage);
    summary.compared_with = previous;
    summary.counts = diff->counts;
    summary.changed_nothing = diff->empty();
  }
  Keep(index, *stage);  // It is the one that the next step needs.
  return summary;
}

}  // namespace hloscope
