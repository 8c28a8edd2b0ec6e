#include "core/diff/patterns/knock_ons.h"

#include <algorithm>
#include <numeric>

namespace hloscope {

std::vector<int32_t> FindCauses(const ModuleDiff& diff, const std::vector<Place>& places,
                                const std::vector<PlaceRule>& rules) {
  const auto count = static_cast<int32_t>(places.size());
  std::vector<int32_t> place_of(diff.instructions.size(), -1);
  for (int32_t i = 0; i < count; ++i) {
    for (const int32_t index : places[i].entries) place_of[index] = i;
  }
  const auto reshaping_place = [&](Op op) {
    const InstructionDiff& entry = diff.Of(op);
    const bool is_reshaped = entry.before == nullptr || entry.after == nullptr ||
                             std::ranges::count(entry.changes, "shape", &FieldChange::field) > 0;
    return is_reshaped ? place_of[diff.IndexOf(op)] : -1;
  };

  // By place: those that may follow from it.
  std::vector<std::vector<int32_t>> followers(count);
  for (int32_t i = 0; i < count; ++i) {
    if (!rules[i].may_be_knock_on) continue;
    const auto follow = [&](int32_t cause) {
      if (cause >= 0 && cause != i) followers[cause].push_back(i);
    };
    const HloComputation* home = diff.computations[places[i].computation].after;
    if (home != nullptr && home->callers().size() == 1) {
      const int32_t around = reshaping_place(home->callers()[0]);
      follow(around);
      if (around >= 0) continue;
    }
    for (const int32_t index : places[i].entries) {
      const Op op = diff.instructions[index].latest();
      for (const Op operand : op->operands()) follow(reshaping_place(operand));
      if (reshaping_place(op) < 0) continue;
      for (const HloInstruction::Use& use : op->uses()) follow(place_of[diff.IndexOf(use.user)]);
    }
  }

  std::vector<int32_t> causes(count);
  std::iota(causes.begin(), causes.end(), 0);
  std::vector<int32_t> settled;
  for (int32_t i = 0; i < count; ++i) {
    if (!rules[i].may_be_knock_on) settled.push_back(i);
  }
  for (size_t next = 0; next < settled.size(); ++next) {
    for (const int32_t follower : followers[settled[next]]) {
      if (causes[follower] != follower) continue;
      causes[follower] = causes[settled[next]];
      settled.push_back(follower);
    }
  }
  return causes;
}

}  // namespace hloscope
