#include "core/eval/engine/chains.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

namespace hloscope::eval {
namespace {

// Each op of a chain has a block of its own, and together they should stay in the cache.
constexpr size_t kLongestChain = 32;

class ChainMerger {
 public:
  explicit ChainMerger(Plan& plan)
      : steps_(plan.steps),
        root_(plan.root),
        users_(steps_.size()),
        chains_(steps_.size()),
        is_merged_(steps_.size()) {
    for (int32_t slot = 0; slot < std::ssize(steps_); ++slot) {
      for (const Step::Operand& operand : steps_[slot].operands) {
        auto& users = users_[operand.slot];
        if (users.empty() || users.back() != slot) users.push_back(slot);
      }
    }
  }

  void Merge() {
    for (int32_t slot = 0; slot < std::ssize(steps_); ++slot) {
      is_merged_[slot] = IsLeftToUsers(slot);
      if (CanChain(slot)) Extend(slot);
    }
    for (int32_t slot = 0; slot < std::ssize(steps_); ++slot) {
      if (CanChain(slot) && !is_merged_[slot]) Compile(slot);
    }
    DropMergedSteps();
  }

 private:
  using Slots = absl::InlinedVector<int32_t, 2>;

  bool CanChain(int32_t slot) const { return steps_[slot].program && !steps_[slot].fills_scratch; }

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

  // Its chain is those of the operands that nothing else reads, and then itself.
  void Extend(int32_t slot) {
    Slots& chain = chains_[slot];
    for (const auto [source, is_last_use] : steps_[slot].operands) {
      if (!CanChain(source) || is_merged_[source] || source == root_ || users_[source].size() > 1 ||
          steps_[source].shape.dimensions() != steps_[slot].shape.dimensions() ||
          chain.size() + chains_[source].size() >= kLongestChain) {
        continue;
      }
      is_merged_[source] = true;
      chain.insert(chain.end(), chains_[source].begin(), chains_[source].end());
    }
    chain.push_back(slot);
  }

  void Compile(int32_t slot) {
    Instructions ops;
    Instructions inputs;
    absl::InlinedVector<bool, 4> is_uniform;
    absl::InlinedVector<Step::Operand, 2> operands;
    std::vector<std::optional<View>> broadcasts;
    bool has_merged = false;
    Step& last = steps_[slot];
    for (const int32_t member : chains_[slot]) {
      ops.push_back(steps_[member].instruction);
      if (member != slot) last.work += steps_[member].work;
      for (const auto [source, is_last_use] : steps_[member].operands) {
        const Step& made = steps_[source];
        has_merged |= is_merged_[source];
        if (absl::c_linear_search(ops, made.instruction) ||
            absl::c_linear_search(inputs, made.instruction))
          continue;
        const int32_t held = is_merged_[source] ? made.operands[0].slot : source;
        inputs.push_back(made.instruction);
        operands.push_back({held, false});
        is_uniform.push_back(steps_[held].shape.element_count() == 1);
        broadcasts.emplace_back();
        if (held != source && !is_uniform.back()) {
          broadcasts.back() = BroadcastView(*made.instruction, steps_[held].shape.dimensions());
        }
      }
    }
    if (!has_merged) return;
    last.program = LaneProgram::ForChain(ops, inputs, is_uniform);
    last.operands = std::move(operands);
    last.broadcasts = std::move(broadcasts);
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
  std::vector<Slots> chains_;  // Of each elementwise step, in an order in which they can run.
  std::vector<bool> is_merged_;
};

}  // namespace

void MergeElementwiseChains(Plan& plan) { ChainMerger(plan).Merge(); }

}  // namespace hloscope::eval
