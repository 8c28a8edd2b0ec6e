#include "core/ir/shape/reshape_groups.h"

namespace hloscope {

std::vector<ReshapeGroup> ReshapeGroups(DimSpan from, DimSpan to) {
  if (from.empty() || to.empty() || Product(from) == 0) {
    return {{IotaDims(from.size()), IotaDims(to.size())}};
  }
  std::vector<ReshapeGroup> groups;
  size_t i = 0;
  size_t j = 0;
  while (i < from.size() && j < to.size()) {
    int64_t from_product = from[i];
    int64_t to_product = to[j];
    ReshapeGroup& group = groups.emplace_back();
    group.from.push_back(i++);
    group.to.push_back(j++);
    while (from_product < to_product ? i < from.size()
                                     : to_product < from_product && j < to.size()) {
      if (from_product < to_product) {
        from_product = Product({from_product, from[i]});
        group.from.push_back(i++);
      } else {
        to_product = Product({to_product, to[j]});
        group.to.push_back(j++);
      }
    }
  }
  while (i < from.size()) groups.back().from.push_back(i++);
  while (j < to.size()) groups.back().to.push_back(j++);
  return groups;
}

}  // namespace hloscope
