#include "tests/diff/scramble.h"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/ir/post_order.h"

namespace hloscope {
namespace {

class Scrambler {
 public:
  Scrambler(const HloModule& original, uint32_t seed)
      : original_(original), random_(seed), callees_(original.computation_id_limit()) {
    result_.copies.resize(original.instruction_id_limit());
  }

  Scrambled Run(int edit_count) && {
    ChooseEdits(edit_count);
    const auto callees_of = [](const HloComputation* computation) {
      Computations callees;
      for (const HloInstruction* each : computation->instructions()) {
        callees.insert(callees.end(), each->callees().begin(), each->callees().end());
      }
      return callees;
    };
    for (const auto* each : StablePostOrder(Shuffled(original_.computations()), callees_of))
      Copy(*each);
    module_->SetEntry(callees_[ToIndex(original_.entry()->id())]);
    module_->mutable_header() = original_.header();
    result_.module = std::move(module_);
    return std::move(result_);
  }

 private:
  template <typename List>
  std::vector<typename List::value_type> Shuffled(const List& list) {
    std::vector<typename List::value_type> items(list.begin(), list.end());
    std::ranges::shuffle(items, random_);
    return items;
  }

  // Separate: no two are neighbours.
  void ChooseEdits(int count) {
    Instructions all;
    for (const HloComputation* each : original_.computations()) {
      all.insert(all.end(), each->instructions().begin(), each->instructions().end());
    }
    const auto is_chosen = [&](const HloInstruction* each) { return to_edit_.contains(each); };
    for (const HloInstruction* each : Shuffled(all)) {
      if (std::ssize(to_edit_) == count) break;
      if (std::ranges::none_of(each->operands(), is_chosen) &&
          std::ranges::none_of(each->Users(), is_chosen)) {
        to_edit_.insert(each);
      }
    }
  }

  void Edit(const HloComputation* computation, InstructionSpec& spec) {
    const auto* constant = spec.attributes.get_if<ConstantAttributes>();
    if (constant && constant->literal && spec.shape.is_scalar() &&
        BitWidth(spec.shape.element_type()) > 8) {
      spec.attributes = ConstantAttributes{Literal::Scalar(spec.shape.element_type(), 12345)};
    } else if (spec.opcode == Opcode::kAdd || spec.opcode == Opcode::kMultiply) {
      spec.opcode = Opcode::kSubtract;
    } else if (!spec.operands.empty() && random_() % 2 == 0) {
      const HloInstruction*& operand = spec.operands[random_() % spec.operands.size()];
      operand = module_->AddInstruction(computation, {.name = NewName(),
                                                      .opcode = Opcode::kOptimizationBarrier,
                                                      .shape = operand->shape(),
                                                      .operands = {operand}});
      result_.edited.push_back(operand);
    } else {
      Annotations annotations = spec.annotations ? *spec.annotations : Annotations();
      annotations.backend_config += "edited";
      spec.annotations = std::make_shared<const Annotations>(std::move(annotations));
    }
  }

  void Copy(const HloComputation& original) {
    const HloComputation* computation = callees_[ToIndex(original.id())] =
        module_->AddComputation(NewName());
    module_->SetExecutionThread(computation, original.execution_thread());
    const auto needs = [](const HloInstruction* each) {
      Instructions needed = each->control_predecessors();
      needed.insert(needed.end(), each->operands().begin(), each->operands().end());
      return needed;
    };
    for (const HloInstruction* instruction :
         StablePostOrder(Shuffled(original.instructions()), needs)) {
      InstructionSpec spec = instruction->Spec();
      spec.name = NewName();
      for (const HloInstruction*& operand : spec.operands) operand = CopyOf(operand);
      for (const HloComputation*& callee : spec.callees) callee = callees_[ToIndex(callee->id())];
      if (to_edit_.contains(instruction)) Edit(computation, spec);
      const HloInstruction* copy = CopyOf(instruction) =
          module_->AddInstruction(computation, std::move(spec));
      if (to_edit_.contains(instruction)) result_.edited.push_back(copy);
      for (const HloInstruction* each : instruction->control_predecessors()) {
        module_->Mutable(copy).AddControlPredecessor(CopyOf(each));
      }
    }
    module_->SetRoot(CopyOf(original.root()));
  }

  const HloInstruction*& CopyOf(const HloInstruction* original) {
    return result_.copies[ToIndex(original->id())];
  }
  std::string NewName() { return absl::StrCat("n", name_count_++); }

  const HloModule& original_;
  std::mt19937 random_;
  std::unique_ptr<HloModule> module_ = std::make_unique<HloModule>("");
  Computations callees_;  // The copies, by the id of the original.
  absl::flat_hash_set<const HloInstruction*> to_edit_;
  int64_t name_count_ = 0;
  Scrambled result_;
};

}  // namespace

Scrambled Scramble(const HloModule& module, uint32_t seed, int edit_count) {
  return Scrambler(module, seed).Run(edit_count);
}

void AddRecovery(const ModuleDiff& by_id, uint32_t seed, Recovery& total) {
  const Scrambled hidden = Scramble(*by_id.after, seed);
  const ModuleDiff by_structure = DiffByStructure(by_id.before, hidden.module);
  for (const InstructionDiff& pair : by_id.instructions) {
    if (pair.before == nullptr || pair.after == nullptr) continue;
    ++total.known;
    total.found += by_structure.Of(pair.before).after == hidden.copies[ToIndex(pair.after->id())];
  }
}

}  // namespace hloscope
