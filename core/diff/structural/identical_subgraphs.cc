#include "core/diff/structural/matchers.h"

namespace hloscope {

void MatchIdenticalSubgraphs(const MatchContext& context, const HloComputation& before,
                             const HloComputation& after) {
  // Most of a module is matched here, so this keeps less for each key than GroupUnmatched does.
  struct Holders {
    const HloInstruction* last[2] = {};  // Both by side.
    int32_t counts[2] = {};
  };
  Instructions unmatched[2] = {{before.instructions().begin(), before.instructions().end()},
                               {after.instructions().begin(), after.instructions().end()}};
  const auto match_unique = [&](const auto& key_of) {
    for (const Side side : kSides) {
      std::erase_if(unmatched[ToIndex(side)], [&](Op op) { return context.matching.Of(side, op); });
    }
    if (unmatched[0].empty() || unmatched[1].empty()) return;
    absl::flat_hash_map<uint64_t, Holders> by_key;
    by_key.reserve(unmatched[0].size());
    for (const Side side : kSides) {
      for (const Op op : unmatched[ToIndex(side)]) {
        Holders& holders = by_key[key_of(context.prints(side)[op])];
        holders.last[ToIndex(side)] = op;
        ++holders.counts[ToIndex(side)];
      }
    }
    for (const auto& [key, holders] : by_key) {
      if (holders.counts[0] == 1 && holders.counts[1] == 1)
        context.matching.Add(holders.last[0], holders.last[1]);
    }
  };
  // Both together tell twins apart, and settle all that feeds the root if nothing was edited.
  match_unique([](const Fingerprint& print) { return Combine(print.inputs, print.users); });
  match_unique([](const Fingerprint& print) { return print.inputs; });
  match_unique([](const Fingerprint& print) { return print.users; });
}

}  // namespace hloscope
