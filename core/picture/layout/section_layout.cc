#include "core/picture/layout/section_layout.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/picture/layout/arrange.h"
#include "core/picture/layout/chip_runs.h"

namespace hloscope {
namespace {

constexpr double kMinBoxWidth = 172;
constexpr double kWidthQuantum = 28;  // Few distinct widths look calm, and hit the cache.
constexpr double kContentsPadding = 18;
constexpr size_t kMaxUserStubs = 2;
constexpr int kMaxChipColumns = 4;
constexpr int64_t kMaxOperandsInAPlace = 6;
// Of a diff up to this many boxes, and wider than a pane can show, each side may be laid out alone.
constexpr size_t kMaxBoxesApart = 60;
constexpr double kMaxSharedWidth = 400;
constexpr size_t kMaxValue = 36;
constexpr size_t kMaxOperandList = 7;

template <typename Map>
const typename Map::mapped_type* Lookup(const Map& map, InstructionRef key) {
  const auto found = map.find(key);
  return found == map.end() ? nullptr : &found->second;
}

// Lays out the boxes of one section, or those inside one opened box.
class GroupLayouter {
 public:
  GroupLayouter(const Picture& picture, std::vector<int32_t> vertices, Sides sides,
                const TextMeasurer& measure, LayoutWorker& worker, const Cancellation& cancellation)
      : picture_(picture),
        graph_(picture.graph()),
        vertices_(std::move(vertices)),
        sides_(sides),
        measure_(measure),
        worker_(worker),
        cancellation_(cancellation) {}

  absl::StatusOr<SectionLayout> Run();

 private:
  int32_t TailOf(const Link& link) const;
  std::vector<Arc> CandidateArcs() const;
  absl::Status ChooseEdges();
  Edge MakeEdge(const Arc& arc) const;
  bool IsDrawn(const Link& link) const { return drawn_.contains({link.from, link.to}); }

  Box MakeBox(int32_t vertex) const;
  bool IsOfInterest(const Link& link) const;
  bool IsInFocus(int32_t vertex) const;
  void AddOperandChips(Box& box) const;
  std::vector<Chip> UserStubs(int32_t vertex, Side side) const;
  void Measure(Box& box) const;

  const Picture& picture_;
  const Graph& graph_;
  const std::vector<int32_t> vertices_;
  const Sides sides_;
  const TextMeasurer& measure_;
  LayoutWorker& worker_;
  const Cancellation& cancellation_;
  std::vector<Arc> arcs_;
  absl::flat_hash_set<std::pair<int32_t, int32_t>> drawn_;  // Their ends, as vertices.
};

// Appends a chip, unless one of the last few reads the same on the other side and can serve both.
void AddChip(Chip chip, std::vector<Chip>& chips, size_t lookback) {
  const auto recent = chips.end() - std::min(lookback, chips.size());
  const auto twin = std::find_if(recent, chips.end(), [&](const Chip& other) {
    return other.vertex == chip.vertex && other.operand == chip.operand && other.text == chip.text;
  });
  if (twin != chips.end()) {
    twin->sides = twin->sides | chip.sides;
  } else {
    chips.push_back(std::move(chip));
  }
}

// Where a link's edge would start. The result of a loop or a call is joined to its users even where
// the reads between them are folded, so that the flow stays visible.
int32_t GroupLayouter::TailOf(const Link& link) const {
  int32_t tail = link.from;
  while (picture_.form(tail) == Form::kChip &&
         graph_[tail].any().opcode() == Opcode::kGetTupleElement) {
    tail = graph_.inputs(tail).front().from;
  }
  return graph_[tail].any().opcode() == Opcode::kParameter ? link.from : tail;
}

// Leaves out what leads backwards, which only a cycle does, and wide fans, which would each take a
// rank many screens across. The path of a plan is kept through those.
std::vector<Arc> GroupLayouter::CandidateArcs() const {
  absl::flat_hash_map<int32_t, int32_t> earlier;
  std::vector<Arc> arcs;
  std::vector<size_t> fan_out(vertices_.size());
  std::vector<size_t> fan_in(vertices_.size());
  std::vector<int32_t> last_head(vertices_.size(), -1);
  for (int32_t head = 0; head < vertices_.size(); ++head) {
    for (const Link& link : graph_.inputs(vertices_[head])) {
      if (!(link.sides & sides_)) continue;
      const auto tail = earlier.find(TailOf(link));
      if (tail == earlier.end() || std::exchange(last_head[tail->second], head) == head) continue;
      arcs.push_back({tail->second, head});
      ++fan_out[tail->second];
      ++fan_in[head];
    }
    earlier[vertices_[head]] = head;
  }
  std::erase_if(arcs, [&](const Arc& arc) {
    if (graph_[vertices_[arc.tail]].pinned && graph_[vertices_[arc.head]].pinned) return false;
    const bool is_cut = picture_.sections().size() > 1;
    const bool gathers = is_cut && graph_.inputs(vertices_[arc.head]).size() > 2 * kMaxFan;
    return fan_out[arc.tail] > kMaxFan || fan_in[arc.head] > kMaxFan || gathers;
  });
  return arcs;
}

absl::Status GroupLayouter::ChooseEdges() {
  const std::vector<Arc> candidates = CandidateArcs();
  HLOSCOPE_ASSIGN_OR_RETURN(
      const std::vector<bool> kept,
      ArcsWithinBudget(static_cast<int32_t>(vertices_.size()), candidates, worker_, cancellation_));
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (!kept[i]) continue;
    arcs_.push_back(candidates[i]);
    drawn_.emplace(vertices_[candidates[i].tail], vertices_[candidates[i].head]);
  }
  return absl::OkStatus();
}

Edge GroupLayouter::MakeEdge(const Arc& arc) const {
  Edge edge = {.tail = arc.tail, .head = arc.head};
  const int32_t user = vertices_[arc.head];
  for (const Side side : kSides) {
    std::string& operands = edge.operands[ToIndex(side)];
    int mine = 0;
    int others = 0;
    for (const Link& link : graph_.inputs(user)) {
      if (!(link.sides & sides_ & SidesOf(side))) continue;
      const bool is_mine = TailOf(link) == vertices_[arc.tail];
      if (is_mine) edge.sides = edge.sides | SidesOf(side);
      if (link.operand == Link::kControl) continue;
      if (is_mine) edge.data_sides = edge.data_sides | SidesOf(side);
      if (!IsDrawn(link)) continue;
      ++(is_mine ? mine : others);
      if (is_mine) absl::StrAppend(&operands, operands.empty() ? "" : ",", link.operand);
    }
    if (mine == 0) continue;
    // A lone edge is the operand that no chip numbers.
    const bool order_matters = others > 0 && !IsCommutative(graph_[user].on(side)->opcode());
    operands = order_matters || mine > 1 ? Elide(operands, kMaxOperandList) : "";
  }
  return edge;
}

// In a place, whether an operand that no edge comes from is worth a chip: not if it is one of a
// crowd, or leads only further from the change.
bool GroupLayouter::IsOfInterest(const Link& link) const {
  const Vertex& user = graph_[link.to];
  if (user.any().operand_count() > kMaxOperandsInAPlace) return false;
  return user.state != DiffState::kUnchanged || user.container != kNoVertex;
}

bool GroupLayouter::IsInFocus(int32_t vertex) const {
  const std::optional<Focus>& focus = picture_.subject().focus;
  return focus && !focus->anchors.empty() && graph_.Find(focus->anchors.front()) == vertex;
}

void GroupLayouter::AddOperandChips(Box& box) const {
  for (const Link& link : graph_.inputs(box.vertex)) {
    if (IsDrawn(link)) continue;
    const bool folded = picture_.form(link.from) == Form::kChip;
    if (picture_.subject().is_place() && !IsOfInterest(link)) continue;
    for (const Side side : kSides) {
      if (!(link.sides & sides_ & SidesOf(side))) continue;
      const HloInstruction& operand = *graph_[link.from].on(side);
      std::string text;
      if (link.operand == Link::kControl) {
        text = "after ";
      } else if (graph_[box.vertex].on(side)->operand_count() > 1) {
        text = absl::StrCat(link.operand, ": ");
      }
      text += folded ? ChipText(operand) : "↑ " + BriefName(operand);
      AddChip({folded ? Chip::Kind::kFolded : Chip::Kind::kOperandStub, SidesOf(side), link.from,
               link.operand, std::move(text)},
              box.chips, /*lookback=*/1);
    }
  }
}

// The first few users that no edge leads to. The last stub counts the rest.
std::vector<Chip> GroupLayouter::UserStubs(int32_t vertex, Side side) const {
  std::vector<Chip> stubs;
  int64_t rest = 0;
  int32_t previous = kNoVertex;
  for (const Link& link : graph_.outputs(vertex)) {
    if (!(link.sides & SidesOf(side)) || IsDrawn(link)) continue;
    if (std::exchange(previous, link.to) == link.to) continue;
    // A folded read needs no stub if an edge leads to its chip, or it is one of a parameter's few.
    const Location& location = picture_.location(link.to, side);
    const bool nearby = graph_[vertex].any().opcode() == Opcode::kParameter &&
                        location.section == picture_.location(vertex, side).section &&
                        graph_.outputs(vertex).size() <= kMaxFan;
    if (picture_.form(link.to) == Form::kChip &&
        (nearby || drawn_.contains({vertex, location.box})))
      continue;
    if (stubs.size() == kMaxUserStubs) {
      ++rest;
      continue;
    }
    stubs.push_back({.kind = Chip::Kind::kUserStub,
                     .sides = SidesOf(side),
                     .vertex = link.to,
                     .text = "↓ " + BriefName(*graph_[link.to].on(side))});
  }
  if (rest > 0) absl::StrAppend(&stubs.back().text, " +", rest);
  return stubs;
}

Box GroupLayouter::MakeBox(int32_t vertex) const {
  const Vertex& self = graph_[vertex];
  Box box = {.vertex = vertex, .sides = sides_};
  AddOperandChips(box);
  box.chips = MergeRuns(graph_, std::move(box.chips));
  if (!IsInFocus(vertex)) box.chips = MergeCrowd(graph_, std::move(box.chips));
  if (const absl::Span<const int32_t> unused = picture_.UnusedWith(vertex); !unused.empty()) {
    box.chips.push_back({.sides = self.sides(),
                         .vertex = unused.front(),
                         .text = UnusedText(self.any(), unused.size()),
                         .followers = {unused.begin() + 1, unused.end()}});
  }
  for (const Side side : kSides) {
    if (self.on(side) == nullptr) continue;
    Label& label = box.labels[ToIndex(side)];
    label = LabelOf(*self.on(side));
    if (const std::string* value = Lookup(picture_.subject().values, self.Ref(SidesOf(side)))) {
      label.value = Elide(*value, kMaxValue);
    }
    if (picture_.subject().is_place() || !(sides_ & SidesOf(side))) continue;
    for (Chip& stub : UserStubs(vertex, side))
      AddChip(std::move(stub), box.chips, 2 * kMaxUserStubs);
  }
  if (self.sides() == kBothSides && self.state != DiffState::kUnchanged &&
      self.before->shape() != self.after->shape()) {
    ShapeChangeText change = DescribeShapeChange(self.before->shape(), self.after->shape());
    box.labels[0].shape = box.labels[1].old_shape = change.before;
    box.labels[1].shape = std::move(change.after);
  }
  Measure(box);
  return box;
}

void GroupLayouter::Measure(Box& box) const {
  double width = 0;
  int lines = 0;
  for (const Side side : kSides) {
    const HloInstruction* instruction = graph_[box.vertex].on(side);
    if (instruction == nullptr) continue;
    const Label& label = box.label(side);
    double head = measure_(label.opcode, Font::kTitle) + 2 * card::kWordGap +
                  measure_(label.name, Font::kName) + (label.enterable ? card::kIconWidth : 0);
    if (!label.detail.empty()) head += card::kWordGap + measure_(label.detail, Font::kText);
    width = std::max({width, head, measure_(label.shape, Font::kShape),
                      measure_(label.old_shape, Font::kShape), measure_(label.value, Font::kName)});
    bool two_shapes = !label.old_shape.empty();
    const std::optional<Shape>* planned =
        Lookup(picture_.subject().pinned, {instruction->id(), side});
    if (planned != nullptr && planned->has_value()) {
      const ShapeChangeText change = DescribeShapeChange(instruction->shape(), **planned);
      width = std::max(
          {width, measure_(change.before, Font::kShape), measure_(change.after, Font::kShape)});
      two_shapes = true;
    }
    lines = std::max(lines, int{two_shapes} + int{!label.value.empty()});
  }
  for (Chip& chip : box.chips) {
    chip.width = measure_(chip.text, Font::kChip) + 2 * card::kChipPadding;
    box.column_width = std::max(box.column_width, chip.width + card::kChipPadding);
  }
  const auto count = static_cast<double>(box.chips.size());
  box.chip_columns = std::clamp(static_cast<int>(std::sqrt(count / 4)), 1, kMaxChipColumns);
  width = std::max(width, box.chip_columns * box.column_width - card::kChipPadding);
  const double excess = width + card::kTextInset + card::kRightInset - kMinBoxWidth;
  box.rect.width = kMinBoxWidth + std::max(0.0, std::ceil(excess / kWidthQuantum)) * kWidthQuantum;
  box.rect.height = card::kHeadHeight + lines * card::kLineHeight +
                    std::ceil(count / box.chip_columns) * card::kChipPitch;
}

// Moves all of one layout into another.
void Insert(SectionLayout contents, Point shift, SectionLayout& layout) {
  const auto first = static_cast<int32_t>(layout.boxes.size());
  for (Box& box : contents.boxes) {
    box.rect = box.rect.Moved(shift);
    layout.boxes.push_back(std::move(box));
  }
  for (Edge& edge : contents.edges) {
    edge.tail += first;
    edge.head += first;
    edge.bounds = edge.bounds.Moved(shift);
    for (Point& point : edge.route) point = point + shift;
    layout.edges.push_back(std::move(edge));
  }
}

absl::StatusOr<SectionLayout> GroupLayouter::Run() {
  HLOSCOPE_RETURN_IF_ERROR(ChooseEdges());
  SectionLayout layout;
  std::vector<Size> sizes;
  std::vector<std::pair<size_t, SectionLayout>> opened;
  for (const int32_t vertex : vertices_) {
    Rect& rect = layout.boxes.emplace_back(MakeBox(vertex)).rect;
    if (const VertexRange group = graph_[vertex].contents; !group.empty()) {
      GroupLayouter inner(picture_, picture_.BoxesOf(group), sides_, measure_, worker_,
                          cancellation_);
      HLOSCOPE_ASSIGN_OR_RETURN(SectionLayout contents, inner.Run());
      rect.width = std::max(rect.width, contents.size.width + 2 * kContentsPadding);
      rect.height += contents.size.height + 1.5 * kContentsPadding;
      opened.emplace_back(sizes.size(), std::move(contents));
    }
    sizes.push_back(rect.size());
  }
  HLOSCOPE_ASSIGN_OR_RETURN(Arrangement arrangement, Arrange(sizes, arcs_, worker_, cancellation_));
  layout.size = arrangement.size;
  for (size_t i = 0; i < sizes.size(); ++i) {
    layout.boxes[i].rect = Rect::At(arrangement.corners[i], sizes[i]);
  }
  for (size_t i = 0; i < arcs_.size(); ++i) {
    Edge& edge = layout.edges.emplace_back(MakeEdge(arcs_[i]));
    edge.route = std::move(arrangement.routes[i]);
    edge.bounds = layout.boxes[edge.tail].rect;
    for (const Point point : edge.route) edge.bounds = edge.bounds.United(Rect::Around(point, 24));
  }
  for (auto& [box, contents] : opened) {
    const Rect container = layout.boxes[box].rect;
    const Point shift = {std::round(container.middle().x - contents.size.width / 2),
                         container.bottom() - kContentsPadding - contents.size.height};
    Insert(std::move(contents), shift, layout);
  }
  return layout;
}

// Those that the side has, but for a place's context that is joined to nothing on it.
std::vector<int32_t> BoxesOn(const Picture& picture, std::vector<int32_t> vertices, Sides side) {
  const Graph& graph = picture.graph();
  const auto joins_boxes = [&](const Link& link) {
    return link.sides & side && picture.form(link.from) == Form::kBox &&
           picture.form(link.to) == Form::kBox;
  };
  std::erase_if(vertices, [&](int32_t vertex) {
    return !(graph[vertex].sides() & side) ||
           (picture.subject().is_place() && graph[vertex].state == DiffState::kUnchanged &&
            absl::c_none_of(graph.inputs(vertex), joins_boxes) &&
            absl::c_none_of(graph.outputs(vertex), joins_boxes));
  });
  return vertices;
}

absl::StatusOr<SectionLayout> LayOutEachSide(const Picture& picture,
                                             const std::vector<int32_t>& vertices,
                                             const TextMeasurer& measure, LayoutWorker& worker,
                                             const Cancellation& cancellation) {
  SectionLayout both;
  std::vector<SectionLayout> sides;
  for (const Sides side : {kBeforeSide, kAfterSide}) {
    const std::vector<int32_t> own = BoxesOn(picture, vertices, side);
    if (own.empty()) continue;
    HLOSCOPE_ASSIGN_OR_RETURN(
        sides.emplace_back(),
        GroupLayouter(picture, own, side, measure, worker, cancellation).Run());
    both.size = {std::max(both.size.width, sides.back().size.width),
                 std::max(both.size.height, sides.back().size.height)};
  }
  for (SectionLayout& side : sides) {
    const Point shift = {std::round((both.size.width - side.size.width) / 2),
                         std::round((both.size.height - side.size.height) / 2)};
    Insert(std::move(side), shift, both);
  }
  return both;
}

}  // namespace

absl::StatusOr<SectionLayout> LayOutSection(const Picture& picture, int32_t section,
                                            const TextMeasurer& measure, LayoutWorker& worker,
                                            const Cancellation& cancellation) {
  const std::vector<int32_t>& vertices = picture.sections()[section].vertices;
  const bool may_part = picture.is_diff() && !picture.subject().is_overlaid;
  if (may_part && picture.subject().is_place())
    return LayOutEachSide(picture, vertices, measure, worker, cancellation);
  HLOSCOPE_ASSIGN_OR_RETURN(
      SectionLayout shared,
      GroupLayouter(picture, vertices, kBothSides, measure, worker, cancellation).Run());
  if (!may_part || vertices.size() > kMaxBoxesApart || shared.size.width <= kMaxSharedWidth)
    return shared;
  // Boxes that stay in place are worth some width, but not a column of it.
  HLOSCOPE_ASSIGN_OR_RETURN(SectionLayout apart,
                            LayOutEachSide(picture, vertices, measure, worker, cancellation));
  return apart.size.width + kMinBoxWidth / 2 < shared.size.width ? apart : shared;
}

}  // namespace hloscope
