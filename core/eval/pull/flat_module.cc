#include "core/eval/pull/flat_module.h"

#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/ir/flow/value_flow.h"

namespace hloscope::eval {
namespace {

class Flattener {
 public:
  using Leaves = std::vector<int32_t>;

  explicit Flattener(FlatModule& flat) : nodes_(flat.nodes) {}

  bool is_exhausted() const { return budget_ < 0; }

  // `arguments` is null for the outermost.
  Leaves Walk(const HloComputation& computation, const std::vector<Leaves>* arguments) {
    budget_ -= computation.instruction_count();
    absl::flat_hash_map<const HloInstruction*, Leaves> values;
    for (const HloInstruction* instruction : computation.instructions()) {
      std::vector<Leaves> operands;
      for (const HloInstruction* operand : instruction->operands()) {
        operands.push_back(values.at(operand));
      }
      Leaves leaves = arguments != nullptr && instruction->opcode() == Opcode::kParameter
                          ? (*arguments)[instruction->parameter_number()]
                          : LeavesOf(*instruction, operands);
      if (is_exhausted()) return {};
      values[instruction] = AsDeclared(*instruction, std::move(leaves));
    }
    return values.at(computation.root());
  }

 private:
  Leaves LeavesOf(const HloInstruction& op, const std::vector<Leaves>& operands) {
    if (IsPlainCall(op)) return is_exhausted() ? Leaves() : Walk(*op.callee(), &operands);
    if (PassesValueOn(op)) return operands[0];
    Leaves all;
    for (const Leaves& operand : operands) all.insert(all.end(), operand.begin(), operand.end());
    if (op.opcode() == Opcode::kTuple) return all;
    if (op.opcode() == Opcode::kGetTupleElement) {
      auto first = all.begin();
      for (int64_t i = 0; i < op.tuple_index(); ++i) {
        first += op.operand(0)->shape().element(i).LeafCount();
      }
      return {first, first + op.shape().LeafCount()};
    }
    Leaves leaves;
    op.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
      leaves.push_back(Add({&op, index, leaf, DependenceOf(op), false, all}));
    });
    return leaves;
  }

  Leaves AsDeclared(const HloInstruction& op, Leaves leaves) {
    int32_t* next = leaves.data();
    op.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
      if (nodes_[*next].shape.element_type() != leaf.element_type()) {
        *next = Add({&op, index, leaf, Dependence::kElementwise, true, {*next}});
      }
      ++next;
    });
    return leaves;
  }

  int32_t Add(FlatModule::Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<int32_t>(nodes_.size()) - 1;
  }

  std::vector<FlatModule::Node>& nodes_;
  int64_t budget_ = 1'000'000;
};

}  // namespace

absl::StatusOr<FlatModule> FlatModule::Of(const HloComputation& computation) {
  FlatModule flat;
  Flattener flattener(flat);
  flat.outputs = flattener.Walk(computation, nullptr);
  if (flattener.is_exhausted()) {
    return absl::ResourceExhaustedError("its calls multiply to a million instructions");
  }
  std::erase_if(flat.outputs, [&](int32_t leaf) { return !flat.nodes[leaf].shape.is_array(); });
  return flat;
}

}  // namespace hloscope::eval
