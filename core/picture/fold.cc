#include "core/picture/fold.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

namespace hloscope {
namespace {

// A computation with more instructions than this is folded harder.
constexpr int32_t kLarge = 60;
constexpr size_t kLeastUnusedToFold = 3;
constexpr int kNeighbourhoodRadius = 3;
constexpr size_t kNeighbourhoodSize = 30;

using VertexSet = std::vector<bool>;

bool MustBeBox(const Vertex& vertex) {
  if (vertex.pinned || vertex.state != DiffState::kUnchanged) return true;
  return absl::c_any_of(kSides, [&](Side side) {
    const HloInstruction* instruction = vertex.on(side);
    return instruction != nullptr && (instruction->is_root() || instruction->HasControlEdges());
  });
}

bool IsWeight(const HloInstruction& parameter) {
  return absl::c_all_of(parameter.uses(), [](const HloInstruction::Use& use) {
    return use.operand_index == 1 && IsContraction(use.user->opcode());
  });
}

bool OnlyJoinsACrowd(const HloInstruction& parameter) {
  return absl::c_all_of(parameter.uses(), [](const HloInstruction::Use& use) {
    return use.user->operands().size() > kMaxFan / 2;
  });
}

bool IsUnusedOnSomeSide(const Vertex& vertex) {
  return absl::c_any_of(kSides, [&](Side side) {
    return vertex.on(side) != nullptr && vertex.on(side)->uses().empty();
  });
}

// Loop state that goes from the parameter straight back into its own slot.
bool IsPassedAlong(const HloInstruction& read) {
  const HloInstruction::Use& use = read.uses().front();
  return read.operand(0)->opcode() == Opcode::kParameter && read.uses().size() == 1 &&
         use.user->is_root() && use.user->opcode() == Opcode::kTuple &&
         use.operand_index == read.tuple_index();
}

bool Folds(const Graph& graph, int32_t vertex, bool large, const std::vector<Form>& forms) {
  if (MustBeBox(graph[vertex]) || IsUnusedOnSomeSide(graph[vertex])) return false;
  const HloInstruction& instruction = graph[vertex].any();
  const absl::Span<const Link> inputs = graph.inputs(vertex);
  if (instruction.opcode() == Opcode::kConstant) return inputs.empty();
  if (instruction.opcode() == Opcode::kParameter) {
    // The state of a loop is what its body is about.
    return inputs.empty() && !instruction.shape().is_tuple() &&
           (large || IsWeight(instruction) || OnlyJoinsACrowd(instruction));
  }
  if (inputs.size() != 1 || instruction.operand_count() != 1) return false;
  const int32_t source = inputs.front().from;
  if (source >= vertex) return false;  // So that chips cannot form a cycle.
  const HloInstruction& operand = graph[source].any();
  if (instruction.opcode() == Opcode::kBroadcast) {
    return forms[source] == Form::kChip && operand.shape().is_scalar() &&
           operand.opcode() == Opcode::kConstant;
  }
  if (instruction.opcode() != Opcode::kGetTupleElement) return false;
  if (forms[source] == Form::kChip) return true;
  const size_t reads = graph.outputs(source).size();
  if (operand.opcode() != Opcode::kParameter) return reads > kMaxFan / 2;
  return large || reads > kMaxFan || IsPassedAlong(instruction);
}

void FoldGroup(const Graph& graph, VertexRange group, bool large, std::vector<Form>& forms) {
  for (int32_t vertex = group.begin; vertex < group.end; ++vertex) {
    if (Folds(graph, vertex, large, forms)) forms[vertex] = Form::kChip;
  }
}

void FoldUnused(const Graph& graph, VertexRange group, Folding& folding) {
  std::map<int32_t, std::vector<int32_t>> by_source;  // Parameters have none.
  for (int32_t vertex = group.begin; vertex < group.end; ++vertex) {
    if (MustBeBox(graph[vertex]) || !graph.outputs(vertex).empty()) continue;
    const Opcode opcode = graph[vertex].any().opcode();
    const absl::Span<const Link> inputs = graph.inputs(vertex);
    if (opcode == Opcode::kParameter && inputs.empty()) by_source[kNoVertex].push_back(vertex);
    if (opcode == Opcode::kGetTupleElement && inputs.size() == 1)
      by_source[inputs.front().from].push_back(vertex);
  }
  for (const auto& [source, vertices] : by_source) {
    if (vertices.size() < kLeastUnusedToFold) continue;
    std::vector<int32_t>& rest = folding.unused[vertices.front()];
    rest.assign(vertices.begin() + 1, vertices.end());
    for (const int32_t vertex : rest) folding.forms[vertex] = Form::kChip;
  }
}

// The anchors, and all that can be reached from them in one direction.
VertexSet Reach(const Graph& graph, std::vector<int32_t> pending, bool downwards) {
  VertexSet reached(graph.size());
  for (const int32_t anchor : pending) reached[anchor] = true;
  while (!pending.empty()) {
    const int32_t vertex = pending.back();
    pending.pop_back();
    for (const Link& link : downwards ? graph.outputs(vertex) : graph.inputs(vertex)) {
      const int32_t next = downwards ? link.to : link.from;
      if (!reached[next]) pending.push_back(next);
      reached[next] = true;
    }
  }
  return reached;
}

// Adds the boxes nearest to `centre`. It looks through chips, but not through hubs.
void AddNeighbourhood(const Graph& graph, const std::vector<Form>& forms, int32_t centre,
                      int radius, VertexSet& kept) {
  absl::flat_hash_set<int32_t> seen = {centre};
  std::vector<std::pair<int32_t, int>> queue = {{centre, 0}};
  size_t boxes = 0;
  for (size_t next = 0; next < queue.size() && boxes < kNeighbourhoodSize; ++next) {
    const auto [vertex, distance] = queue[next];
    kept[vertex] = true;
    if (forms[vertex] == Form::kBox) ++boxes;
    const bool is_hub = graph.inputs(vertex).size() + graph.outputs(vertex).size() > kMaxFan;
    if (vertex != centre && is_hub) continue;
    const auto visit = [&, distance = distance](int32_t other, bool is_user) {
      // A constant's other users have nothing to do with this one.
      const bool is_chip = forms[other] == Form::kChip;
      if (is_chip && !is_user && graph[other].any().opcode() != Opcode::kGetTupleElement) return;
      if (distance < radius && seen.insert(other).second) {
        queue.emplace_back(other, distance + (is_chip ? 0 : 1));
      }
    };
    for (const Link& link : graph.inputs(vertex)) visit(link.from, /*is_user=*/false);
    for (const Link& link : graph.outputs(vertex)) visit(link.to, /*is_user=*/true);
  }
}

VertexSet InFocus(const Graph& graph, const Focus& focus, const std::vector<int32_t>& anchors,
                  const std::vector<Form>& forms) {
  if (focus.kind == Focus::Kind::kDependencies) return Reach(graph, anchors, /*downwards=*/false);
  if (focus.kind == Focus::Kind::kDependents) return Reach(graph, anchors, /*downwards=*/true);
  VertexSet kept(graph.size());
  if (focus.kind == Focus::Kind::kPlace) {
    for (const int32_t anchor : anchors) kept[anchor] = true;
    return kept;
  }
  if (focus.kind == Focus::Kind::kPaths) {
    const VertexSet above = Reach(graph, anchors, /*downwards=*/false);
    const VertexSet below = Reach(graph, anchors, /*downwards=*/true);
    for (int32_t vertex = 0; vertex < graph.size(); ++vertex) {
      kept[vertex] = above[vertex] && below[vertex];
    }
    return kept;
  }
  for (size_t i = 0; i < anchors.size(); ++i) {
    AddNeighbourhood(graph, forms, anchors[i], i == 0 ? kNeighbourhoodRadius : 1, kept);
  }
  return kept;
}

void HideOutsideFocus(const Graph& graph, const Focus& focus, std::vector<Form>& forms) {
  std::vector<int32_t> anchors;
  for (const InstructionRef anchor : focus.anchors) {
    int32_t vertex = graph.Find(anchor);
    if (vertex == kNoVertex) continue;
    while (graph[vertex].container != kNoVertex) vertex = graph[vertex].container;
    anchors.push_back(vertex);
  }
  if (anchors.empty()) return;  // The focus is on another computation.
  const VertexSet kept = InFocus(graph, focus, anchors, forms);
  for (int32_t vertex = 0; vertex < graph.size(); ++vertex) {
    const int32_t container = graph[vertex].container;
    const bool hidden = container != kNoVertex ? forms[container] == Form::kHidden
                                               : forms[vertex] == Form::kBox && !kept[vertex];
    if (hidden) forms[vertex] = Form::kHidden;
  }
}

}  // namespace

Folding Fold(const Graph& graph, const std::optional<Focus>& focus) {
  Folding folding = {std::vector<Form>(graph.size(), Form::kBox)};
  const auto fold = [&](VertexRange group) {
    FoldGroup(graph, group, group.end - group.begin > kLarge, folding.forms);
    if (!focus) FoldUnused(graph, group, folding);  // A focus may hide the box that counts them.
  };
  fold(graph.top());
  for (int32_t vertex = 0; vertex < graph.size(); ++vertex) fold(graph[vertex].contents);
  if (focus) HideOutsideFocus(graph, *focus, folding.forms);
  return folding;
}

}  // namespace hloscope
