#include "core/eval/pull/samples.h"

#include <algorithm>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/eval/kernels/random_bits.h"

namespace hloscope::eval {
namespace {

constexpr size_t kMostFollowed = 96;  // Of one node's elements.

// Calls `mark(node, add)` for each node in order, where `add(operand, position)` marks an element
// of an operand, or with -1 of the node itself. Gives the marks that reach the output.
template <typename Mark>
Positions FollowMarks(const FlatModule& module, Puller& puller, const Mark& mark) {
  std::vector<Positions> marks(module.nodes.size());
  for (size_t number = 0; number < module.nodes.size(); ++number) {
    const FlatModule::Node& node = module.nodes[number];
    if (!node.shape.is_array() || node.shape.element_count() == 0) continue;
    const auto read = [&](int64_t operand, PositionSpan positions) {
      return puller.Pull(node.operands[operand], positions);
    };
    Positions& own = marks[number];
    const auto add = [&](int64_t operand, int64_t position) {
      if (own.size() >= kMostFollowed) return int64_t{-1};
      if (operand >= 0 && node.dependence != Dependence::kElementwise) {
        position = DestinationOf(*node.instruction, node.shape, operand, position, read);
      }
      if (position < 0 || position >= node.shape.element_count()) return int64_t{-1};
      if (!absl::c_linear_search(own, position)) own.push_back(position);
      return position;
    };
    mark(node, add);
    for (size_t i = 0; i < node.operands.size(); ++i) {
      for (const int64_t position : marks[node.operands[i]]) add(i, position);
    }
  }
  return marks[module.outputs[0]];
}

}  // namespace

Positions ElementsShowing(const FlatModule& module, absl::Span<const ElementOf> followed,
                          Puller& puller) {
  return FollowMarks(module, puller, [&](const FlatModule::Node& node, const auto& add) {
    for (const auto [instruction, position] : followed) {
      if (instruction == node.instruction->id()) add(-1, position);
    }
  });
}

Positions ElementsAtEdges(const FlatModule& module, Puller& puller) {
  return FollowMarks(module, puller, [&](const FlatModule::Node& node, const auto& add) {
    switch (node.instruction->opcode()) {
      case Opcode::kConcatenate:
      case Opcode::kDynamicUpdateSlice:
      case Opcode::kPad:
      case Opcode::kScatter:
        for (size_t i = 0; i < node.operands.size(); ++i) {
          const Shape& part = module.nodes[node.operands[i]].shape;
          if (part.rank() == 0 || part.element_count() == 0) continue;
          add(-1, add(i, 0) - 1);
          add(-1, add(i, part.element_count() - 1) + 1);
          add(i, SeededElement(part, 0));
        }
        [[fallthrough]];
      case Opcode::kConvolution:
      case Opcode::kDynamicSlice:
      case Opcode::kReduceWindow:
      case Opcode::kSelectAndScatter:
      case Opcode::kSlice:
        add(-1, 0);
        add(-1, node.shape.element_count() - 1);
        break;
      default:
        break;
    }
  });
}

int64_t SeededElement(const Shape& array, uint64_t number) {
  Dims index;
  for (const int64_t size : array.dimensions()) {
    const uint64_t bits = RandomBits(RandomBits(0, number), index.size());
    const int64_t anywhere = static_cast<int64_t>((bits >> 8) % size);
    const int64_t choices[] = {anywhere, anywhere, 0, size - 1, std::min<int64_t>(1, size - 1)};
    index.push_back(number % 2 == 0 ? anywhere : choices[bits % 5]);
  }
  return PositionOf(index, array.dimensions());
}

}  // namespace hloscope::eval
