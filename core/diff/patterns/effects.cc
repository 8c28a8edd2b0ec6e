#include "core/diff/patterns/effects.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/analysis/shared.h"

namespace hloscope {
namespace {

constexpr int32_t kNoPlace = -1;

// Which place is to blame for what an instruction costs more or less.
class Blame {
 public:
  Blame(const ModuleDiff& diff, const std::vector<Place>& places)
      : diff_(diff),
        of_entry_(diff.instructions.size(), kNoPlace),
        within_(diff.computations.size(), kNoPlace),
        of_runs_(diff.computations.size(), kNoPlace) {
    for (int32_t i = 0; i < std::ssize(places); ++i) {
      for (const int32_t index : places[i].entries) of_entry_[index] = i;
      for (const int32_t index : places[i].rewired) of_entry_[index] = i;
    }
    // Callees come first, and pass what happened in them up to their callers.
    for (size_t i = 0; i < diff.computations.size(); ++i) {
      for (const int32_t index : diff.computations[i].instructions) {
        int32_t& place = of_entry_[index];
        if (const Op op = diff.instructions[index].after; op != nullptr && place == kNoPlace) {
          place = Around(op);
        }
        if (within_[i] == kNoPlace) within_[i] = place;
      }
    }
    for (size_t i = diff.computations.size(); i-- > 0;) {
      const HloComputation* computation = diff.computations[i].after;
      if (computation == nullptr) continue;
      for (const Op caller : computation->callers()) {
        if (caller->opcode() != Opcode::kWhile) of_runs_[i] = OfRuns(caller->parent());
        if (of_runs_[i] == kNoPlace) of_runs_[i] = of_entry_[diff.IndexOf(caller)];
        if (of_runs_[i] == kNoPlace) of_runs_[i] = OfRuns(caller->parent());
        if (of_runs_[i] != kNoPlace) break;
      }
    }
  }

  int32_t OfEntry(size_t index) const { return of_entry_[index]; }
  // For how often it runs.
  int32_t OfRuns(const HloComputation* computation) const {
    return of_runs_[diff_.IndexOf(computation)];
  }

 private:
  // Of an unchanged instruction: a place in what it calls, or else one that gives it an operand. A
  // loop's condition and its first value come before its body, as the likelier to move its end.
  int32_t Around(Op op) const {
    if (op->callees().empty()) return kNoPlace;
    int32_t place = within_[diff_.IndexOf(op->callee())];
    if (op->opcode() == Opcode::kWhile && op->operand_count() == 1) {
      for (const Op element : op->operand(0)->operands()) {
        if (place == kNoPlace && element->shape().is_scalar())
          place = of_entry_[diff_.IndexOf(element)];
      }
    }
    for (const HloComputation* callee : op->callees()) {
      if (place == kNoPlace) place = within_[diff_.IndexOf(callee)];
    }
    return place;
  }

  const ModuleDiff& diff_;
  std::vector<int32_t> of_entry_;
  std::vector<int32_t> within_;  // Both by computation.
  std::vector<int32_t> of_runs_;
};

}  // namespace

Amounts& Amounts::operator+=(const Amounts& other) {
  flops += other.flops;
  bytes += other.bytes;
  loop_state += other.loop_state;
  for (const FurtherAmount& further : kFurtherAmounts) this->*further.of += other.*further.of;
  return *this;
}

CostedSide::CostedSide(const ModuleDiff& diff, Side side, const DiffReports& both, Further wanted)
    : module_(diff.module(side)),
      costs_(SharedCosts(side == Side::kBefore ? diff.before : diff.after)) {
  if (wanted == Further::kNone) return;
  Reports reports = side == Side::kBefore ? both.before : both.after;
  if (both.before.buffers == nullptr || both.after.buffers == nullptr) reports.buffers = nullptr;
  if (both.before.profile == nullptr || both.after.profile == nullptr) reports.profile = nullptr;
  for (const FurtherAmount& further : kFurtherAmounts) {
    if (further.kind == MetricKind::kMemory && reports.buffers == nullptr &&
        wanted != Further::kAll)
      continue;
    absl::StatusOr<Metric> metric = Measure(further.kind, module_, *costs_, reports);
    if (metric.ok()) metrics_.emplace_back(further.of, *std::move(metric));
  }
}

Amounts CostedSide::Of(Op op) const {
  if (op == nullptr) return {};
  const Cost cost = OwnTotalCost(*op, *costs_);
  const int64_t state = op->opcode() == Opcode::kWhile ? op->shape().ByteSize() : 0;
  Amounts amounts = {cost.flops, cost.bytes, static_cast<double>(state)};
  for (const auto& [of, metric] : metrics_) amounts.*of = metric.Of(*op);
  return amounts;
}

Totals CostedSide::TotalsWith(double loop_state) const {
  const Cost& whole = costs_->Of(*module_.entry());
  Amounts amounts = {whole.flops, whole.bytes, loop_state};
  for (const auto& [of, metric] : metrics_) amounts.*of = metric.total();
  return {module_.instruction_count(), amounts, whole.has_unknown_trips,
          std::ssize(costs_->uncounted())};
}

std::vector<double> AddEffects(const ModuleDiff& diff, const CostedSide& before,
                               const CostedSide& after, DiffPatterns& patterns) {
  const Blame blame(diff, patterns.places);
  patterns.effects.assign(patterns.places.size(), {});
  std::vector<double> touched(patterns.places.size());
  double old_state = 0;
  double new_state = 0;
  for (size_t i = 0; i < diff.instructions.size(); ++i) {
    const InstructionDiff& entry = diff.instructions[i];
    const Amounts was = before.Of(entry.before);
    const Amounts is = after.Of(entry.after);
    old_state += was.loop_state;
    new_state += is.loop_state;
    const bool is_unchanged = entry.state == DiffState::kUnchanged;
    const bool runs_otherwise = is_unchanged && before.RunsOf(entry.before->parent()) !=
                                                    after.RunsOf(entry.after->parent());
    const int32_t place = runs_otherwise ? blame.OfRuns(entry.after->parent()) : blame.OfEntry(i);
    if (place == kNoPlace) continue;
    Amounts change = {is.flops - was.flops, is.bytes - was.bytes, is.loop_state - was.loop_state};
    for (const FurtherAmount& each : kFurtherAmounts) change.*each.of = is.*each.of - was.*each.of;
    patterns.effects[place] += change;
    const bool is_edge = entry.changes.size() == 1 && entry.changes[0].field == "operands";
    if (!is_unchanged && !is_edge) touched[place] += std::max(was.flops, is.flops);
  }
  patterns.before = before.TotalsWith(old_state);
  patterns.after = after.TotalsWith(new_state);
  return touched;
}

}  // namespace hloscope
