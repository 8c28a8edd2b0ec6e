#include "core/diff/patterns.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/base/parallel.h"
#include "core/diff/patterns/effects.h"
#include "core/diff/patterns/halves.h"
#include "core/diff/patterns/knock_ons.h"
#include "core/diff/patterns/origin.h"
#include "core/diff/patterns/rule.h"

namespace hloscope {
namespace {

// When rules are loosened to their roughest, so many of the weightiest are spared.
constexpr size_t kSparedCount = 10;

// A pattern in the making.
struct Draft {
  const PlaceRule* rule = nullptr;             // Of its first place.
  PlaceRule::Level level = PlaceRule::kExact;  // At which all its places have that rule.
  std::vector<int32_t> places;
  double weight = 0;
};

// How much a place matters: its share of each total, and of the change itself.
std::vector<double> WeightsOf(const ModuleDiff& diff, const DiffPatterns& all,
                              const std::vector<double>& touched_flops) {
  const auto share = [&](double amount, double Amounts::* of) {
    return std::abs(amount) / std::max({all.before.amounts.*of, all.after.amounts.*of, 1.0});
  };
  const auto changes = static_cast<double>(std::ssize(diff.instructions) - diff.counts.unchanged);
  std::vector<double> weights;
  for (size_t i = 0; i < all.places.size(); ++i) {
    double weight = share(touched_flops[i], &Amounts::flops) / 4;
    for (const auto of : {&Amounts::flops, &Amounts::bytes, &Amounts::loop_state}) {
      weight += share(all.effects[i].*of, of);
    }
    const size_t size = all.places[i].entries.size() + all.places[i].rewired.size();
    weights.push_back(weight + static_cast<double>(size) / changes / 4);
  }
  return weights;
}

// Joins those that have the same rule at `level`, but for the first `spared`, and sorts them.
void Join(std::vector<Draft>& drafts, PlaceRule::Level level, size_t spared = 0) {
  std::vector<Draft> joined;
  absl::flat_hash_map<absl::string_view, size_t> positions;
  for (Draft& draft : drafts) {
    const size_t position =
        joined.size() < spared
            ? joined.size()
            : positions.try_emplace(draft.rule->text[level], joined.size()).first->second;
    if (position == joined.size()) {
      joined.push_back(std::move(draft));
      continue;
    }
    Draft& first = joined[position];
    first.level = level;
    first.weight += draft.weight;
    first.places.insert(first.places.end(), draft.places.begin(), draft.places.end());
  }
  std::ranges::stable_sort(joined, std::greater(), [](const Draft& draft) {
    return std::pair(draft.rule->has_loss, draft.weight);
  });
  drafts = std::move(joined);
}

// In the order of the places, so that the sums are the same however they were come by.
void SumUpEffects(DiffPatterns& all) {
  for (Pattern& pattern : all.patterns) {
    std::vector<int32_t> places = pattern.places;
    absl::c_copy(pattern.knock_ons, std::back_inserter(places));
    absl::c_sort(places);
    pattern.effect = {};
    for (const int32_t place : places) pattern.effect += all.effects[place];
  }
}

}  // namespace

DiffPatterns FindPatterns(const ModuleDiff& diff, const DiffReports& reports, Further further) {
  DiffPatterns all;
  std::vector<PlaceRule> rules;
  std::optional<CostedSide> before;
  std::optional<CostedSide> after;
  const std::function<void()> jobs[] = {
      [&] {
        all.places = FindPlaces(diff, Slots::kDivide);
        JoinHalves(diff, all.places);
        for (const Place& place : all.places) rules.push_back(RuleOf(diff, place));
      },
      [&] { before.emplace(diff, Side::kBefore, reports, further); },
      [&] { after.emplace(diff, Side::kAfter, reports, further); }};
  ParallelFor(std::ssize(jobs), [&](int64_t i) { jobs[i](); });
  std::vector<double> weights = WeightsOf(diff, all, AddEffects(diff, *before, *after, all));

  const std::vector<int32_t> causes = FindCauses(diff, all.places, rules);
  const auto count = static_cast<int32_t>(causes.size());
  for (int32_t i = 0; i < count; ++i) {
    if (causes[i] != i) weights[causes[i]] += weights[i];
  }
  std::vector<Draft> drafts;
  for (int32_t i = 0; i < count; ++i) {
    if (causes[i] == i) drafts.push_back({.rule = &rules[i], .places = {i}, .weight = weights[i]});
  }
  Join(drafts, PlaceRule::kExact);
  if (drafts.size() > kReadablePatternCount) Join(drafts, PlaceRule::kGeneral);
  if (drafts.size() > kReadablePatternCount) Join(drafts, PlaceRule::kRough, kSparedCount);

  std::vector<size_t> pattern_of(count);
  for (Draft& draft : drafts) {
    for (const int32_t place : draft.places) pattern_of[place] = all.patterns.size();
    std::ranges::sort(draft.places, {}, [&](int32_t i) {
      return std::tuple(all.places[i].entries.size(), -weights[i], i);
    });
    Pattern& pattern = all.patterns.emplace_back(Pattern{.rule = draft.rule->text[draft.level],
                                                         .places = std::move(draft.places),
                                                         .has_loss = draft.rule->has_loss});
    pattern.origin = OriginOf(diff, all, pattern);
  }
  for (int32_t i = 0; i < count; ++i) {
    Pattern& pattern = all.patterns[pattern_of[causes[i]]];
    if (causes[i] != i) pattern.knock_ons.push_back(i);
    pattern.instructions += std::ssize(all.places[i].entries) + std::ssize(all.places[i].rewired);
  }
  SumUpEffects(all);
  return all;
}

DiffPatterns WithAllAmounts(const ModuleDiff& diff, const DiffReports& reports,
                            DiffPatterns patterns) {
  AddEffects(diff, CostedSide(diff, Side::kBefore, reports, Further::kAll),
             CostedSide(diff, Side::kAfter, reports, Further::kAll), patterns);
  SumUpEffects(patterns);
  return patterns;
}

}  // namespace hloscope
