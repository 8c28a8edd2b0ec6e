#include "core/check/places/cut.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <absl/algorithm/container.h>

namespace hloscope::places {
namespace {

constexpr size_t kMostValues = 1000;
// How far shared values are looked behind, for one that the other side reads.
constexpr int kDeepestSearch = 6;
constexpr int kWidestSearch = 200;
constexpr size_t kMostAddedValues = 300;

// Chooses which values of the first module are inside a cut. Those are what only its first side
// computes, constants, and whatever lies between a value that one side reads and one that both do.
class SharedInputSearch {
 public:
  SharedInputSearch(const Pairing& pairing, Cut& cut) : pairing_(pairing), cut_(cut) {}

  void Run(absl::Span<const ValueId> read_after, absl::Span<const ValuePair> differing) {
    absl::flat_hash_set<ValueId> unshared;
    for (const ValuePair pair : differing) unshared.insert(pair.before);
    reached_[cut_.root.before] = {.sides = kBefore, .is_own = true};
    for (const ValueId id : read_after) reached_[id].sides |= kAfter;
    int searched = 0;
    size_t own = 0;
    // Users come first, so by a value's turn every way to it is known.
    for (auto& [id, reach] : reached_) {
      if (pairing_.IsConstant(id) || reach.sides == kBoth || !pairing_.CanBeComputed(id)) continue;
      if (reach.is_own) {
        cut_.is_too_large |= ++own > kMostValues;
        if (cut_.is_too_large) return;
      } else if (reach.depth >= kDeepestSearch || ++searched > kWidestSearch ||
                 pairing_.graph()[id].kind == Value::Kind::kLoopResult) {
        continue;
      }
      reach.is_opened = true;
      for (const ValueId part : pairing_.PartsOf(id)) {
        const auto [known, is_new] = reached_.try_emplace(part);
        Reach& next = known->second;
        const int depth = reach.is_own ? 0 : reach.depth + 1;
        next.depth = is_new ? depth : std::min(next.depth, depth);
        next.sides |= reach.sides;
        next.is_own |= reach.is_own && (!pairing_.IsShared(part) || unshared.contains(part) ||
                                        !pairing_.graph()[part].shape.is_array());
      }
    }
    for (auto each = reached_.rbegin(); each != reached_.rend(); ++each) {
      auto& [id, reach] = *each;
      const auto leads_on = [&](ValueId part) { return reached_.at(part).leads_to_both; };
      reach.leads_to_both = reach.is_opened ? absl::c_any_of(pairing_.PartsOf(id), leads_on)
                                            : reach.sides == kBoth && !pairing_.IsConstant(id);
      if (reach.is_opened && (reach.is_own || reach.leads_to_both)) cut_.inside.insert(id);
    }
  }

 private:
  enum Sides : uint8_t { kBefore = 1, kAfter = 2, kBoth = 3 };
  struct Reach {
    uint8_t sides = 0;
    int depth = 0;        // Behind the nearest shared value.
    bool is_own = false;  // The first side gets to it through no shared value.
    bool is_opened = false;
    bool leads_to_both = false;
  };

  const Pairing& pairing_;
  Cut& cut_;
  std::map<ValueId, Reach, std::greater<>> reached_;
};

std::vector<ValueId> InputsOf(const Pairing& pairing, const Cut& cut) {
  std::vector<ValueId> inputs;
  for (const Side side : kSides) {
    std::ranges::copy_if(cut.Values(pairing, side), std::back_inserter(inputs),
                         [&](ValueId id) { return cut.IsInput(id); });
  }
  return inputs;
}

// Takes in the constants among its inputs, and opens tuples, since a parameter is an array. With
// `takes_ids`, a device's id counts as a constant.
void Complete(const Pairing& pairing, Cut& cut, bool takes_ids) {
  for (std::vector<ValueId> waiting = InputsOf(pairing, cut); !waiting.empty();) {
    const ValueId id = waiting.back();
    waiting.pop_back();
    const bool is_needed = pairing.IsConstant(id) ||
                           (takes_ids && pairing.FollowsFromDeviceId(id)) ||
                           (pairing.graph()[id].shape.is_tuple() && pairing.CanBeComputed(id));
    if (is_needed && cut.inside.insert(id).second) {
      absl::c_copy(pairing.PartsOf(id), std::back_inserter(waiting));
    }
  }
}

bool ReadsManyForOne(const ValueGraph& graph, const Value& value) {
  if (value.kind == Value::Kind::kCollective) return graph.CollectiveOf(value).reduces();
  return value.kind == Value::Kind::kLoopResult || value.kind == Value::Kind::kPart ||
         value.IsOp(Opcode::kScatter) || value.mixes();
}

}  // namespace

Cut Cut::Of(const Pairing& pairing, ValuePair root, absl::FunctionRef<ValueId(ValueId)> choose,
            const std::vector<ValuePair>& differing) {
  Cut cut{root};
  std::vector<ValueId> read;
  absl::flat_hash_set<ValueId> seen;
  for (std::vector<ValueId> waiting = {root.after}; !waiting.empty();) {
    const ValueId id = waiting.back();
    waiting.pop_back();
    if (!seen.insert(id).second) continue;
    if (pairing.IsOfFirstModule(id)) {
      read.push_back(id);
      continue;
    }
    const bool is_slot = pairing.graph()[id].loop != kNoValue;
    // Only arrays can be compared, so a tuple is looked into if it can be.
    const bool is_opened = pairing.graph()[id].shape.is_tuple() && pairing.CanBeComputed(id);
    const ValueId equal = (id != root.after || is_slot) && !is_opened ? choose(id) : kNoValue;
    if (equal != kNoValue && ValuePair{equal, id} != root) {
      cut.stands_for[id] = equal;
      cut.assumed.push_back({equal, id});
      read.push_back(equal);
      continue;
    }
    // What cannot be computed stays an input, but what lies behind it is still to be checked.
    if (pairing.CanBeComputed(id)) cut.inside.insert(id);
    cut.is_too_large = seen.size() > kMostValues;
    if (!cut.is_too_large) absl::c_copy(pairing.PartsOf(id), std::back_inserter(waiting));
  }
  if (cut.is_too_large) return cut;
  SharedInputSearch(pairing, cut).Run(read, differing);
  if (!cut.is_too_large) Complete(pairing, cut, cut.InvolvesDevices(pairing));
  return cut;
}

Cut Cut::Widened(const Pairing& pairing, int levels, bool takes_all) const {
  Cut wide = *this;
  wide.has_real_counters = true;
  std::vector<ValueId> level = InputsOf(pairing, *this);
  for (; levels > 0 && wide.inside.size() < inside.size() + kMostAddedValues; --levels) {
    for (const ValueId id : std::exchange(level, {})) {
      if (pairing.IsOfFirstModule(id) && pairing.CanBeComputed(id) &&
          (takes_all || !ReadsManyForOne(pairing.graph(), pairing.graph()[id])) &&
          wide.inside.insert(id).second) {
        absl::c_copy(pairing.PartsOf(id), std::back_inserter(level));
      }
    }
  }
  Complete(pairing, wide, /*takes_ids=*/true);
  return wide;
}

bool Cut::InvolvesDevices(const Pairing& pairing) const {
  return absl::c_any_of(inside, [&](ValueId id) {
    const Value& value = pairing.graph()[id];
    return value.kind == Value::Kind::kCollective || value.IsDeviceId();
  });
}

ValueIds Cut::PartsOf(const Pairing& pairing, ValueId id) const {
  if (const auto found = stands_for.find(id); found != stands_for.end()) return {found->second};
  return inside.contains(id) ? pairing.PartsOf(id) : ValueIds();
}

std::vector<ValueId> Cut::Values(const Pairing& pairing, Side side) const {
  std::vector<ValueId> order;
  absl::flat_hash_set<ValueId> seen;
  std::vector<std::pair<ValueId, bool>> waiting = {{root.on(side), false}};
  while (!waiting.empty()) {
    const auto [id, has_its_parts] = waiting.back();
    waiting.pop_back();
    if (has_its_parts) order.push_back(id);
    if (has_its_parts || !seen.insert(id).second) continue;
    waiting.emplace_back(id, true);
    const ValueIds parts = PartsOf(pairing, id);
    for (auto part = parts.rbegin(); part != parts.rend(); ++part)
      waiting.emplace_back(*part, false);
  }
  return order;
}

}  // namespace hloscope::places
