// Groups elementwise ops into loop fusions, so that each element goes through all of them at once
// and what lies between them is never stored. A producer joins its consumers' fusion if all its
// users are in it. Broadcasts, iotas and scalar constants cost nothing, so every fusion that reads
// one gets its own. Spares dynamic shapes, control edges, and the scalar code of reducers.

#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/passes/guards.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kFuse{"fuse-elementwise"};

// What a fusion could not keep for one instruction among others.
bool HasWishesOfItsOwn(Op op) {
  const Annotations& annotations = op->annotations();
  return annotations.sharding || !annotations.backend_config.empty() ||
         !annotations.frontend_attributes.empty();
}

class Fuser {
 public:
  explicit Fuser(Rewriter& rewriter) : rewriter_(rewriter) {}

  absl::Status Run(const HloComputation* computation) {
    for (const Instructions& group : FindGroups(computation)) {
      const Op root = group.back();
      const auto reads_free_value = [&](Op each) { return IsFree(each); };
      if (group.size() == 1 && absl::c_none_of(root->operands(), reads_free_value)) continue;
      HLOSCOPE_RETURN_IF_ERROR(
          rewriter_.Apply(kFuse, root, Why(group), [&](Edit& edit) { Fuse(edit, group); }));
    }
    return absl::OkStatus();
  }

 private:
  bool IsFree(Op op) const {
    const bool is_free = op->opcode() == Opcode::kBroadcast || op->opcode() == Opcode::kIota ||
                         (op->literal() != nullptr && op->shape().is_scalar());
    return is_free && rewriter_.IsSound(op) && !op->HasControlEdges() && !HasWishesOfItsOwn(op) &&
           IsStatic(op);
  }

  bool IsFusible(Op op) {
    if (!IsElementwise(op->opcode()) || !rewriter_.IsSound(op)) return false;
    if (IsStatic(op) && !op->HasControlEdges()) return true;
    rewriter_.Decline(kFuse, op,
                      Sentence("$0 has $1, which cannot go into a fusion.", op,
                               op->HasControlEdges() ? "control edges" : "a dynamic shape"));
    return false;
  }

  // The group that has all the users of `op`, if it may join them.
  std::optional<size_t> GroupToJoin(Op op, const absl::flat_hash_map<Op, size_t>& group_of) {
    Op consumer = nullptr;
    for (const auto& use : op->uses()) {
      if (group_of.contains(use.user) && (consumer == nullptr || use.user->id() < consumer->id())) {
        consumer = use.user;
      }
    }
    if (consumer == nullptr) return std::nullopt;
    const size_t group = group_of.at(consumer);
    const bool is_private = !op->is_root() && absl::c_all_of(op->uses(), [&](const auto& use) {
      const auto found = group_of.find(use.user);
      return found != group_of.end() && found->second == group;
    });
    if (is_private && !HasWishesOfItsOwn(op)) return group;
    rewriter_.Decline(
        kFuse, op,
        is_private
            ? Sentence(
                  "$0 has a sharding or settings of its own, which the fusion of $1 would hide.",
                  op, consumer)
            : Sentence("$0 is also needed outside the fusion of $1, so there it would be computed "
                       "a second time.",
                       op, consumer));
    return std::nullopt;
  }

  // Each is in order, ends in its root, and comes after those that it reads.
  std::vector<Instructions> FindGroups(const HloComputation* computation) {
    std::vector<Instructions> groups;
    absl::flat_hash_map<Op, size_t> group_of;
    for (const Op op : std::views::reverse(computation->instructions())) {
      if (!IsFusible(op)) continue;
      const size_t group = GroupToJoin(op, group_of).value_or(groups.size());
      if (group == groups.size()) groups.emplace_back();
      groups[group].push_back(op);
      group_of.emplace(op, group);
    }
    for (Instructions& group : groups) absl::c_reverse(group);
    absl::c_reverse(groups);
    return groups;
  }

  static std::string Why(InstructionSpan group) {
    if (group.size() == 1) {
      return Sentence(
          "$0 reads a broadcast, an iota or a constant, which a fusion can produce element by "
          "element instead of storing it.",
          group.back());
    }
    return Sentence(
        "Nothing but the work for $0 reads $1, so one loop computes them all and stores only the "
        "last.",
        group.back(), ListOfRefs(group.first(group.size() - 1)));
  }

  void Fuse(Edit& edit, InstructionSpan group) const {
    const Op root = group.back();
    HloBuilder inside = edit.builder().NewComputation("fused_computation");
    CopyMap copies;
    Instructions arguments;
    const auto parameter_for = [&](Op value) {
      if (!copies.contains(value)) {
        arguments.push_back(value);
        copies[value] = inside.Parameter(value->shape(), "param");
      }
      return copies.at(value);
    };
    const auto copy = [&](Op op, absl::FunctionRef<Op(Op)> operand_for) {
      if (copies.contains(op)) return copies.at(op);
      Instructions operands;
      for (const Op operand : op->operands()) operands.push_back(operand_for(operand));
      return copies[op] = edit.CopyInstruction(op, operands, inside.computation());
    };
    // What a broadcast reads comes along only if it reads nothing itself.
    const auto source_for = [&](Op value) {
      return IsFree(value) && value->operand_count() == 0 ? copy(value, parameter_for)
                                                          : parameter_for(value);
    };
    const auto operand_for = [&](Op value) {
      return IsFree(value) ? copy(value, source_for) : parameter_for(value);
    };
    for (const Op member : group) copy(member, operand_for);

    InstructionSpec spec = root->Spec();
    spec.name = absl::StrFormat("%s_fusion", root->opcode_spelling());
    spec.opcode = Opcode::kFusion;
    spec.operands = std::move(arguments);
    spec.attributes = FusionAttributes{.kind = FusionKind::kLoop};
    spec.callees = {inside.Finish(copies.at(root))};
    edit.Replace(root, edit.builder().Add(std::move(spec)));
  }

  Rewriter& rewriter_;
};

}  // namespace

absl::Status FuseElementwise(Rewriter& rewriter) {
  const Computations all = rewriter.module().computations();
  // Those whose instructions run one by one, on whole arrays. Callers first: what a reducer calls
  // is scalar code too.
  absl::flat_hash_set<const HloComputation*> open;
  for (const HloComputation* each : std::views::reverse(all)) {
    const auto is_open = [&](Op caller) {
      return IsControlFlow(caller) && open.contains(caller->parent());
    };
    if (absl::c_all_of(each->callers(), is_open)) open.insert(each);
  }
  for (const HloComputation* computation : all) {
    if (open.contains(computation)) HLOSCOPE_RETURN_IF_ERROR(Fuser(rewriter).Run(computation));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
