#include "core/check/places/route.h"

#include <utility>

#include <absl/algorithm/container.h>

namespace hloscope::places {
namespace {

// Whether two operands are worth taking for equal just because their users are alike.
bool IsWorthGuessing(const Pairing& pairing, ValuePair users, ValuePair operands) {
  const Value& user = pairing.graph()[users.after];
  if (pairing.AreLikelyEqual(operands) || user.kind != Value::Kind::kOp ||
      !IsElementwise(user.instruction->opcode())) {
    return true;
  }
  if (pairing.IsConstant(operands.before) || pairing.IsConstant(operands.after)) {
    return pairing.IsConstant(operands.before) && pairing.IsConstant(operands.after);
  }
  return !pairing.IsOfFirstModule(operands.after) && pairing.CandidatesFor(operands.after).empty();
}

std::optional<std::vector<ValuePair>> NeedsOfAlike(const Pairing& pairing, ValuePair pair,
                                                   const absl::flat_hash_set<ValueId>& run_whole) {
  std::optional<std::vector<ValuePair>> needs = pairing.OperandPairs(pair);
  // A place gives an array, so an op that gives a tuple is judged part by part.
  if (needs && pairing.graph()[pair.after].kind == Value::Kind::kPart &&
      pairing.CanBeComputed(pair.after)) {
    needs = pairing.OperandPairs(needs->front());
  }
  const auto is_worth = [&](ValuePair each) { return IsWorthGuessing(pairing, pair, each); };
  if (!needs || !absl::c_all_of(*needs, is_worth)) return std::nullopt;
  const Value& theirs = pairing.graph()[pair.after];
  if (theirs.kind == Value::Kind::kLoopResult) {
    if (run_whole.contains(theirs.loop)) return std::nullopt;
    const auto before = pairing.TripsOf(pairing.graph()[pair.before].loop);
    const auto after = pairing.TripsOf(theirs.loop);
    if (before && before != after) return std::nullopt;
    if (before) needs->pop_back();  // The conditions have said all that they have to.
  }
  std::erase_if(*needs, [](ValuePair each) { return each.before == each.after; });
  return needs;
}

}  // namespace

Route Route::For(const Pairing& pairing, ValuePair pair, absl::FunctionRef<bool(ValuePair)> differs,
                 const absl::flat_hash_set<ValueId>& run_whole) {
  Route route;
  const ValueGraph& graph = pairing.graph();
  if (std::optional<std::vector<ValuePair>> needs = NeedsOfAlike(pairing, pair, run_whole)) {
    if (graph[pair.after].kind == Value::Kind::kState) {
      route.next = {graph[pair.before].operands[1], graph[pair.after].operands[1]};
    } else {
      std::ranges::copy_if(*needs, std::back_inserter(route.avoided), differs);
    }
    route.needs = *std::move(needs);
    if (route.avoided.empty()) return route;
  }
  route.cut = Cut::Of(
      pairing, pair,
      [&](ValueId after) {
        for (const ValueId before : pairing.CandidatesFor(after)) {
          const ValuePair guess = {before, after};
          if (!differs(guess)) return before;
          if (!absl::c_linear_search(route.avoided, guess)) route.avoided.push_back(guess);
        }
        return kNoValue;
      },
      route.avoided);
  route.needs = route.cut->assumed;
  return route;
}

bool MakeTheSameTrips(const Pairing& pairing, ValuePair results) {
  const Value& ours = pairing.graph()[results.before];
  const Value& theirs = pairing.graph()[results.after];
  const std::optional<int64_t> trips = pairing.TripsOf(ours.loop);
  return (trips && trips == pairing.TripsOf(theirs.loop)) ||
         pairing.graph().AreMadeAlike({{ours.operands[1], theirs.operands[1]}});
}

}  // namespace hloscope::places
