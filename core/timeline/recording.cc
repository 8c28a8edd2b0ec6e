#include "core/timeline/recording.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/base/status_macros.h"
#include "core/diff/structural/fingerprints.h"

namespace hloscope {
namespace {

bool HaveSameBytes(const DumpStage& a, const DumpStage& b) {
  if (a.bytes != b.bytes) return false;
  const absl::StatusOr<std::string> first = ReadFile(a.path);
  return first.ok() && first == ReadFile(b.path);
}

// Deals out numbers to threads that each do best with the one after their last.
class Dealer {
 public:
  explicit Dealer(size_t count) : is_dealt_(count) {}

  // `wanted` if it is free, and else the middle of the longest free stretch.
  std::optional<size_t> Take(size_t wanted) {
    const std::scoped_lock lock(mutex_);
    if (wanted >= is_dealt_.size() || is_dealt_[wanted]) {
      size_t longest = 0;
      for (size_t i = 0, length = 0; i < is_dealt_.size(); ++i) {
        length = is_dealt_[i] ? 0 : length + 1;
        if (length <= longest) continue;
        longest = length;
        wanted = i - (length - 1) / 2;
      }
      if (longest == 0) return std::nullopt;
    }
    is_dealt_[wanted] = true;
    return wanted;
  }

 private:
  std::mutex mutex_;
  std::vector<bool> is_dealt_;
};

StepSummary SummaryOf(const ModuleDiff& diff, int compared_with) {
  return {.instruction_count = diff.after->instruction_count(),
          .compared_with = compared_with,
          .counts = diff.counts,
          .changed_nothing = diff.empty()};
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
  Dealer dealer(starts.size());
  starts.push_back(size());
  // A thread goes on from stage to stage for as long as it can, so that it reads and hashes each
  // once, and frees what it has allocated itself.
  ParallelFor(AvailableThreads(), [&](int64_t) {
    std::optional<HashedModule> before, after;
    StagePtr held;  // Or the other threads would push it out of the cache.
    const auto go_to = [&](size_t run) {
      before = std::exchange(after, std::nullopt);
      held = Load(starts[run]).value_or(nullptr);
      if (held != nullptr) after.emplace(held->module);
    };
    size_t next = 0;
    while (const std::optional<size_t> run = dealer.Take(next)) {
      if (*run != next) go_to(*run - 1);
      go_to(*run);
      next = *run + 1;
      if (before && after) {
        const StepSummary summary = SummaryOf(DiffByStructure(*before, *after), starts[*run] - 1);
        const std::scoped_lock lock(mutex_);
        slots_[starts[*run]].summary = summary;
      }
      for (int index = starts[*run]; index < starts[next]; ++index) {
        Summarize(index);
        visit(index);
      }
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
    if (before.ok()) summary = SummaryOf(*DiffStages(**before, **stage), previous);
  }
  Keep(index, *stage);  // It is the one that the next step needs.
  return summary;
}

}  // namespace hloscope
