#include "core/picture/picture.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/analysis/shared.h"
#include "core/ir/post_order.h"
#include "core/picture/title.h"

namespace hloscope {
namespace {

constexpr size_t kMaxOpenedAtTop = 60;
constexpr size_t kMaxSectionsSkipped = 3;

// What tells sections apart is their heavy work, however little of it there is.
int Prominence(OpCategory category) {
  switch (category) {
    case OpCategory::kContraction:
    case OpCategory::kCommunication:
    case OpCategory::kFusion:
    case OpCategory::kCall:
      return 2;
    case OpCategory::kReduction:
      return 1;
    default:
      return 0;
  }
}

// Walks up from the end, into the longest chain first, so that a short one lands beside its user.
std::vector<int32_t> DepthFirst(const Graph& graph, absl::Span<const int32_t> boxes) {
  std::vector<int32_t> depth(graph.size());  // 0 for what is not a box.
  const auto operands_of = [&](int32_t box) {
    std::vector<int32_t> operands;
    for (const Link& link : graph.inputs(box)) {
      // It looks through a folded read of a tuple.
      const bool is_read = depth[link.from] == 0 && graph.inputs(link.from).size() == 1;
      const int32_t from = is_read ? graph.inputs(link.from).front().from : link.from;
      if (depth[from] > 0) operands.push_back(from);
    }
    absl::c_stable_sort(operands, [&](int32_t a, int32_t b) { return depth[a] > depth[b]; });
    return operands;
  };
  for (const int32_t box : boxes) {
    const std::vector<int32_t> operands = operands_of(box);
    depth[box] = operands.empty() ? 1 : depth[operands.front()] + 1;
  }
  return StablePostOrder(std::vector(boxes.rbegin(), boxes.rend()), operands_of);
}

using OpcodeCounts = std::array<int32_t, 256>;

std::vector<std::pair<Opcode, int32_t>> Listed(const OpcodeCounts& counts) {
  std::vector<std::pair<Opcode, int32_t>> ops;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) ops.emplace_back(static_cast<Opcode>(i), counts[i]);
  }
  return ops;
}

void Tally(const Graph& graph, Section& section) {
  OpcodeCounts counts = {};
  for (const int32_t vertex : section.vertices) {
    const Opcode opcode = graph[vertex].any().opcode();
    ++counts[static_cast<size_t>(opcode)];
    ++section.categories[static_cast<size_t>(Info(opcode).category)];
    if (graph[vertex].state != DiffState::kUnchanged) ++section.change_count;
  }
  section.opcodes = Listed(counts);
}

}  // namespace

Picture::Picture(Subject subject)
    : subject_(std::move(subject)), graph_(subject_), folding_(Fold(graph_, subject_.focus)) {
  Cut();
  for (const Side side : kSides) FindLocations(side);
}

int32_t Picture::SectionOf(InstructionRef instruction) const {
  const int32_t vertex = graph_.Find(instruction);
  return vertex == kNoVertex ? -1 : location(vertex, instruction.side).section;
}

absl::Span<const int32_t> Picture::UnusedWith(int32_t box) const {
  const auto found = folding_.unused.find(box);
  return found == folding_.unused.end() ? absl::Span<const int32_t>() : found->second;
}

std::string Picture::Title(int32_t first, int32_t last) const {
  if (first == last) return sections_[first].title;
  constexpr size_t kStride = 8;  // It is asked for in every frame.
  std::vector<int32_t> sample;
  for (int32_t section = first; section <= last; ++section) {
    const std::vector<int32_t>& vertices = sections_[section].vertices;
    for (size_t i = 0; i < vertices.size(); i += kStride) sample.push_back(vertices[i]);
  }
  sample.back() = sections_[last].vertices.back();
  return TitleOf(graph_, map_.get(), sample);
}

std::vector<std::pair<Opcode, int32_t>> Picture::Ops(int32_t first, int32_t last) const {
  OpcodeCounts counts = {};
  for (int32_t section = first; section <= last; ++section) {
    for (const auto& [opcode, count] : sections_[section].opcodes)
      counts[static_cast<size_t>(opcode)] += count;
  }
  std::vector<std::pair<Opcode, int32_t>> ops = Listed(counts);
  std::ranges::sort(ops, {}, [](const auto& op) {
    return std::tuple(-Prominence(Info(op.first).category), -op.second, Spelling(op.first));
  });
  return ops;
}

std::string Picture::MainOps(int32_t first, int32_t last) const {
  std::vector<std::pair<Opcode, int32_t>> ops = Ops(first, last);
  ops.resize(std::min(ops.size(), kMainOpCount));
  return absl::StrJoin(ops, ", ", [](std::string* out, const auto& op) {
    absl::StrAppend(out, op.second, " ", Spelling(op.first));
  });
}

std::vector<int32_t> Picture::BoxesOf(VertexRange group) const {
  std::vector<int32_t> boxes;
  bool in_order = true;
  for (int32_t vertex = group.begin; vertex < group.end; ++vertex) {
    if (form(vertex) != Form::kBox) continue;
    boxes.push_back(vertex);
    for (const Link& link : graph_.inputs(vertex)) in_order &= link.from < vertex;
  }
  if (in_order) return boxes;
  // The two sides of a diff may disagree on the order.
  return StablePostOrder(boxes, [&](int32_t vertex) {
    std::vector<int32_t> needed;
    for (const Link& link : graph_.inputs(vertex)) {
      const bool in_group = group.begin <= link.from && link.from < group.end;
      if (in_group && form(link.from) == Form::kBox) needed.push_back(link.from);
    }
    return needed;
  });
}

// Name scopes cannot be cut along: they are often missing, huge, or cyclic. Runs of the text order
// keep most edges. A schedule, though, starts all that it can at once, which would fill whole
// sections with loose ends.
void Picture::Cut() {
  std::vector<int32_t> boxes = BoxesOf(graph_.top());
  const size_t count = boxes.size() <= kMaxUncut ? std::min<size_t>(boxes.size(), 1)
                                                 : (boxes.size() + kSectionSize - 1) / kSectionSize;
  if (count > 1 && graph_[boxes.front()].any().parent()->parent()->header().is_scheduled)
    boxes = DepthFirst(graph_, boxes);
  if (count > 1) {
    const ModuleDiff* diff = subject_.diff.get();
    map_ = SharedMap(!diff ? subject_.module : subject_.pair->after ? diff->after : diff->before);
  }
  for (size_t i = 0; i < count; ++i) {
    Section& section = sections_.emplace_back();
    section.vertices.assign(boxes.begin() + boxes.size() * i / count,
                            boxes.begin() + boxes.size() * (i + 1) / count);
    section.title = TitleOf(graph_, map_.get(), section.vertices);
    Tally(graph_, section);
  }
}

void Picture::FindLocations(Side side) {
  std::vector<Location>& locations = locations_[ToIndex(side)];
  locations.resize(graph_.size());
  for (int32_t section = 0; section < sections_.size(); ++section) {
    const std::vector<int32_t>& boxes = sections_[section].vertices;
    for (size_t i = 0; i < boxes.size(); ++i) {
      const float depth = (static_cast<float>(i) + 0.5f) / static_cast<float>(boxes.size());
      locations[boxes[i]] = {.section = section, .box = boxes[i], .depth = depth};
    }
  }
  for (int32_t vertex = graph_.top().end; vertex < graph_.size(); ++vertex) {
    if (form(vertex) != Form::kBox) continue;
    locations[vertex] = locations[graph_[vertex].container];
    locations[vertex].box = vertex;
  }
  for (const auto& [box, chips] : folding_.unused) {
    for (const int32_t chip : chips) {
      locations[chip] = locations[box];
      locations[chip].chip = chip;
    }
  }
  // Backwards, because a chip that is folded into another comes before it.
  for (int32_t vertex = graph_.size() - 1; vertex >= 0; --vertex) {
    if (form(vertex) != Form::kChip) continue;
    for (const Link& link : graph_.outputs(vertex)) {
      if (!(link.sides & SidesOf(side)) || locations[link.to].section < 0) continue;
      locations[vertex] = locations[link.to];
      if (form(link.to) != Form::kBox) continue;
      locations[vertex].chip = vertex;
      break;
    }
  }
}

int32_t Picture::Opening() const {
  if (subject_.focus && !subject_.focus->anchors.empty()) {
    const int32_t anchor = graph_.Find(subject_.focus->anchors.front());
    if (anchor != kNoVertex) return anchor;
  }
  for (const Section& section : sections_) {
    if (section.change_count == 0) continue;
    return *absl::c_find_if(section.vertices, [&](int32_t vertex) {
      return graph_[vertex].state != DiffState::kUnchanged;
    });
  }
  if (sections_.empty()) return kNoVertex;
  // A large computation begins with a great deal of unpacking.
  const bool large = sections_.size() > 1 || sections_.front().vertices.size() > kMaxOpenedAtTop;
  for (size_t i = 0; large && i < std::min(sections_.size(), kMaxSectionsSkipped); ++i) {
    for (const int32_t vertex : sections_[i].vertices) {
      const bool joined = absl::c_any_of(graph_.outputs(vertex), [&](const Link& link) {
        return location(link.to, Side::kAfter).section == i;
      });
      if (joined && Prominence(Info(graph_[vertex].any().opcode()).category) > 1) return vertex;
    }
  }
  // In a small one, a loop is what the rest is there for.
  const std::vector<int32_t>& first = sections_.front().vertices;
  const auto loop = absl::c_find_if(
      first, [&](int32_t vertex) { return graph_[vertex].any().opcode() == Opcode::kWhile; });
  return loop != first.end() ? *loop : first.front();
}

}  // namespace hloscope
