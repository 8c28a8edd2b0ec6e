#include "core/eval/engine/chains.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

namespace hloscope::eval {
namespace {

// The values of a chain that are live together should stay in the cache.
constexpr size_t kLongestChain = 32;

class ChainMerger {
 public:
  explicit ChainMerger(Plan& plan)
      : steps_(plan.steps),
        root_(plan.root),
        users_(steps_.size()),
        chains_(steps_.size()),
        ends_(steps_.size()),
        is_merged_(steps_.size()) {
    for (int32_t slot = 0; slot < std::ssize(steps_); ++slot) {
      for (const Step::Operand& operand : steps_[slot].operands) {
        auto& users = users_[operand.slot];
        if (users.empty() || users.back() != slot) users.push_back(slot);
      }
    }
  }

  void Merge() {
    for (int32_t slot = std::ssize(steps_) - 1; slot >= 0; --slot) {
      ends_[slot] = EndOfChain(slot);
      chains_[ends_[slot]].push_back(slot);
      is_merged_[slot] = ends_[slot] != slot || IsLeftToUsers(slot);
    }
    for (int32_t slot = 0; slot < std::ssize(steps_); ++slot) {
      if (!is_merged_[slot] && (CanChain(slot) || chains_[slot].size() > 1)) Compile(slot);
    }
    DropMergedSteps();
  }

 private:
  using Slots = absl::InlinedVector<int32_t, 2>;

  bool CanChain(int32_t slot) const { return steps_[slot].program && !steps_[slot].fills_scratch; }

  // Of a reduce that a chain can feed: the type in which it takes the elements.
  std::optional<ElementType> TermType(int32_t slot) const {
    const Step& step = steps_[slot];
    if (step.kernel != Reduce || step.fills_scratch ||
        step.operands[0].slot == step.operands[1].slot) {
      return std::nullopt;
    }
    return PairwiseType(step.functions[0], step.instruction->operand(0)->shape());
  }

  bool IsLeftToUsers(int32_t slot) const {
    const Step& step = steps_[slot];
    if (step.instruction->opcode() != Opcode::kBroadcast || slot == root_ || step.fills_scratch)
      return false;
    const Shape& source = step.instruction->operand(0)->shape();
    const bool repeats =
        source.element_count() == 1 || source.element_count() < step.shape.element_count();
    return repeats && source.element_type() == step.shape.element_type() &&
           absl::c_all_of(users_[slot], [&](int32_t user) { return CanChain(user); });
  }

  // That of all its users, if it can join them; otherwise itself.
  int32_t EndOfChain(int32_t slot) const {
    if (!CanChain(slot) || slot == root_ || users_[slot].empty()) return slot;
    const int32_t end = ends_[users_[slot][0]];
    const auto takes_it_in = [&](int32_t user) {
      if (ends_[user] != end) return false;
      if (TermType(user)) return steps_[user].operands[0].slot == slot;
      return CanChain(user) && steps_[user].shape.dimensions() == steps_[slot].shape.dimensions();
    };
    return chains_[end].size() < kLongestChain && absl::c_all_of(users_[slot], takes_it_in) ? end
                                                                                            : slot;
  }

  void Compile(int32_t slot) {
    Step& last = steps_[slot];
    const std::optional<ElementType> term_type = TermType(slot);
    Instructions ops;
    std::vector<LaneProgram::ChainInput> inputs;
    absl::InlinedVector<Step::Operand, 2> operands;
    bool has_merged = chains_[slot].size() > 1;
    absl::c_reverse(chains_[slot]);
    for (const int32_t member : chains_[slot]) {
      if (member != slot) last.work += steps_[member].work;
      if (member == slot && term_type) break;
      ops.push_back(steps_[member].instruction);
      for (const auto [source, is_last_use] : steps_[member].operands) {
        const HloInstruction* made = steps_[source].instruction;
        has_merged |= is_merged_[source];
        if (ends_[source] == slot ||
            std::ranges::count(inputs, made, &LaneProgram::ChainInput::instruction) > 0) {
          continue;
        }
        const int32_t held = is_merged_[source] ? steps_[source].operands[0].slot : source;
        const Shape& shape = steps_[held].shape;
        operands.push_back({held, false});
        inputs.push_back({.instruction = made, .is_uniform = shape.element_count() == 1});
        if (held != source && !inputs.back().is_uniform) {
          inputs.back().strides = BroadcastView(*made, shape.dimensions()).strides;
        }
      }
    }
    if (!has_merged) return;
    if (term_type) operands.push_back(last.operands[1]);
    last.program =
        LaneProgram::ForChain(ops, inputs, term_type.value_or(last.shape.element_type()));
    last.operands = std::move(operands);
  }

  void DropMergedSteps() {
    std::vector<int32_t> new_slots(steps_.size());
    std::vector<Step> kept;
    for (size_t slot = 0; slot < steps_.size(); ++slot) {
      new_slots[slot] = static_cast<int32_t>(kept.size());
      if (!is_merged_[slot]) kept.push_back(std::move(steps_[slot]));
    }
    for (Step& step : kept) {
      for (Step::Operand& operand : step.operands) operand.slot = new_slots[operand.slot];
      for (Step::Reader& reader : step.readers) reader.slot = new_slots[reader.slot];
    }
    root_ = new_slots[root_];
    steps_ = std::move(kept);
  }

  std::vector<Step>& steps_;
  int32_t& root_;
  std::vector<Slots> users_;
  std::vector<Slots> chains_;  // By the step that they end in.
  std::vector<int32_t> ends_;
  std::vector<bool> is_merged_;
};

}  // namespace

void MergeElementwiseChains(Plan& plan) { ChainMerger(plan).Merge(); }

}  // namespace hloscope::eval
