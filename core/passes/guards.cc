#include "core/passes/guards.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

bool IsRowMajor(const Shape& shape) {
  if (!shape.is_array()) return absl::c_all_of(shape.elements(), IsRowMajor);
  return !shape.layout() || *shape.layout() == Layout::Default(shape.rank());
}

// Whether the op reads its operands by index, so that their layouts show nowhere in its own shape
// or in a signature.
bool ReadsByIndex(Op user) {
  switch (Info(user->opcode()).category) {
    case OpCategory::kElementwise:
    case OpCategory::kMovement:
    case OpCategory::kContraction:
    case OpCategory::kReduction:
      return true;
    default:
      return false;
  }
}

// Whether `replacement` has any sharding that `original` asks for.
bool KeepsSharding(Op original, Op replacement) {
  const auto& wanted = original->annotations().sharding;
  const auto& given = replacement->annotations().sharding;
  return !wanted || (given && *wanted == *given);
}

std::string ShapesDiffer(Op a, Op b) {
  return Sentence("$0 is $1 but $2 is $3, and here that matters.", a, a->shape().ToString(), b,
                  b->shape().ToString());
}

std::string ShardingsDiffer(Op original, Op replacement) {
  return Sentence("$0 has a sharding that $1 does not have.", original, replacement);
}

std::string HasControlEdges(Op instruction) {
  return Sentence("$0 has control edges, and the order that they ask for would be lost.",
                  instruction);
}

}  // namespace

absl::Status Declined(Rewriter& rewriter, const Rule& rule, Op at, absl::string_view why) {
  rewriter.Decline(rule, at, std::string(why));
  return absl::OkStatus();
}

Computations OpenComputations(const HloModule& module) {
  Computations open = module.computations();
  std::erase_if(open, [](const HloComputation* computation) {
    return absl::c_any_of(computation->callers(), [](Op caller) {
      return Info(caller->opcode()).callees == Callees::kCalls || caller->HasUnknownParts();
    });
  });
  return open;
}

absl::Status ForEachInstruction(Rewriter& rewriter, absl::FunctionRef<absl::Status(Op)> visit) {
  for (const HloComputation* computation : OpenComputations(rewriter.module())) {
    HLOSCOPE_RETURN_IF_ERROR(rewriter.cancellation().Check());
    const auto& in_order = computation->instructions();
    for (const Op instruction : Instructions(in_order.begin(), in_order.end())) {
      if (rewriter.IsSound(instruction)) HLOSCOPE_RETURN_IF_ERROR(visit(instruction));
    }
  }
  return absl::OkStatus();
}

bool IsStatic(Op instruction) {
  const auto is_dynamic = [](Op each) { return each->shape().is_dynamic(); };
  return !is_dynamic(instruction) && absl::c_none_of(instruction->operands(), is_dynamic);
}

bool MixesFloatWidths(Op instruction) {
  const Opcode opcode = instruction->opcode();
  if (opcode == Opcode::kConvert || opcode == Opcode::kBitcastConvert || IsContraction(opcode) ||
      !instruction->shape().is_array()) {
    return false;
  }
  ElementType seen = instruction->shape().element_type();
  for (const Op operand : instruction->operands()) {
    const ElementType type = operand->shape().element_type();
    if (type == seen || !IsFloat(type)) continue;
    if (IsFloat(seen)) return true;
    seen = type;
  }
  return false;
}

bool IsAsyncPart(Op instruction) { return HasTrait(instruction->opcode(), OpcodeInfo::kAsyncPart); }

Obstacle BypassObstacle(Op instruction) {
  if (instruction->HasControlEdges()) return HasControlEdges(instruction);
  if (!instruction->annotations().sharding) return std::nullopt;
  return Sentence("$0 has a sharding, which would be lost.", instruction);
}

Obstacle CopyObstacle(const Rewriter& rewriter, const HloComputation* computation) {
  for (const Op instruction : computation->instructions()) {
    if (rewriter.IsSound(instruction)) continue;
    return Sentence("$0 in $1 is broken or unknown, so it is not copied.", instruction,
                    computation);
  }
  return std::nullopt;
}

Obstacle OwnCopyObstacle(const Rewriter& rewriter, const HloComputation* callee) {
  if (Obstacle obstacle = CopyObstacle(rewriter, callee)) return obstacle;
  return GrowthObstacle(rewriter.module(),
                        callee->callers().size() > 1 ? callee->instruction_count() : 0);
}

Obstacle GrowthObstacle(const HloModule& module, int64_t added_instructions) {
  if (added_instructions <= 0 ||
      added_instructions <= kMaxGrownInstructions - module.instruction_count()) {
    return std::nullopt;
  }
  return absl::StrFormat("The copies would take the module past the limit of %s.",
                         Count(kMaxGrownInstructions, "instruction"));
}

LayoutGuard::LayoutGuard(const HloModule& module)
    : binding_(module.header().is_scheduled ||
               std::ranges::any_of(module.instructions(), [](Op each) {
                 return each->opcode() == Opcode::kBitcast || each->opcode() == Opcode::kFusion;
               })) {}

Obstacle LayoutGuard::ReplaceObstacle(Op original, Op replacement) const {
  if (original->HasControlEdges()) return HasControlEdges(original);
  if (!KeepsSharding(original, replacement)) return ShardingsDiffer(original, replacement);
  if (EqualInMemory(original->shape(), replacement->shape())) return std::nullopt;
  const auto has_items = [](Op each) { return each->shape().LayoutOrDefault().has_items(); };
  const bool layout_is_a_hint =
      !binding_ && !original->is_root() && !has_items(original) && !has_items(replacement) &&
      absl::c_all_of(original->uses(), [](const auto& use) { return ReadsByIndex(use.user); });
  if (layout_is_a_hint && EqualIgnoringLayout(original->shape(), replacement->shape())) {
    return std::nullopt;
  }
  return ShapesDiffer(original, replacement);
}

Obstacle LayoutGuard::RebuildObstacle(Op instruction) const {
  if (!binding_) return std::nullopt;
  Instructions involved(instruction->operands().begin(), instruction->operands().end());
  involved.push_back(instruction);
  for (const Op each : involved) {
    if (IsRowMajor(each->shape())) continue;
    return Sentence("Layouts are already assigned, and $0 is $1, not plainly row-major.", each,
                    each->shape().ToString());
  }
  return std::nullopt;
}

Obstacle LayoutGuard::InlineObstacle(Op caller, const HloComputation* callee,
                                     InstructionSpan arguments) const {
  if (caller->HasControlEdges()) return HasControlEdges(caller);
  if (callee->execution_thread() != caller->parent()->execution_thread()) {
    return Sentence("$0 runs on another thread, \"$1\".", callee, callee->execution_thread());
  }
  const auto agree = [&](Op a, Op b) {
    return binding_ ? EqualInMemory(a->shape(), b->shape())
                    : EqualIgnoringLayout(a->shape(), b->shape());
  };
  const Op root = callee->root();
  for (int64_t i = 0; i < callee->parameter_count(); ++i) {
    const Op parameter = callee->parameter(i);
    if (parameter->HasControlEdges()) return HasControlEdges(parameter);
    if (!agree(parameter, arguments[i])) return ShapesDiffer(parameter, arguments[i]);
    if (!KeepsSharding(parameter, arguments[i])) return ShardingsDiffer(parameter, arguments[i]);
    if (parameter != root) continue;
    if (Obstacle obstacle = ReplaceObstacle(caller, arguments[i])) return obstacle;
  }
  if (!agree(caller, root)) return ShapesDiffer(caller, root);
  // The copy of a root that has no sharding takes the caller's.
  if (root->annotations().sharding && !KeepsSharding(caller, root)) {
    return ShardingsDiffer(caller, root);
  }
  return std::nullopt;
}

}  // namespace hloscope
