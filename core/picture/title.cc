#include "core/picture/title.h"

#include <algorithm>
#include <map>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/picture/label.h"

namespace hloscope {
namespace {

using Path = std::vector<InstanceId>;

constexpr size_t kScopeSamples = 40;
constexpr size_t kMaxTitle = 64;

// To the deepest instance that holds at least half of the vertices.
Path SharedPath(const Graph& graph, const ModuleMap& map, absl::Span<const int32_t> vertices) {
  std::map<InstanceId, size_t> counts;
  size_t total = 0;
  for (size_t i = 0; i < vertices.size(); i += vertices.size() / kScopeSamples + 1) {
    const Op op = &graph[vertices[i]].any();
    if (op->parent()->parent() != &map.module() || op->opcode() == Opcode::kParameter) continue;
    ++total;
    for (const InstanceId each : map.PathTo(map.InstanceOf(op))) ++counts[each];
  }
  const auto deepest = std::find_if(counts.rbegin(), counts.rend(), [&](const auto& each) {
    return 2 * each.second >= total && map[map[each.first].block].kind != BlockKind::kOther;
  });
  return deepest == counts.rend() ? Path() : map.PathTo(deepest->first);
}

std::string BlockTitle(const Graph& graph, const ModuleMap& map,
                       absl::Span<const int32_t> vertices) {
  const Path shared = SharedPath(graph, map, vertices);
  const size_t end_size = vertices.size() / 10 + 1;
  const Path first = SharedPath(graph, map, vertices.first(end_size));
  const Path last = SharedPath(graph, map, vertices.last(end_size));
  const size_t depth = shared.size();
  const auto is_deeper = [&](const Path& path) {
    return path.size() > depth && std::equal(shared.begin(), shared.end(), path.begin());
  };
  std::string title = absl::StrJoin(
      shared, "/", [&](std::string* out, InstanceId each) { *out += map.NameOf(each); });
  if (is_deeper(first) && is_deeper(last) && first[depth] != last[depth]) {
    const bool are_repeats = map[first[depth]].block == map[last[depth]].block;
    absl::StrAppend(&title, depth > 0 ? "/" : "", map.NameOf(first[depth]), " to ",
                    are_repeats ? map[last[depth]].label : map.NameOf(last[depth]));
  }
  return title;
}

}  // namespace

std::string TitleOf(const Graph& graph, const ModuleMap* map, absl::Span<const int32_t> vertices) {
  const std::string title = map != nullptr ? BlockTitle(graph, *map, vertices) : "";
  if (!title.empty()) return Elide(title, kMaxTitle);
  return absl::StrCat(Elide(graph[vertices.front()].any().name(), kMaxTitle / 2), " to ",
                      Elide(graph[vertices.back()].any().name(), kMaxTitle / 2));
}

}  // namespace hloscope
