#pragma once

#include <cstddef>
#include <vector>

#include <absl/container/flat_hash_set.h>

namespace hloscope {

// Orders `nodes` so that each comes after those that `needs(node)` lists, pulling forward only what
// is out of place. It uses no recursion, and it ends even if there is a cycle.
template <typename Nodes, typename Needs, typename Node = typename Nodes::value_type>
std::vector<Node> StablePostOrder(const Nodes& nodes, const Needs& needs) {
  struct Visit {
    Node node;
    std::vector<Node> needed;
    size_t next = 0;
  };
  std::vector<Node> order;
  order.reserve(nodes.size());
  absl::flat_hash_set<Node> seen;
  seen.reserve(nodes.size());
  std::vector<Visit> stack;
  for (const Node start : nodes) {
    if (seen.insert(start).second) stack.push_back({start, needs(start)});
    while (!stack.empty()) {
      Visit& visit = stack.back();
      if (visit.next == visit.needed.size()) {
        order.push_back(visit.node);
        stack.pop_back();
      } else if (const Node needed = visit.needed[visit.next++]; seen.insert(needed).second) {
        stack.push_back({needed, needs(needed)});
      }
    }
  }
  return order;
}

}  // namespace hloscope
