#include "core/check/places/pairing.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/diff/places.h"
#include "core/eval/engine/support.h"
#include "core/ir/devices/groups.h"
#include "core/ir/devices/tiles.h"
#include "core/ir/flow/trip_count.h"

namespace hloscope::places {
namespace {

constexpr int kTallestConstant = 6;
constexpr size_t kMostCandidates = 2;

bool IsOfOneDevice(const HloInstruction& op) {
  const Opcode opcode = op.opcode();
  return Info(opcode).category != OpCategory::kCommunication && opcode != Opcode::kReplicaId &&
         opcode != Opcode::kPartitionId && !DependsOnDevices(op) && !op.HasUnknownParts() &&
         eval::CheckSupported(op).ok();
}

// Remembers its answers about computations.
class Computability {
 public:
  bool Of(const HloInstruction& op) {
    return IsOfOneDevice(op) && !op.HasOwnSideEffect() && !op.IsElidedConstant() && OfCallees(op);
  }
  bool OfCallees(const HloInstruction& op) {
    return absl::c_all_of(op.callees(), [&](const HloComputation* each) { return Of(*each); });
  }

 private:
  bool Of(const HloComputation& computation) {
    if (const auto known = known_.find(&computation); known != known_.end()) return known->second;
    const bool answer = absl::c_all_of(computation.instructions(), [&](Op op) { return Of(*op); });
    return known_[&computation] = answer;
  }

  absl::flat_hash_map<const HloComputation*, bool> known_;
};

}  // namespace

Pairing::Pairing(const ValueGraph& graph, const ModuleDiff& diff,
                 absl::Span<const ValuePair> outcomes)
    : graph_(graph), facts_(graph.size()) {
  LearnFacts();
  replication_.emplace(graph, [&](ValueId id) { return CanBeComputed(id); });
  for (const ValuePair pair : outcomes) Suggest(pair);
  const auto suggest_matches = [&](bool are_changed) {
    for (const InstructionDiff& entry : diff.instructions) {
      if ((entry.state == DiffState::kChanged) == are_changed) Suggest(entry.before, entry.after);
    }
  };
  for (const Place& place : FindPlaces(diff)) {
    for (const auto [before, after] : place.outputs) Suggest(before, after);
    for (const auto [before, after] : place.inputs) Suggest(before, after);
  }
  suggest_matches(/*are_changed=*/false);
  SuggestOperands();
  suggest_matches(/*are_changed=*/true);
  SuggestOperands();
  SuggestUsers();
  for (ValueId id = 0; id < graph_.size(); ++id) {
    for (const ValueId candidate : facts_[id].candidates) facts_[candidate].is_shared = true;
  }
  SuggestByMetadata();
}

void Pairing::LearnFacts() {
  using enum Value::Kind;
  Computability computability;
  std::array<ValueTracer, 2> tracers;
  for (ValueId id = 0; id < graph_.size(); ++id) {
    const Value& value = graph_[id];
    Facts& facts = facts_[id];
    const ValueIds parts = PartsOf(id);
    facts.can_be_computed =
        value.IsDeviceId()          ? graph_.devices.count() <= kMaxDevices
        : value.kind == kOp         ? computability.Of(*value.instruction)
        : value.kind == kCollective ? computability.OfCallees(*value.instruction)
        : value.kind == kPart || value.kind == kLoopResult
            ? CanBeComputed(parts[0])
            : value.kind == kTuple || value.kind == kConvert || value.kind == kChoice;
    const bool is_cheap = facts.can_be_computed && !value.IsOp(Opcode::kWhile);
    const auto is_of_id = [&](ValueId part) { return FollowsFromDeviceId(part); };
    facts.follows_from_device_id =
        is_cheap && (value.IsDeviceId() || absl::c_any_of(parts, is_of_id)) &&
        absl::c_all_of(parts, [&](ValueId part) { return is_of_id(part) || IsConstant(part); });
    int height = is_cheap && !value.IsDeviceId() ? 1 : kTallestConstant + 1;
    for (const ValueId part : parts) {
      height = std::max(height, IsConstant(part) ? facts_[part].constant_height + 1 : 127);
      facts.loop = std::max(facts.loop, LoopAround(part));
    }
    if (height <= kTallestConstant) facts.constant_height = static_cast<int8_t>(height);
    if (value.kind == kState) facts.loop = value.loop;
    if (!value.IsOp(Opcode::kWhile)) continue;
    const auto trips = DeriveTripCount(*value.instruction, tracers[IsOfFirstModule(id)]);
    if (trips) trips_[id] = *trips;
  }
  const ValueGraph::Module& after = graph_.on(Side::kAfter);
  for (const Op instruction : after.module->instructions()) {
    for (const ValueId id : after.values_of[ToIndex(instruction->id())]) {
      facts_[id].is_shared = true;
      Op& known = facts_[id].in_after;
      if (known == nullptr || graph_[id].instruction == instruction) known = instruction;
    }
  }
}

ValueIds Pairing::PartsOf(ValueId id) const {
  const Value& value = graph_[id];
  if (value.kind == Value::Kind::kState) return {};
  return value.kind == Value::Kind::kLoopResult ? ValueIds{value.loop} : value.operands;
}

std::optional<int64_t> Pairing::TripsOf(ValueId loop) const {
  const auto found = trips_.find(loop);
  return found == trips_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Pairing::CounterRange> Pairing::RangeOf(ValueId state) const {
  const Value& value = graph_[state];
  if (value.kind != Value::Kind::kState || !value.shape.is_scalar() ||
      !IsInteger(value.shape.element_type()) || TripsOf(value.loop).value_or(0) == 0) {
    return std::nullopt;
  }
  const auto literal_of = [&](ValueId id) {
    return graph_[id].IsOp(Opcode::kConstant) ? graph_[id].instruction->literal() : nullptr;
  };
  const Value& next = graph_[value.operands[1]];
  if (!next.IsOp(Opcode::kAdd) || !absl::c_linear_search(next.operands, state)) return std::nullopt;
  const Literal* first = literal_of(value.operands[0]);
  const Literal* step = literal_of(next.operands[next.operands[0] == state]);
  if (first == nullptr || step == nullptr) return std::nullopt;
  return CounterRange{first->GetInteger(0), step->GetInteger(0), *TripsOf(value.loop)};
}

bool Pairing::CanBeCompared(ValuePair pair) const {
  const Shape& ours = graph_[pair.before].shape;
  const Shape& theirs = graph_[pair.after].shape;
  if (!IsFloat(ours.element_type()) || !IsFloat(theirs.element_type()))
    return Compatible(ours, theirs);
  return ours.dimensions() == theirs.dimensions();
}

bool Pairing::AreLikelyEqual(ValuePair pair) const {
  return pair.before == pair.after || absl::c_linear_search(CandidatesFor(pair.after), pair.before);
}

int64_t Pairing::DepthOf(ValueId loop) const { return graph_[loop].index; }

std::optional<std::vector<ValuePair>> Pairing::OperandPairs(ValuePair pair) const {
  const Value& ours = graph_[pair.before];
  const Value& theirs = graph_[pair.after];
  if (ours.kind != theirs.kind || ours.operands.size() != theirs.operands.size())
    return std::nullopt;
  // These only hand a value on, so the width of its floats may differ.
  const bool is_slot = ours.loop != kNoValue;
  const bool hands_on = is_slot || ours.kind == Value::Kind::kChoice;
  if (is_slot ? DepthOf(ours.loop) != DepthOf(theirs.loop)
              : !hands_on && ours.operation != theirs.operation) {
    return std::nullopt;
  }
  std::vector<ValuePair> pairs;
  for (size_t i = 0; i < (ours.kind == Value::Kind::kState ? 1 : ours.operands.size()); ++i) {
    pairs.push_back({ours.operands[i], theirs.operands[i]});
  }
  if (ours.commutes()) {
    const auto score = [&](ValueId before, ValueId after) {
      return 4 * AreLikelyEqual({before, after}) + 2 * (IsConstant(before) == IsConstant(after)) +
             (graph_[before].operation == graph_[after].operation);
    };
    if (score(pairs[0].before, pairs[1].after) + score(pairs[1].before, pairs[0].after) >
        score(pairs[0].before, pairs[0].after) + score(pairs[1].before, pairs[1].after)) {
      std::swap(pairs[0].after, pairs[1].after);
    }
  }
  const auto fits = [&](ValuePair each) {
    return hands_on ? CanBeCompared(each)
                    : Compatible(graph_[each.before].shape, graph_[each.after].shape);
  };
  return absl::c_all_of(pairs, fits) ? std::optional(std::move(pairs)) : std::nullopt;
}

void Pairing::Suggest(ValuePair pair, bool is_likeliest) {
  if (IsOfFirstModule(pair.after) || IsConstant(pair.after) || !CanBeCompared(pair)) return;
  // A state can be shown to equal only another.
  const auto is_state = [&](ValueId id) { return graph_[id].kind == Value::Kind::kState; };
  if (is_state(pair.after) && !is_state(pair.before)) return;
  if (graph_[pair.after].kind == Value::Kind::kTuple) return;
  ValueIds& candidates = facts_[pair.after].candidates;
  if (is_likeliest) {
    candidates.erase(std::remove(candidates.begin(), candidates.end(), pair.before),
                     candidates.end());
    candidates.insert(candidates.begin(), pair.before);
  } else if (candidates.size() < kMostCandidates && !AreLikelyEqual(pair)) {
    candidates.push_back(pair.before);
  }
}

void Pairing::Suggest(Op before, Op after) {
  if (before == nullptr || after == nullptr) return;
  const ValueIds& ours = graph_.on(Side::kBefore).values_of[ToIndex(before->id())];
  const ValueIds& theirs = graph_.on(Side::kAfter).values_of[ToIndex(after->id())];
  for (size_t call = 0; ours.size() == theirs.size() && call < ours.size(); ++call) {
    Suggest({ours[call], theirs[call]});
  }
}

// What equal values are made from in the same way is likely to be equal.
void Pairing::SuggestOperands() {
  std::vector<ValuePair> waiting;
  for (ValueId id = 0; id < graph_.size(); ++id) {
    if (!CandidatesFor(id).empty()) waiting.push_back({CandidatesFor(id)[0], id});
  }
  while (!waiting.empty()) {
    const ValuePair pair = waiting.back();
    waiting.pop_back();
    std::optional<std::vector<ValuePair>> operands = OperandPairs(pair);
    if (!operands) continue;
    if (graph_[pair.after].kind == Value::Kind::kState) {
      operands->push_back({graph_[pair.before].operands[1], graph_[pair.after].operands[1]});
    }
    for (const ValuePair operand : *operands) {
      if (!CandidatesFor(operand.after).empty()) continue;
      Suggest(operand);
      if (!CandidatesFor(operand.after).empty()) waiting.push_back(operand);
    }
  }
}

// A place with one product inside another is too dear to run. What replaces a product inherits its
// metadata, so that can cut the place in two.
void Pairing::SuggestByMetadata() {
  using Key = std::tuple<absl::string_view, int32_t, int32_t, Dims>;
  const auto key_of = [&](ValueId id) {
    const OpMetadata& source = graph_[id].instruction->metadata();
    return Key(source.op_name, source.stack_frame_id, source.source_line,
               graph_[id].shape.dimensions());
  };
  absl::flat_hash_map<Key, ValueIds> unpaired;
  for (ValueId id = 0; IsOfFirstModule(id); ++id) {
    const HloInstruction& op = *graph_[id].instruction;
    if (!IsShared(id) && IsContraction(op.opcode()) && graph_[id].kind == Value::Kind::kOp &&
        !op.metadata().op_name.empty()) {
      unpaired[key_of(id)].push_back(id);
    }
  }
  const auto suggest = [&](ValuePair pair) {
    if (!CandidatesFor(pair.after).empty()) return false;
    Suggest(pair);
    facts_[pair.before].is_shared |= AreLikelyEqual(pair);
    return true;
  };
  for (ValueId id = graph_.size() - 1; !IsOfFirstModule(id) && !unpaired.empty(); --id) {
    const auto found = unpaired.find(key_of(id));
    if (found == unpaired.end() || found->second.empty()) continue;
    const ValueId product = found->second.back();
    const Value& made = graph_[graph_[id].kind == Value::Kind::kPart ? PartsOf(id)[0] : id];
    // A library call may do more than its product, but it starts from the same two arrays.
    const bool is_call = made.IsOp(Opcode::kCustomCall) && made.operands.size() >= 2;
    for (size_t i = 0; is_call && i < 2; ++i) suggest({PartsOf(product)[i], made.operands[i]});
    if (suggest({product, id}) || is_call) found->second.pop_back();
  }
}

// What is made from equal values in the same way is equal.
void Pairing::SuggestUsers() {
  absl::flat_hash_map<std::pair<int32_t, ValueIds>, ValueId> made;
  for (ValueId id = 0; id < graph_.size(); ++id) {
    const Value& value = graph_[id];
    if (value.loop != kNoValue) continue;
    ValueIds operands = value.operands;
    for (ValueId& operand : operands) {
      if (!CandidatesFor(operand).empty()) operand = CandidatesFor(operand)[0];
    }
    if (value.commutes()) absl::c_sort(operands);
    std::pair key(value.operation, std::move(operands));
    if (IsOfFirstModule(id)) {
      made.emplace(std::move(key), id);
    } else if (const auto found = made.find(key); found != made.end()) {
      Suggest({found->second, id}, /*is_likeliest=*/true);
    }
  }
}

}  // namespace hloscope::places
