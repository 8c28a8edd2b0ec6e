#include <string>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_join.h>

#include "core/base/status_macros.h"
#include "core/ir/known_trip_count.h"
#include "core/ir/rewrite/rewriter.h"
#include "core/ir/while_shape/adapter.h"
#include "core/ir/while_shape/planned_edits.h"
#include "core/ir/while_shape/remake.h"
#include "core/ir/while_shape/while_shape.h"

namespace hloscope {
namespace {

constexpr Rule kWhileShape{"while-shape"};

class Applier {
 public:
  Applier(const PlannedEdits& planned, const HloModule& module, Edit& edit)
      : planned_(planned), module_(module), edit_(edit), copies_(planned.scopes.size()) {}

  void Run() {
    const Computations left_behind = SeparateSharedComputations();
    for (const PlannedEdits::Edit& each : planned_.edits) Carry(each);
    // Edits name instructions by their originals, so those had to last until now.
    for (const Op value : replaced_) edit_.RemoveIfDead(value);
    for (const HloComputation* computation : left_behind) edit_.RemoveIfUncalled(computation);
    DropAliasesOfOtherSizes();
  }

 private:
  // The instruction, or its copy if its scope was cloned.
  Op Find(int32_t scope, InstructionId id) const {
    const Op original = module_.Find(id);
    return copies_[scope].empty() ? original : copies_[scope].at(original);
  }

  std::vector<bool> ScopesThatChange() const {
    std::vector<bool> changes(planned_.scopes.size());
    for (const PlannedEdits::Edit& each : planned_.edits) changes[each.scope] = true;
    for (size_t i = changes.size(); i-- > 1;) {
      if (changes[i]) changes[*planned_.scopes[i].parent] = true;
    }
    return changes;
  }

  // Gives the computations that may have lost their last caller.
  Computations SeparateSharedComputations() {
    // Every clone is made before any call is redirected, so that each is of the original.
    const std::vector<bool> changes = ScopesThatChange();
    std::vector<std::pair<int32_t, const HloComputation*>> clones;
    for (int32_t i = 0; i < std::ssize(changes); ++i) {
      const PlannedEdits::Scope& scope = planned_.scopes[i];
      if (!changes[i] || !scope.shared) continue;
      clones.emplace_back(i, edit_.CloneComputation(module_.Find(scope.computation),
                                                    scope.holds_loop ? nullptr : &copies_[i]));
    }
    Computations left_behind;
    for (const auto& [i, clone] : clones) {
      if (!planned_.scopes[i].holds_loop) continue;
      RedirectOtherCallers(planned_.scopes[i], clone);
      left_behind.push_back(clone);
    }
    for (const auto& [i, clone] : clones) {
      const PlannedEdits::Scope& scope = planned_.scopes[i];
      if (scope.holds_loop) continue;
      const Op caller = Find(*scope.parent, scope.caller);
      left_behind.push_back(caller->callees()[scope.callee_index]);
      edit_.SetCallee(caller, scope.callee_index, clone);
    }
    return left_behind;
  }

  void RedirectOtherCallers(const PlannedEdits::Scope& scope, const HloComputation* clone) {
    const HloComputation* original = module_.Find(scope.computation);
    for (const Op caller : Instructions(original->callers())) {
      for (int32_t k = 0; k < std::ssize(caller->callees()); ++k) {
        const bool is_ours = caller->id() == scope.caller && k == scope.callee_index;
        if (caller->callees()[k] == original && !is_ours) edit_.SetCallee(caller, k, clone);
      }
    }
  }

  void Carry(const PlannedEdits::Edit& planned) {
    const Op instruction = Find(planned.scope, planned.instruction);
    switch (planned.kind) {
      case PlannedEdits::Kind::kSetShape:
        if (planned.attributes) edit_.SetAttributes(instruction, *planned.attributes);
        return edit_.SetShape(instruction, planned.shape);
      case PlannedEdits::Kind::kAdapt:
      case PlannedEdits::Kind::kRemake:
        return Supply(instruction, planned);
      case PlannedEdits::Kind::kFill:
        return Fill(instruction, planned);
      case PlannedEdits::Kind::kSetTripCount:
        return SetTripCount(instruction, planned.trips);
      case PlannedEdits::Kind::kSlice:
        return Slice(instruction, planned.shape);
      case PlannedEdits::Kind::kSetConfig:
        return SetConfig(instruction, planned.config);
      case PlannedEdits::Kind::kBroadcast:
        return Broadcast(instruction, planned.attributes->get<DimensionsAttributes>().dimensions);
    }
  }

  void Broadcast(Op reshape, const Dims& kept) {
    HloBuilder builder = edit_.builder().Before(reshape);
    const Dims sizes = SelectDims(reshape->shape().dimensions(), kept);
    Op operand = reshape->operand(0);
    if (operand->shape().dimensions() != sizes) operand = builder.Reshape(operand, sizes);
    edit_.Replace(reshape, builder.Add(Opcode::kBroadcast, {operand}, DimensionsAttributes{kept},
                                       reshape->shape()));
  }

  void Slice(Op user, const Shape& shape) {
    HloBuilder builder = edit_.builder().Before(user);
    edit_.SetOperand(user, 0, while_shape::BuildAdapter(builder, user->operand(0), shape));
  }

  void SetConfig(Op op, std::string config) {
    Annotations annotations = op->annotations();
    annotations.backend_config = std::move(config);
    edit_.SetAnnotations(op, std::move(annotations));
  }

  void SetTripCount(Op loop, std::optional<int64_t> trips) {
    const std::string& config = loop->annotations().backend_config;
    SetConfig(loop, WithKnownTripCount(WithKnownTripCount(config, std::nullopt), trips));
    if (trips) return;
    edit_.Remark(absl::StrFormat(
        "The known trip count of %s is dropped: its condition reads a slot that changes.",
        loop->Ref()));
  }

  void Fill(Op user, const PlannedEdits::Edit& planned) {
    const Op value = user->operand(planned.operand);
    Op& filled = filled_[{value, planned.number}];
    if (filled == nullptr) {
      filled = while_shape::Refill(edit_, value, planned.number);
      replaced_.push_back(value);
    }
    edit_.SetOperand(user, planned.operand, filled);
  }

  void Supply(Op user, const PlannedEdits::Edit& planned) {
    const bool is_result = planned.operand == PlannedEdits::kResult;
    const Op value = is_result ? user : user->operand(planned.operand);
    // One serves every user: it stands before the first of them, and so before them all.
    Op& supplied = supplied_[{value, planned.shape}];
    if (supplied == nullptr) {
      HloBuilder builder = edit_.builder().Before(user);
      supplied = planned.kind == PlannedEdits::Kind::kRemake
                     ? while_shape::Remake(edit_, value, planned.shape)
                     : while_shape::BuildAdapter(builder, value, planned.shape);
      replaced_.push_back(value);
    }
    if (is_result) {
      edit_.SetRoot(supplied);
    } else {
      edit_.SetOperand(user, planned.operand, supplied);
    }
  }

  // Edit drops the aliases between equal shapes that came apart. These were of equal size only.
  void DropAliasesOfOtherSizes() {
    const HloComputation& entry = *module_.entry();
    std::erase_if(edit_.header().input_output_aliases, [&](const InputOutputAlias& alias) {
      if (alias.parameter < 0 || alias.parameter >= entry.parameter_count()) return false;
      const Shape& input = entry.parameter(alias.parameter)->shape();
      const Shape& output = entry.root()->shape();
      if (input.HasSubshape(alias.parameter_index) && output.HasSubshape(alias.output_index) &&
          input.Subshape(alias.parameter_index).ByteSize() ==
              output.Subshape(alias.output_index).ByteSize()) {
        return false;
      }
      edit_.Remark(absl::StrFormat("Output %s no longer aliases parameter %d: their sizes differ.",
                                   Braced(alias.output_index), alias.parameter));
      return true;
    });
  }

  const PlannedEdits& planned_;
  const HloModule& module_;
  Edit& edit_;
  std::vector<CopyMap> copies_;  // By scope. Empty for one that is changed in place.
  absl::flat_hash_map<std::pair<Op, Shape>, Op> supplied_;
  absl::flat_hash_map<std::pair<Op, double>, Op> filled_;
  Instructions replaced_;  // Each has lost a user, and perhaps its last.
};

}  // namespace

absl::StatusOr<RewriteLog> ApplyWhileShapePlan(const WhileShapePlan& plan, HloModule& module) {
  if (plan.blocked()) return absl::FailedPreconditionError("the change is blocked");
  const WhileShapeRequest& request = plan.request;
  const Op loop = module.Find(request.loop);
  const auto exists = [&](const PlanStep& step) {
    return module.Find(step.instruction) != nullptr;
  };
  if (plan.edits == nullptr || loop == nullptr || !loop->shape().HasSubshape(request.index) ||
      loop->shape().Subshape(request.index) != plan.old_shape ||
      !absl::c_all_of(plan.steps, exists)) {
    return absl::FailedPreconditionError("the plan was made for another module");
  }
  if (plan.steps.empty()) return RewriteLog();

  const std::string why =
      absl::StrFormat("%s of %s changes from %s to %s.",
                      loop->opcode() != Opcode::kWhile ? "The shape"
                      : request.index.empty()          ? "The state"
                                              : "Slot " + absl::StrJoin(request.index, ","),
                      loop->Ref(), plan.old_shape.ToString(), request.shape.ToString());
  Rewriter rewriter(module);
  HLOSCOPE_RETURN_IF_ERROR(rewriter.Run(kWhileShape.name, [&](Rewriter&) {
    return rewriter.Apply(kWhileShape, loop, why, [&](Edit& edit) {
      for (const std::string& remark : plan.remarks) edit.Remark(remark);
      for (const PlannedEdits* each = plan.edits.get(); each != nullptr; each = each->next.get()) {
        Applier(*each, module, edit).Run();
      }
    });
  }));
  return std::move(rewriter).TakeLog();
}

}  // namespace hloscope
