#include "core/check/compute_the_same.h"

#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "core/check/places/value_graph.h"

namespace hloscope {

// Each module's loops have states of their own, so what follows a loop has two numbers. A pair is
// taken to be equal while its operands are looked at, which for a state is induction over trips.
bool ComputeTheSame(const HloModule& before, const HloModule& after,
                    const std::function<Op(Op)>& same_constant) {
  const auto graph = places::ValueGraph::Of(before, after, same_constant);
  if (!graph.ok()) return false;
  auto waiting = graph->Outcomes();
  if (!waiting.ok()) return false;
  absl::flat_hash_set<places::ValuePair> seen;
  while (!waiting->empty()) {
    const places::ValuePair pair = waiting->back();
    waiting->pop_back();
    if (pair.before == pair.after || !seen.insert(pair).second) continue;
    const places::Value& ours = (*graph)[pair.before];
    const places::Value& theirs = (*graph)[pair.after];
    if (ours.operation != theirs.operation || ours.hash != theirs.hash ||
        ours.operands.size() != theirs.operands.size()) {
      return false;
    }
    places::ValueIds operands = theirs.operands;
    if (ours.commutes() && (*graph)[ours.operands[0]].hash != (*graph)[operands[0]].hash) {
      std::swap(operands[0], operands[1]);
    }
    for (size_t i = 0; i < operands.size(); ++i)
      waiting->push_back({ours.operands[i], operands[i]});
  }
  return true;
}

}  // namespace hloscope
