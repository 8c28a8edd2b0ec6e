#include "core/timeline/rewrite_region.h"

#include <set>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "core/analysis/extraction.h"

namespace hloscope {
namespace {

// No rule can know its value, and the evaluator may not either, so a region never grows past it.
bool IsOpaque(Op op) {
  return op->opcode() == Opcode::kCustomCall || op->IsElidedConstant() ||
         Info(op->opcode()).category == OpCategory::kCommunication;
}

// Finds the pairs of values, one of each side, that a rewrite claims to be equal.
class RegionFinder {
 public:
  RegionFinder(const HloModule& before, const HloModule& after, const Rewrite& rewrite)
      : before_(before), after_(after), rewrite_(rewrite) {
    touched_.insert(rewrite.removed.begin(), rewrite.removed.end());
    touched_.insert(rewrite.added.begin(), rewrite.added.end());
  }

  std::optional<RewriteRegion> Extract(int64_t depth) {
    if (!FindOutputs() || outputs_.empty()) return std::nullopt;
    Instructions old_outputs;
    Instructions new_outputs;
    for (const auto& [old_id, new_id] : outputs_) {
      old_outputs.push_back(before_.Find(old_id));
      new_outputs.push_back(after_.Find(new_id));
    }
    std::set<InstructionId> inputs = InputsOf(old_outputs, new_outputs);
    for (int64_t level = 0; level < depth; ++level) {
      for (const InstructionId id : inputs) {
        if (before_.Find(id) != nullptr && !IsOpaque(before_.Find(id))) touched_.insert(id);
      }
      inputs = InputsOf(old_outputs, new_outputs);
    }
    Instructions old_inputs;
    Instructions new_inputs;
    for (const InstructionId id : inputs) {
      if (!Comparable(id, id)) return std::nullopt;
      old_inputs.push_back(before_.Find(id));
      new_inputs.push_back(after_.Find(id));
    }
    return RewriteRegion{ExtractRegion(old_inputs, old_outputs),
                         ExtractRegion(new_inputs, new_outputs)};
  }

 private:
  // Whatever either side stops at is an input of both, so that they agree on its value.
  std::set<InstructionId> InputsOf(InstructionSpan old_outputs, InstructionSpan new_outputs) const {
    const auto is_touched = [&](Op op) { return touched_.contains(op->id()); };
    std::set<InstructionId> inputs;
    for (const InstructionSpan outputs : {old_outputs, new_outputs}) {
      for (const Op input : RegionInputs(outputs, 0, is_touched)) inputs.insert(input->id());
    }
    return inputs;
  }

  bool IsHere(Op op) const { return op != nullptr && op->parent()->id() == rewrite_.computation; }

  bool Comparable(InstructionId old_id, InstructionId new_id) const {
    const Op was = before_.Find(old_id);
    const Op is = after_.Find(new_id);
    return IsHere(was) && IsHere(is) && Compatible(was->shape(), is->shape());
  }

  // Whether it only reads a replacement where it read the original.
  bool OnlyFollowsReplacements(Op was, Op is) const {
    const auto same_value = [&](Op a, Op b) {
      return a->id() == b->id() || outputs_.contains({a->id(), b->id()});
    };
    const auto same_callee = [](const auto* a, const auto* b) { return a->id() == b->id(); };
    return was->shape() == is->shape() && was->attributes() == is->attributes() &&
           absl::c_equal(was->operands(), is->operands(), same_value) &&
           absl::c_equal(was->callees(), is->callees(), same_callee);
  }

  bool FindOutputs() {
    const HloComputation* old_home = before_.Find(rewrite_.computation);
    const HloComputation* new_home = after_.Find(rewrite_.computation);
    if (old_home == nullptr || new_home == nullptr) return false;
    for (const auto& [old_id, new_id] : rewrite_.replacements) {
      if (Comparable(old_id, new_id)) outputs_.emplace(old_id, new_id);
    }
    std::vector<InstructionId> altered;
    for (const InstructionId id : rewrite_.changed) {
      const Op was = before_.Find(id);
      if (IsHere(was)) {
        if (!OnlyFollowsReplacements(was, after_.Find(id))) altered.push_back(id);
      } else if (const Op at = before_.Find(rewrite_.at); !at->callees().empty()) {
        altered.push_back(at->id());  // It was a computation that this calls.
      } else {
        return false;
      }
    }
    // An instruction that changed its shape cannot be compared, so its users stand for it.
    absl::flat_hash_set<InstructionId> seen;
    while (!altered.empty()) {
      const InstructionId id = altered.back();
      altered.pop_back();
      if (!seen.insert(id).second || after_.Find(id) == nullptr) continue;
      touched_.insert(id);
      if (Comparable(id, id)) {
        outputs_.emplace(id, id);
      } else {
        if (before_.Find(id)->is_root()) return false;
        for (const Op user : before_.Find(id)->Users()) altered.push_back(user->id());
      }
    }
    const InstructionId old_root = old_home->root()->id();
    const InstructionId new_root = new_home->root()->id();
    if (old_root == new_root) return true;
    outputs_.emplace(old_root, new_root);
    return Comparable(old_root, new_root);
  }

  const HloModule& before_;
  const HloModule& after_;
  const Rewrite& rewrite_;
  absl::flat_hash_set<InstructionId> touched_;
  std::set<std::pair<InstructionId, InstructionId>> outputs_;
};

}  // namespace

std::optional<RewriteRegion> ExtractRewriteRegion(const HloModule& before, const HloModule& after,
                                                  const Rewrite& rewrite, int64_t depth) {
  return RegionFinder(before, after, rewrite).Extract(depth);
}

}  // namespace hloscope
