#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace hloscope {

// The numbers from 0 up to a count, in sets that can be joined.
class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }
  // The same member for all of a set.
  int32_t Find(int32_t node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  void Join(int32_t a, int32_t b) { parents_[Find(a)] = Find(b); }

 private:
  std::vector<int32_t> parents_;
};

}  // namespace hloscope
