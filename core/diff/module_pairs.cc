#include "core/diff/module_pairs.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>

namespace hloscope {

std::vector<ModulePair> PairModules(absl::Span<const HloModule* const> before,
                                    absl::Span<const HloModule* const> after) {
  struct Namesakes {
    std::vector<size_t> before;
    std::vector<size_t> after;
  };
  absl::flat_hash_map<absl::string_view, Namesakes> by_name;
  for (size_t i = 0; i < before.size(); ++i) by_name[before[i]->name()].before.push_back(i);
  for (size_t i = 0; i < after.size(); ++i) by_name[after[i]->name()].after.push_back(i);

  std::vector<ModulePair> pairs(after.size());
  std::vector<bool> is_taken(before.size());
  for (size_t i = 0; i < after.size(); ++i) {
    pairs[i].after = i;
    const Namesakes& namesakes = by_name[after[i]->name()];
    if (namesakes.before.size() != 1 || namesakes.after.size() != 1) continue;
    pairs[i].before = namesakes.before[0];
    is_taken[namesakes.before[0]] = true;
  }
  size_t next = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    if (is_taken[i]) continue;
    while (next < pairs.size() && pairs[next].before) ++next;
    if (next == pairs.size()) pairs.emplace_back();
    pairs[next].before = i;
  }
  return pairs;
}

}  // namespace hloscope
