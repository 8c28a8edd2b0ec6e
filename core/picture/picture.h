#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/picture/fold.h"
#include "core/picture/graph.h"
#include "core/picture/style.h"
#include "core/picture/subject.h"

namespace hloscope {

class ModuleMap;

using CategoryCounts = std::array<int32_t, kOpCategoryCount>;

// A run of boxes that Graphviz lays out together.
struct Section {
  std::vector<int32_t> vertices;                    // Operands first, unless there is a cycle.
  std::string title;                                // See TitleOf.
  std::vector<std::pair<Opcode, int32_t>> opcodes;  // How many of them have each.
  CategoryCounts categories = {};
  int32_t change_count = 0;
};

// Where to look for a vertex.
struct Location {
  int32_t section = -1;      // -1 if it is nowhere, which only a focus brings about.
  int32_t box = kNoVertex;   // Itself, or a user.
  int32_t chip = kNoVertex;  // The chip on that box that stands for it, if it is folded.
  float depth = 0;           // How far through its section that box comes, from 0 to 1.
};

// A subject, folded and cut into sections but not yet laid out. Takes time in step with its size.
class Picture {
 public:
  static constexpr size_t kMaxUncut = 300;
  static constexpr size_t kSectionSize = 200;
  static constexpr size_t kMainOpCount = 4;

  explicit Picture(Subject subject);

  const Subject& subject() const { return subject_; }
  bool is_diff() const { return subject_.diff != nullptr; }
  const Graph& graph() const { return graph_; }
  Form form(int32_t vertex) const { return folding_.forms[vertex]; }
  // The unused parameters or reads that are folded into a box of their kind.
  absl::Span<const int32_t> UnusedWith(int32_t box) const;
  const std::vector<Section>& sections() const { return sections_; }
  const Location& location(int32_t vertex, Side side) const {
    return locations_[ToIndex(side)][vertex];
  }
  int32_t SectionOf(InstructionRef instruction) const;  // -1 if it is not shown.

  // These three are of a range of sections, both ends included.
  std::string Title(int32_t first, int32_t last) const;
  // How many boxes have each opcode, heavy work first.
  std::vector<std::pair<Opcode, int32_t>> Ops(int32_t first, int32_t last) const;
  // The first few of those: "4 dot, 2 reduce, 31 multiply".
  std::string MainOps(int32_t first, int32_t last) const;

  // The boxes of a computation, in the order in which they are cut and laid out.
  std::vector<int32_t> BoxesOf(VertexRange group) const;
  // What to look at first: the anchor of a focus, else the first change, else the first heavy op of
  // a large computation, else the first loop, else the first box. kNoVertex if there is no box.
  int32_t Opening() const;

 private:
  void Cut();
  void FindLocations(Side side);

  Subject subject_;
  std::shared_ptr<const ModuleMap> map_;  // For titles; null if there is only one section.
  Graph graph_;
  Folding folding_;
  std::vector<Section> sections_;
  std::vector<Location> locations_[2];
};

}  // namespace hloscope
