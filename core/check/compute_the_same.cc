#include "core/check/compute_the_same.h"

#include <utility>

#include "core/check/places/value_graph.h"

namespace hloscope {

bool ComputeTheSame(const HloModule& before, const HloModule& after,
                    const std::function<Op(Op)>& same_constant) {
  const auto graph = places::ValueGraph::Of(before, after, same_constant);
  if (!graph.ok()) return false;
  auto outcomes = graph->Outcomes();
  return outcomes.ok() && graph->AreMadeAlike(*std::move(outcomes));
}

}  // namespace hloscope
