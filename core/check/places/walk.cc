#include "core/check/places/walk.h"

#include <algorithm>
#include <map>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/check/places/route.h"
#include "core/eval/compare/report.h"

namespace hloscope::places {
namespace {

// Through how many users a difference must last. A pass may move a transpose past many ops, but
// makes up for other arithmetic close by.
constexpr int kLastingDifference = 6;
constexpr int kLastingRearrangement = 32;
constexpr int kLastingIfNotFollowed = 3;
// Through how many alike users a pair that is unchecked, and so may be a wrong guess, has a say.
constexpr int kReachOfDoubt = 8;
constexpr size_t kMostSuspects = 8;

// A difference on its way from where it arose.
struct Trail {
  ValuePair origin;
  ValuePair shown;  // The pair whose place tells most of it.
  int length = 1;
  // So far, both sides may hold the same numbers in another order.
  bool may_be_rearranged = false;
  std::optional<int64_t> position;  // Of an element that differs here, unless that was inferred.
};

struct Standing {
  std::vector<ValuePair> needs;
  std::optional<ValuePair> next;
  std::shared_ptr<const Verdict> verdict;  // Null if nothing had to be run.
  std::optional<Trail> trail;              // If the pair differs.
  int doubt = 0;
};

struct Suspect {
  Trail trail;
  ValuePair at;  // Where it was no longer followed; two states, if it got into their slot.
  bool was_followed = true;  // Or else there were too many to follow.
};

std::shared_ptr<const Verdict> Unchecked(absl::string_view reason, absl::string_view why) {
  return std::make_shared<const Verdict>(eval::NotChecked(reason, why));
}

// Whether both sides do the same arithmetic, on the same constants.
bool OnlyRearranges(const Pairing& pairing, const Cut& cut) {
  std::map<std::pair<Opcode, int32_t>, int> surplus;
  for (const Side side : kSides) {
    for (const ValueId id : cut.Values(pairing, side)) {
      const Value& value = pairing.graph()[id];
      if (!cut.inside.contains(id)) continue;
      const int sign = side == Side::kBefore ? 1 : -1;
      if (value.kind == Value::Kind::kCollective && pairing.graph().CollectiveOf(value).reduces())
        surplus[{Opcode::kAllReduce, value.operation}] += sign;
      if (value.kind != Value::Kind::kOp) continue;
      const Opcode opcode = value.instruction->opcode();
      if (Info(opcode).category == OpCategory::kMovement || opcode == Opcode::kBitcast) continue;
      surplus[{opcode, opcode == Opcode::kConstant ? value.operation : 0}] += sign;
    }
  }
  return absl::c_all_of(surplus, [](const auto& each) { return each.second == 0; });
}

class Walker {
 public:
  Walker(const Pairing& pairing, absl::Span<const ValuePair> outcomes, const CheckOptions& options)
      : pairing_(pairing),
        graph_(pairing.graph()),
        outcomes_(outcomes),
        cancellation_(options.eval.cancellation),
        runner_(pairing, options) {}

  WalkResult Run() && {
    PrepareLikelyPlaces();
    do ResolveOutcomes();
    while (!cancellation_.cancelled() && ChooseLoopToRunWhole());
    if (cancellation_.cancelled()) return {};
    WalkResult result{.places = PlacesOfOutcomes()};
    for (const Suspect& suspect : suspects_) {
      const ValuePair shown = suspect.trail.shown;
      if (const auto excuse = ExcuseFor(suspect)) {
        result.places.push_back({shown.after, excuse});
      } else if (!result.fault) {
        const auto& [cut, known] = evidence_.at(shown);
        result.fault = {shown.after, std::make_shared<const Verdict>(runner_.Explain(cut, known))};
      }
    }
    return result;
  }

 private:
  bool Differs(ValuePair pair) const {
    const auto found = standings_.find(pair);
    return found != standings_.end() && found->second.trail.has_value();
  }
  Route RouteFor(ValuePair pair) const {
    return Route::For(pairing_, pair, [&](ValuePair each) { return Differs(each); }, run_whole_);
  }
  Route RouteIfAllAgreed(ValuePair pair) const {
    return Route::For(pairing_, pair, [](ValuePair) { return false; }, run_whole_);
  }

  void PrepareLikelyPlaces() {
    std::vector<Cut> cuts;
    absl::flat_hash_set<ValuePair> seen;
    for (std::vector<ValuePair> waiting(outcomes_.begin(), outcomes_.end()); !waiting.empty();) {
      const ValuePair pair = waiting.back();
      waiting.pop_back();
      if (pair.before == pair.after || !seen.insert(pair).second) continue;
      Route route = RouteIfAllAgreed(pair);
      absl::c_copy(route.needs, std::back_inserter(waiting));
      if (route.next) waiting.push_back(*route.next);
      if (route.cut) cuts.push_back(*std::move(route.cut));
    }
    runner_.Prepare(cuts);
  }

  void ResolveOutcomes() {
    standings_.clear();
    suspects_.clear();
    loop_results_.clear();
    for (const ValuePair outcome : outcomes_) {
      ResolveLast(outcome, outcome);
      while (!states_.empty()) {
        const ValuePair state = states_.back();
        states_.pop_back();
        ResolveLast(*standings_.at(state).next, state);
      }
    }
  }

  // For a pair that nothing can make up for.
  void ResolveLast(ValuePair pair, ValuePair at) {
    Resolve(pair);
    if (Differs(pair)) suspects_.push_back({*standings_.at(pair).trail, at});
  }

  void Resolve(ValuePair root) {
    const auto is_open = [&](ValuePair each) {
      return each.before != each.after && !standings_.contains(each);
    };
    for (std::vector<ValuePair> waiting = {root}; !waiting.empty() && !cancellation_.cancelled();) {
      const ValuePair pair = waiting.back();
      if (is_open(pair)) {
        Route route = RouteFor(pair);
        if (absl::c_any_of(route.needs, is_open)) {
          std::ranges::copy_if(route.needs, std::back_inserter(waiting), is_open);
          continue;
        }
        Standing standing = Judge(pair, std::move(route));
        standings_[pair] = std::move(standing);
      }
      waiting.pop_back();
    }
  }

  Standing Judge(ValuePair pair, Route route) {
    Standing standing{route.needs, route.next};
    for (const ValuePair need : route.needs) {
      standing.doubt = std::max(standing.doubt, standings_.at(need).doubt - 1);
    }
    if (graph_[pair.after].kind == Value::Kind::kLoopResult && !route.cut) {
      loop_results_.try_emplace(graph_[pair.after].loop, pair);
    }
    if (route.next) {
      states_.push_back(pair);
      for (const ValuePair first : route.needs) SuspectIfItDiffers(first, pair);
    }
    if (!route.cut) return standing;

    std::vector<KnownDifference> known;
    for (const ValuePair avoided : route.avoided) {
      const std::optional<int64_t> position = standings_.at(avoided).trail->position;
      if (position) known.push_back({avoided.after, *position});
    }
    // What could not be followed this far is not tried again, unless there is more to explain.
    const bool is_lost = known.size() < route.avoided.size() && HoldsIfAllAgreed(pair);
    const PlaceResult result =
        is_lost ? PlaceResult{LostTrail(), false} : runner_.Check(*route.cut, known);
    standing.verdict = result.verdict;
    if (result.verdict->agrees()) {
      standing.doubt = 0;
      if (known.size() < route.avoided.size()) standing.verdict = LostTrail();
      return standing;
    }
    if (result.differs() && standing.doubt > 0) {
      standing.verdict = Unchecked("it rests on an unchecked place",
                                   "it differs, but so may an unchecked value that it reads");
    } else if (result.differs()) {
      standing.trail = Confirmed(pair, route, *result.verdict);
      evidence_[pair] = {*std::move(route.cut), std::move(known)};
    } else if (!route.avoided.empty()) {
      standing.trail = Inferred(pair, route, result.is_too_large);
      standing.verdict = LostTrail();
    }
    if (!standing.trail) {
      standing.doubt = kReachOfDoubt;
    } else if (const bool lasted = HasLasted(*standing.trail);
               lasted || suspects_.size() >= kMostSuspects) {
      // From here on it is taken as equal, so that other faults are told apart from it.
      suspects_.push_back({*std::exchange(standing.trail, std::nullopt), pair, lasted});
      standing.verdict = nullptr;
    }
    return standing;
  }

  void SuspectIfItDiffers(ValuePair first, ValuePair state) {
    if (Differs(first)) suspects_.push_back({*standings_.at(first).trail, state});
  }

  static std::shared_ptr<const Verdict> LostTrail() {
    static const auto lost = Unchecked(
        "a difference could not be followed",
        "a value before it differs, and whether that is made up for could not be found out");
    return lost;
  }

  bool HasLasted(const Trail& trail) const {
    return trail.length >= (trail.may_be_rearranged ? kLastingRearrangement : kLastingDifference);
  }

  // Whether the pair is equal if the values that it reads are.
  bool HoldsIfAllAgreed(ValuePair pair) {
    const Route route = RouteIfAllAgreed(pair);
    return !route.cut || runner_.Check(*route.cut).verdict->agrees();
  }

  // The longest of the trails that lead to a pair, one step further; and whether all have one
  // origin.
  std::pair<Trail, bool> Continued(const Route& route) const {
    Trail trail = *standings_.at(route.avoided[0]).trail;
    bool is_alone = true;
    for (const ValuePair avoided : route.avoided) {
      const Trail& other = *standings_.at(avoided).trail;
      is_alone &= other.origin == trail.origin;
      if (other.length > trail.length) trail = other;
    }
    ++trail.length;
    trail.position.reset();
    return {trail, is_alone};
  }

  Trail Confirmed(ValuePair pair, const Route& route, const Verdict& verdict) {
    Trail trail = {pair, pair, 1, OnlyRearranges(pairing_, *route.cut)};
    if (!route.avoided.empty()) {
      const bool is_still_alike = trail.may_be_rearranged;
      bool is_alone = false;
      std::tie(trail, is_alone) = Continued(route);
      // A wrong guess is no place to show.
      const bool is_guess =
          !pairing_.AreLikelyEqual(trail.shown) && !pairing_.IsConstant(trail.shown.after);
      if (is_guess || (trail.length == 2 && (!is_alone || !HoldsIfAllAgreed(pair))))
        trail.shown = pair;
      if (trail.may_be_rearranged && (!is_still_alike || graph_[pair.after].mixes())) {
        trail.may_be_rearranged = false;
        trail.length = std::min(trail.length, 2);
      }
    }
    trail.position = PositionOfWitness(verdict, graph_[pair.after].shape).value_or(0);
    return trail;
  }

  // The pair cannot be run with the difference inside. That goes on if nothing here could undo it.
  std::optional<Trail> Inferred(ValuePair pair, const Route& route, bool is_too_large) {
    auto [trail, is_alone] = Continued(route);
    // A sum does not mind the order of its terms.
    const bool may_undo_order =
        Info(graph_[pair.after].instruction->opcode()).category == OpCategory::kReduction;
    if (trail.may_be_rearranged && is_too_large && may_undo_order) return std::nullopt;
    if (is_alone && HoldsIfAllAgreed(pair)) return trail;
    const bool is_confirmed = absl::c_any_of(route.avoided, [&](ValuePair each) {
      const Trail& other = *standings_.at(each).trail;
      return other.position && !other.may_be_rearranged && other.length >= kLastingIfNotFollowed;
    });
    if (!is_confirmed || !is_too_large || trail.may_be_rearranged) return std::nullopt;
    trail.length = kLastingDifference;
    return trail;
  }

  ValueId LoopOf(const Suspect& suspect) const { return pairing_.LoopAround(suspect.at.after); }

  // Trip for trip, a loop that does its work in another way differs. If it is small, it is run.
  bool ChooseLoopToRunWhole() {
    for (const Suspect& suspect : suspects_) {
      for (ValueId loop = LoopOf(suspect); loop != kNoValue; loop = pairing_.LoopAround(loop)) {
        if (!loop_results_.contains(loop) || !tried_whole_.insert(loop).second) continue;
        run_whole_.insert(loop);
        const PlaceResult result = runner_.Check(*RouteIfAllAgreed(loop_results_.at(loop)).cut);
        if (result.verdict->agrees() || (result.differs() && ExcuseFor(suspect))) return true;
        run_whole_.erase(loop);
      }
    }
    return false;
  }

  // Whether the place of `pair` reads the two states, or something alike that is made from them.
  bool IsNear(ValuePair pair, ValuePair states) const {
    std::vector<ValuePair> level = standings_.at(pair).needs;
    absl::flat_hash_set<ValuePair> seen;
    for (int step = 0; step < kReachOfDoubt; ++step) {
      for (const ValuePair each : std::exchange(level, {})) {
        if (each == states) return true;
        if (seen.insert(each).second)
          absl::c_copy(standings_.at(each).needs, std::back_inserter(level));
      }
    }
    return false;
  }

  // Null if nothing but a fault explains it.
  std::shared_ptr<const Verdict> ExcuseFor(const Suspect& suspect) const {
    if (!suspect.was_followed) return LostTrail();
    for (ValueId loop = LoopOf(suspect); loop != kNoValue; loop = pairing_.LoopAround(loop)) {
      const auto results = loop_results_.find(loop);
      if (results == loop_results_.end() || !MakeTheSameTrips(pairing_, results->second)) {
        return Unchecked("the loops may make other trips",
                         "it differs on a trip of a loop that is too large to run, and the two "
                         "loops need not make the same trips");
      }
    }
    const auto is_in_slot = [&](const Suspect& each) {
      return graph_[each.at.after].kind == Value::Kind::kState;
    };
    for (const Suspect& other : suspects_) {
      if (other.trail.origin == suspect.trail.origin) continue;
      if ((is_in_slot(other) &&
           (other.at == suspect.at || IsNear(suspect.trail.origin, other.at))) ||
          (is_in_slot(suspect) && IsNear(other.trail.origin, suspect.at))) {
        return Unchecked("a loop holds its state in another form",
                         "it differs, but so does a slot of a loop that is too large to run, and "
                         "the one may make up for the other");
      }
    }
    return nullptr;
  }

  std::vector<WalkResult::Place> PlacesOfOutcomes() const {
    std::vector<WalkResult::Place> places;
    absl::flat_hash_set<ValuePair> seen;
    for (std::vector<ValuePair> waiting(outcomes_.begin(), outcomes_.end()); !waiting.empty();) {
      const ValuePair pair = waiting.back();
      waiting.pop_back();
      if (pair.before == pair.after || !seen.insert(pair).second) continue;
      const Standing& standing = standings_.at(pair);
      absl::c_copy(standing.needs, std::back_inserter(waiting));
      if (standing.next) waiting.push_back(*standing.next);
      if (standing.verdict != nullptr && !standing.trail)
        places.push_back({pair.after, standing.verdict});
    }
    std::ranges::stable_sort(places, {}, &WalkResult::Place::value);
    return places;
  }

  const Pairing& pairing_;
  const ValueGraph& graph_;
  absl::Span<const ValuePair> outcomes_;
  Cancellation cancellation_;
  PlaceRunner runner_;
  absl::flat_hash_map<ValuePair, Standing> standings_;
  absl::flat_hash_map<ValuePair, std::pair<Cut, std::vector<KnownDifference>>> evidence_;
  std::vector<ValuePair> states_;  // Taken as equal; their next values are still to be compared.
  std::vector<Suspect> suspects_;
  absl::flat_hash_map<ValueId, ValuePair> loop_results_;  // One for each loop of the second module.
  absl::flat_hash_set<ValueId> tried_whole_;
  absl::flat_hash_set<ValueId> run_whole_;
};

}  // namespace

WalkResult Walk(const Pairing& pairing, absl::Span<const ValuePair> outcomes,
                const CheckOptions& options) {
  return Walker(pairing, outcomes, options).Run();
}

}  // namespace hloscope::places
