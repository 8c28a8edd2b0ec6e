#pragma once

// Which value of the first module each value of the second is likely to equal. These are guesses,
// from the diff and from what the values are made of and used for. The check proves or drops them.

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/check/devices/replication.h"
#include "core/check/places/value_graph.h"

namespace hloscope::places {

class Pairing {
 public:
  // The values that a counter takes in the body of its loop.
  struct CounterRange {
    int64_t first = 0;
    int64_t step = 0;
    int64_t trips = 0;
  };

  Pairing(const ValueGraph& graph, const ModuleDiff& diff, absl::Span<const ValuePair> outcomes);

  const ValueGraph& graph() const { return graph_; }

  // The likeliest first. A value that both modules have needs none, and a constant gets none.
  const ValueIds& CandidatesFor(ValueId after) const { return facts_[after].candidates; }
  bool IsOfFirstModule(ValueId id) const { return id < graph_.on(Side::kBefore).end; }
  // Of a value of the first module: whether the second has it, or one that is likely to equal it.
  bool IsShared(ValueId before) const { return facts_[before].is_shared; }
  bool AreLikelyEqual(ValuePair pair) const;
  // Whether they have the same shape, but for layouts and the widths of floats.
  bool CanBeCompared(ValuePair pair) const;

  // What it is computed from: its operands, or for the result of a loop, the loop.
  ValueIds PartsOf(ValueId id) const;
  // Whether it can be computed from its parts, by code that we have.
  bool CanBeComputed(ValueId id) const { return facts_[id].can_be_computed; }
  // Whether a few ops compute it from no input.
  bool IsConstant(ValueId id) const { return facts_[id].constant_height > 0; }
  // Whether it is computed from the id of its device, and otherwise from constants alone.
  bool FollowsFromDeviceId(ValueId id) const { return facts_[id].follows_from_device_id; }
  const Replication& replication() const { return *replication_; }
  // The innermost loop with whose trips it changes, or kNoValue.
  ValueId LoopAround(ValueId id) const { return facts_[id].loop; }
  std::optional<int64_t> TripsOf(ValueId loop) const;
  std::optional<CounterRange> RangeOf(ValueId state) const;
  // The instruction of the second module that stands for it, or null.
  Op InstructionAfter(ValueId id) const { return facts_[id].in_after; }

  // If the two are the same function of their operands: those, paired up. A state has only its
  // first value here.
  std::optional<std::vector<ValuePair>> OperandPairs(ValuePair pair) const;

 private:
  struct Facts {
    ValueIds candidates;
    Op in_after = nullptr;
    ValueId loop = kNoValue;
    int8_t constant_height = 0;
    bool can_be_computed = false;
    bool follows_from_device_id = false;
    bool is_shared = false;
  };

  void LearnFacts();
  int64_t DepthOf(ValueId loop) const;
  void Suggest(ValuePair pair, bool is_likeliest = false);
  void Suggest(Op before, Op after);
  void SuggestOperands();
  void SuggestUsers();
  void SuggestByMetadata();

  const ValueGraph& graph_;
  std::vector<Facts> facts_;
  absl::flat_hash_map<ValueId, int64_t> trips_;
  std::optional<Replication> replication_;
};

}  // namespace hloscope::places
