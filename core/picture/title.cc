#include "core/picture/title.h"

#include <map>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/picture/label.h"

namespace hloscope {
namespace {

using Scope = std::vector<absl::string_view>;  // Its parts, outermost first.

constexpr size_t kScopeSamples = 40;
constexpr size_t kMaxTitle = 64;

// The deepest scope that holds at least half of the names. A name's last part is its op.
Scope CommonScope(std::vector<absl::string_view> names) {
  const size_t quorum = (names.size() + 1) / 2;
  Scope scope;
  while (true) {
    std::map<absl::string_view, std::vector<absl::string_view>> by_first_part;
    for (const absl::string_view name : names) {
      const size_t slash = name.find('/');
      if (slash != name.npos)
        by_first_part[name.substr(0, slash)].push_back(name.substr(slash + 1));
    }
    const auto most = absl::c_max_element(by_first_part, [](const auto& a, const auto& b) {
      return a.second.size() < b.second.size();
    });
    if (most == by_first_part.end() || most->second.size() < quorum) break;
    // The scopes that jit opens are the same everywhere.
    const bool is_jit =
        absl::StartsWith(most->first, "jit(") || absl::StartsWith(most->first, "pjit(");
    if (!is_jit || !scope.empty()) scope.push_back(most->first);
    names = std::move(most->second);
  }
  return scope;
}

Scope ScopeOf(const Graph& graph, absl::Span<const int32_t> vertices) {
  std::vector<absl::string_view> names;
  for (size_t i = 0; i < vertices.size(); i += vertices.size() / kScopeSamples + 1) {
    const std::string& name = graph[vertices[i]].any().metadata().op_name;
    if (absl::StrContains(name, '/')) names.push_back(name);
  }
  return CommonScope(std::move(names));
}

}  // namespace

std::string TitleOf(const Graph& graph, absl::Span<const int32_t> vertices) {
  const Scope shared = ScopeOf(graph, vertices);
  const size_t end_size = vertices.size() / 10 + 1;
  const Scope first = ScopeOf(graph, vertices.first(end_size));
  const Scope last = ScopeOf(graph, vertices.last(end_size));
  const size_t depth = shared.size();
  const auto is_deeper = [&](const Scope& scope) {
    return scope.size() > depth && std::equal(shared.begin(), shared.end(), scope.begin());
  };
  std::string title = absl::StrJoin(shared, "/");
  if (is_deeper(first) && is_deeper(last) && first[depth] != last[depth]) {
    absl::StrAppend(&title, depth > 0 ? "/" : "", first[depth], " to ", last[depth]);
  }
  if (!title.empty()) return Elide(title, kMaxTitle);
  return absl::StrCat(Elide(graph[vertices.front()].any().name(), kMaxTitle / 2), " to ",
                      Elide(graph[vertices.back()].any().name(), kMaxTitle / 2));
}

}  // namespace hloscope
