#include "ui/document/view.h"

#include <vector>

namespace hloscope {
namespace {

const HloModule* ModuleOf(const HloComputation* computation) { return computation->parent(); }
const HloModule* ModuleOf(const HloInstruction* op) { return op->parent()->parent(); }

template <typename Node>
const Node* FollowNode(const Node* node, const View& from, const View& to) {
  if (node == nullptr || from.document != to.document) return nullptr;
  std::vector<const Node*> candidates = {node};
  if (from.diff) candidates = {from.diff->Of(node).after, from.diff->Of(node).before};
  // A stage that both views show says more than a name does.
  for (const bool by_name : {false, true}) {
    for (const Node* candidate : candidates) {
      for (const StagePtr& stage : {to.stage, to.before}) {
        if (candidate == nullptr || stage == nullptr) continue;
        if (!by_name && ModuleOf(candidate) != stage->module.get()) continue;
        const Node* found = by_name ? Counterpart(candidate, *stage->module) : candidate;
        if (found == nullptr) continue;
        const Node* after = to.diff ? to.diff->Of(found).after : nullptr;
        return after != nullptr ? after : found;
      }
    }
  }
  return nullptr;
}

}  // namespace

const HloInstruction* Follow(const HloInstruction* instruction, const View& from, const View& to) {
  return FollowNode(instruction, from, to);
}

const HloComputation* Follow(const HloComputation* computation, const View& from, const View& to) {
  return FollowNode(computation, from, to);
}

}  // namespace hloscope
