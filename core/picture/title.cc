#include "core/picture/title.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/picture/label.h"

namespace hloscope {
namespace {

using Path = std::vector<InstanceId>;

constexpr size_t kScopeSamples = 40;
constexpr size_t kMaxTitle = 64;

// For some of the vertices, the way to the instance that holds it.
std::vector<Path> SamplePaths(const Graph& graph, const ModuleMap& map,
                              absl::Span<const int32_t> vertices) {
  std::vector<Path> paths;
  for (size_t i = 0; i < vertices.size(); i += vertices.size() / kScopeSamples + 1) {
    const Op op = &graph[vertices[i]].any();
    if (op->parent()->parent() == &map.module() && op->opcode() != Opcode::kParameter)
      paths.push_back(map.PathTo(map.InstanceOf(op)));
  }
  return paths;
}

// The child of `parent` that the most paths go through, and how many do.
std::pair<InstanceId, size_t> CommonestChild(const ModuleMap& map, const std::vector<Path>& paths,
                                             InstanceId parent) {
  std::map<InstanceId, size_t> counts = {{parent, 0}};
  for (const Path& path : paths) {
    for (const InstanceId each : path) {
      if (map[each].parent == parent && map[map[each].block].kind != BlockKind::kOther)
        ++counts[each];
    }
  }
  return *std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
}

std::string BlockTitle(const Graph& graph, const ModuleMap& map,
                       absl::Span<const int32_t> vertices) {
  const std::vector<Path> paths = SamplePaths(graph, map, vertices);
  std::vector<std::string> names;
  InstanceId shared = InstanceId::kRoot;
  while (true) {
    const auto [child, count] = CommonestChild(map, paths, shared);
    if (count == 0 || 2 * count < paths.size()) break;
    names.push_back(map.NameOf(shared = child));
  }
  const size_t end_size = vertices.size() / 10 + 1;
  const InstanceId first =
      CommonestChild(map, SamplePaths(graph, map, vertices.first(end_size)), shared).first;
  const InstanceId last =
      CommonestChild(map, SamplePaths(graph, map, vertices.last(end_size)), shared).first;
  if (first != shared && last != shared && first != last) {
    const bool are_repeats = map[first].block == map[last].block;
    names.push_back(
        absl::StrCat(map.NameOf(first), " to ", are_repeats ? map[last].label : map.NameOf(last)));
  } else if (const InstanceId most = CommonestChild(map, paths, shared).first;
             names.empty() && most != shared) {
    names.push_back(map[map[most].block].name);
  }
  return absl::StrJoin(names, "/");
}

}  // namespace

std::string TitleOf(const Graph& graph, const ModuleMap* map, absl::Span<const int32_t> vertices) {
  const std::string title = map != nullptr ? BlockTitle(graph, *map, vertices) : "";
  if (!title.empty()) return Elide(title, kMaxTitle);
  return absl::StrCat(Elide(graph[vertices.front()].any().name(), kMaxTitle / 2), " to ",
                      Elide(graph[vertices.back()].any().name(), kMaxTitle / 2));
}

}  // namespace hloscope
