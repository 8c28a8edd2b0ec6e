#pragma once

// The stages of matching by structure. Each adds to what the earlier ones found.

#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "core/diff/matching.h"
#include "core/diff/structural/fingerprints.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {

struct MatchContext {
  const Fingerprints& prints(Side side) const { return side == Side::kBefore ? before : after; }

  Matching& matching;
  const Fingerprints& before;
  const Fingerprints& after;
  // Whether an instruction with a new name is a new one. See NameMatcher.
  bool names_are_kept = false;
};

// Pairs computations, starting from the entries, and runs the next two stages on each pair.
void MatchComputations(const MatchContext& context);

// Pairs the instructions that all their inputs, or all their users, identify beyond doubt.
void MatchIdenticalSubgraphs(const MatchContext& context, const HloComputation& before,
                             const HloComputation& after);

// Grows the matching along edges, the most alike first, so that it closes in around each edit.
void MatchNeighbours(const MatchContext& context, const HloComputation& before,
                     const HloComputation& after);

// Pairs what is left across computations: what was fused or inlined.
void MatchMoves(const MatchContext& context);

// Things of both sides that have the same key, in their given order.
template <typename Node>
struct Group {
  bool IsOnePair() const { return before.size() == 1 && after.size() == 1; }

  absl::InlinedVector<const Node*, 1> before;
  absl::InlinedVector<const Node*, 1> after;
};

// Groups the unmatched ones by `key_of(side, node)`, in the order in which `before` has the keys.
// The key 0 is none.
template <typename List, typename KeyOf,
          typename Node = std::remove_cvref_t<decltype(*std::declval<List>().front())>>
std::vector<Group<Node>> GroupUnmatched(const Matching& matching, const List& before,
                                        const List& after, const KeyOf& key_of) {
  std::vector<Group<Node>> groups;
  absl::flat_hash_map<uint64_t, size_t> positions;
  for (const Node* node : before) {
    if (matching.Of(Side::kBefore, node) != nullptr) continue;
    const uint64_t key = key_of(Side::kBefore, node);
    if (key == 0) continue;
    const auto [position, is_new] = positions.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].before.push_back(node);
  }
  for (const Node* node : after) {
    if (groups.empty() || matching.Of(Side::kAfter, node) != nullptr) continue;
    const auto position = positions.find(key_of(Side::kAfter, node));
    if (position != positions.end()) groups[position->second].after.push_back(node);
  }
  return groups;
}

}  // namespace hloscope
