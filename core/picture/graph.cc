#include "core/picture/graph.h"

#include <algorithm>
#include <numeric>

namespace hloscope {
namespace {

constexpr int64_t kMaxOpenedInstructions = 300;

InstructionSpan InputsOf(const HloInstruction* instruction, bool control) {
  if (instruction == nullptr) return {};
  return control ? InstructionSpan(instruction->control_predecessors()) : instruction->operands();
}

}  // namespace

bool CanOpenInPlace(const HloInstruction& instruction) {
  const Opcode opcode = instruction.opcode();
  return (opcode == Opcode::kFusion || opcode == Opcode::kCall) &&
         instruction.callees().size() == 1 &&
         instruction.callee()->instruction_count() <= kMaxOpenedInstructions;
}

Graph::Graph(const Subject& subject) {
  const HloComputation* computation = nullptr;
  if (subject.diff != nullptr) {
    computation = subject.pair->latest();
    by_id_[0].assign(subject.diff->before->instruction_id_limit(), kNoVertex);
    by_id_[1].assign(subject.diff->after->instruction_id_limit(), kNoVertex);
  } else if (subject.module != nullptr) {
    computation = subject.module->Find(subject.computation);
    by_id_[1].assign((subject.planned ? subject.planned : subject.module)->instruction_id_limit(),
                     kNoVertex);
  }
  if (computation != nullptr) top_ = AddComputation(subject, computation, kNoVertex);
  if (!subject.opened.empty()) OpenInPlace(subject);

  const auto pin = [&](InstructionRef instruction) {
    if (const int32_t found = Find(instruction); found != kNoVertex) vertices_[found].pinned = true;
  };
  for (const auto& [instruction, shape] : subject.pinned) pin(instruction);
  if (subject.focus) std::ranges::for_each(subject.focus->anchors, pin);

  inputs_.starts.push_back(0);
  for (int32_t vertex = 0; vertex < size(); ++vertex) {
    const auto planned = subject.operands.find(vertices_[vertex].any().id());
    if (planned != subject.operands.end()) {
      AddPlannedInputs(vertex, planned->second);
    } else {
      AddInputs(vertex, /*control=*/false);
    }
    AddInputs(vertex, /*control=*/true);
    inputs_.starts.push_back(static_cast<int32_t>(inputs_.links.size()));
  }
  IndexOutputs();
}

int32_t Graph::Find(InstructionRef instruction) const {
  const std::vector<int32_t>& table = by_id_[ToIndex(instruction.side)];
  return ToIndex(instruction.id) < table.size() ? table[ToIndex(instruction.id)] : kNoVertex;
}

VertexRange Graph::AddComputation(const Subject& subject, const HloComputation* computation,
                                  int32_t container) {
  const int32_t begin = size();
  const auto add = [&](const HloInstruction* before, const HloInstruction* after, DiffState state) {
    if (before != nullptr) by_id_[0][ToIndex(before->id())] = size();
    if (after != nullptr) by_id_[1][ToIndex(after->id())] = size();
    vertices_.push_back({.before = before, .after = after, .state = state, .container = container});
  };
  if (subject.diff == nullptr) {
    for (const HloInstruction* instruction : computation->instructions()) {
      add(nullptr, instruction, DiffState::kUnchanged);
    }
    for (const InstructionId id : subject.added) {
      if (container == kNoVertex) add(nullptr, subject.planned->Find(id), DiffState::kAdded);
    }
    return {begin, size()};
  }
  const ComputationDiff& pair = subject.diff->Of(computation);
  for (const int32_t index : pair.instructions) {
    const InstructionDiff& entry = subject.diff->instructions[index];
    const auto here = [&](Side side) { return pair.Holds(entry, side); };
    if (here(Side::kBefore) || here(Side::kAfter)) {
      add(here(Side::kBefore), here(Side::kAfter), entry.state);
    }
  }
  return {begin, size()};
}

// A computation opens only once, however many callers it has, so an instruction has one vertex.
void Graph::OpenInPlace(const Subject& subject) {
  for (int32_t vertex = 0; vertex < size(); ++vertex) {
    const Vertex& caller = vertices_[vertex];
    const bool wanted = subject.opened.contains(caller.Ref(kBeforeSide)) ||
                        subject.opened.contains(caller.Ref(kAfterSide));
    if (!wanted || !CanOpenInPlace(caller.any())) continue;
    const HloComputation* callee = caller.any().callee();
    if (callee->root() == nullptr) continue;
    if (Find({callee->root()->id(), caller.Ref().side}) != kNoVertex) continue;
    const VertexRange contents = AddComputation(subject, callee, vertex);
    vertices_[vertex].contents = contents;
  }
}

void Graph::AddInputs(int32_t vertex, bool control) {
  const InstructionSpan before = InputsOf(vertices_[vertex].before, control);
  const InstructionSpan after = InputsOf(vertices_[vertex].after, control);
  for (int32_t i = 0; i < std::max(before.size(), after.size()); ++i) {
    const int32_t was = i < before.size() ? Find({before[i]->id(), Side::kBefore}) : kNoVertex;
    const int32_t is = i < after.size() ? Find({after[i]->id(), Side::kAfter}) : kNoVertex;
    const auto add = [&](int32_t from, Sides sides) {
      if (from != kNoVertex)
        inputs_.links.push_back({from, vertex, control ? Link::kControl : i, sides});
    };
    if (was == is) {
      add(is, kBothSides);
    } else {
      add(was, kBeforeSide);
      add(is, kAfterSide);
    }
  }
}

void Graph::AddPlannedInputs(int32_t vertex, absl::Span<const InstructionId> operands) {
  for (int32_t i = 0; i < operands.size(); ++i) {
    const int32_t from = Find({operands[i]});
    if (from != kNoVertex) inputs_.links.push_back({from, vertex, i, kAfterSide});
  }
}

void Graph::IndexOutputs() {
  outputs_.starts.assign(size() + 1, 0);
  for (const Link& link : inputs_.links) ++outputs_.starts[link.from + 1];
  std::partial_sum(outputs_.starts.begin(), outputs_.starts.end(), outputs_.starts.begin());
  std::vector<int32_t> next = outputs_.starts;
  outputs_.links.resize(inputs_.links.size());
  for (const Link& link : inputs_.links) outputs_.links[next[link.from]++] = link;
}

}  // namespace hloscope
