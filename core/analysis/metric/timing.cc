#include "core/analysis/metric/timing.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "core/analysis/metric/metric.h"

namespace hloscope {
namespace {

// Finds instructions by their names, or by those of their kernels.
class ProfiledNames {
 public:
  explicit ProfiledNames(const HloModule& module) {
    for (const HloComputation* computation : module.computations()) {
      if (computation->IsFusionBody()) continue;  // Only the fusion has events.
      for (const Op op : computation->instructions()) {
        names_[op->name()] = op;
        names_.try_emplace(absl::StrReplaceAll(op->name(), {{".", "_"}, {"-", "_"}}), op);
      }
    }
  }

  Op Find(const std::string& name) const {
    const auto found = names_.find(name);
    return found != names_.end() ? found->second : nullptr;
  }

  double MatchedShare(const Profile::Program& program) const {
    double seconds = 0;
    for (const Profile::Op& op : program.ops)
      seconds += Find(op.name) != nullptr ? op.self_seconds : 0;
    return program.seconds > 0 ? seconds / program.seconds : 0;
  }

 private:
  absl::flat_hash_map<std::string, Op> names_;
};

// Most instructions of the entry have one event each time that it runs.
int64_t GuessExecutions(const std::vector<Timing::Row>& rows) {
  std::vector<int64_t> counts;
  for (const Timing::Row& row : rows) {
    if (row.instruction->parent()->is_entry()) counts.push_back(row.events);
  }
  std::ranges::sort(counts);
  return counts.empty() ? 1 : counts[(counts.size() - 1) / 2];
}

// A loop's body may run on other threads, and its events then do not lie inside the loop's.
void TakeOutCallees(std::vector<Timing::Row>& rows) {
  absl::flat_hash_map<const HloComputation*, double> seconds;
  for (const Timing::Row& row : rows) seconds[row.instruction->parent()] += row.seconds;
  for (Timing::Row& row : rows) {
    double left = row.seconds;
    for (const HloComputation* callee : row.instruction->callees()) {
      left -= seconds[callee] / static_cast<double>(callee->callers().size());
    }
    row.own_seconds = std::clamp(left, 0.0, row.own_seconds);
  }
}

}  // namespace

Timing Timing::Of(const HloModule& module, const Profile& profile) {
  const ProfiledNames names(module);
  const Profile::Program& program =
      *std::ranges::max_element(profile.programs, {}, [&](const Profile::Program& each) {
        const double share = names.MatchedShare(each);
        return std::pair(each.module == module.name(), share * share * each.seconds);
      });
  Timing timing{.profile = profile.name,
                .module = program.module,
                .is_of_another_name = !program.module.empty() && program.module != module.name(),
                .seconds = program.seconds};
  for (const Profile::Program& other : profile.programs) {
    if (&other != &program) timing.other_seconds += other.seconds;
  }
  absl::flat_hash_map<Op, size_t> row_numbers;
  for (const Profile::Op& op : program.ops) {
    const Op instruction = names.Find(op.name);
    if (instruction == nullptr) {
      timing.unmatched_seconds += op.self_seconds;
      continue;
    }
    const auto [number, is_new] = row_numbers.try_emplace(instruction, timing.rows.size());
    Row& row = is_new ? timing.rows.emplace_back(Row{instruction}) : timing.rows[number->second];
    row.events += op.events;
    row.seconds += op.seconds;
    row.own_seconds += op.self_seconds;
  }
  TakeOutCallees(timing.rows);
  timing.executions = program.executions > 0 ? program.executions : GuessExecutions(timing.rows);
  for (Row& row : timing.rows) row.own_seconds /= static_cast<double>(timing.executions);
  std::ranges::stable_sort(timing.rows, std::greater(), &Row::own_seconds);
  return timing;
}

std::string Timing::Describe() const {
  std::string text = unmatched_seconds == 0 ? "all of its time found an instruction"
                                            : absl::StrCat(HumanShare(unmatched_share()),
                                                           " of its time found no instruction");
  if (is_of_another_name) {
    absl::StrAppend(&text, ", and it is of another module, ", module);
  } else if (is_doubtful()) {
    absl::StrAppend(&text, ", so it may be of another module or stage");
  }
  if (other_seconds > 0) {
    absl::StrAppend(&text, "; other modules, with ",
                    HumanShare(other_seconds / (seconds + other_seconds)),
                    " of the profile, are left out");
  }
  return text;
}

Cost RatesOf(const Timing::Row& row, const CostAnalysis& costs) {
  if (row.seconds <= 0 || CostsWhatItCalls(*row.instruction)) return {};
  const Cost& once = costs.Of(*row.instruction);
  // Events count trips and branches as they were, but a GPU may have several for one instruction.
  const double by_events = static_cast<double>(row.events) / row.seconds;
  const Cost& whole = costs.Of(*row.instruction->parent()->parent()->entry());
  const double runs = costs.RunsOf(*row.instruction->parent());
  const bool knows_runs = !whole.has_unknown_trips && runs > 0 && row.own_seconds > 0;
  const double per_second = knows_runs ? std::min(by_events, runs / row.own_seconds) : by_events;
  return {once.flops * per_second, once.bytes * per_second};
}

}  // namespace hloscope
