// Rewrites a module with bounded dynamic shapes to one that computes on static shapes and explicit
// sizes. Each rewrite takes one instruction across the frontier: see frontier.h. The entry keeps
// its layout, and a result whose size is really dynamic gains the `<=` that it lacked. If any op
// cannot be lowered, it is declined and nothing at all is changed. The bodies of fusions are left
// as they are.

#include <algorithm>
#include <iterator>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>

#include "core/analysis/dynamic/dimension_flow.h"
#include "core/base/status_macros.h"
#include "core/ir/op/custom_calls.h"
#include "core/passes/dynamic_padder/calls.h"
#include "core/passes/dynamic_padder/lowering.h"
#include "core/passes/dynamic_padder/obstacles.h"
#include "core/passes/guards.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/lowering/enclosures.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace padder {
namespace {

constexpr Rule kLower{"lower-dynamic-op"};
constexpr Rule kPadToStatic{"pad-to-static"};
constexpr Rule kSliceToDynamic{"slice-to-dynamic"};
constexpr Rule kReadSize{"read-size"};
constexpr Rule kSetSize{"set-size"};
constexpr Rule kReadElement{"read-element"};
constexpr Rule kCarrySizes{"carry-sizes"};
constexpr Rule kFixMarks{"fix-marks"};
constexpr Rule kDropBound{"drop-bound"};
constexpr Rule kDropUnused{"drop-unused-size"};

constexpr Method kRunOnPadding{
    {"run-on-padding"},
    "The padding of $1 cannot reach the valid part of what $0 gives, so that runs on the static "
    "data as it is.",
    [](Lowering&) {}};

std::string DynamicOperandsOf(Op op) {
  Instructions dynamic;
  absl::flat_hash_set<Op> seen;
  absl::c_copy_if(op->operands(), std::back_inserter(dynamic),
                  [&](Op each) { return HasDynamicShape(each) && seen.insert(each).second; });
  return ListOfRefs(dynamic);
}

// The shape that a tuple's operands give it.
Shape ShapeOfElements(Op tuple) {
  return Shape::Tuple(tuple->OperandShapes()).WithLayoutsOf(tuple->shape());
}

// Whether `value` can leave as it is, where the signature says `declared`.
bool IsFitToLeave(Op value, const Shape& declared) {
  if (!HasDynamicShape(value)) return !declared.is_dynamic();
  if (value->opcode() == Opcode::kTuple) {
    return std::ranges::equal(value->operands(), declared.elements(), IsFitToLeave);
  }
  return value->opcode() != Opcode::kSetDimensionSize;
}

Op MakeFitToLeave(HloBuilder& b, Op value, const Shape& declared) {
  if (IsFitToLeave(value, declared)) return value;
  if (declared.is_tuple()) {
    Instructions elements;
    for (int64_t i = 0; i < declared.tuple_size(); ++i) {
      elements.push_back(MakeFitToLeave(b, ElementOf(b, value, i), declared.element(i)));
    }
    return value->opcode() == Opcode::kTuple ? b.CloneWithOperands(value, elements)
                                             : b.Tuple(elements);
  }
  const Padded padded = Unwrap(b, value);
  if (!declared.is_dynamic()) return padded.data;
  Instructions operands = {padded.data};
  for (int64_t d = 0; d < declared.rank(); ++d) operands.push_back(padded.SizeOrBound(b, d));
  return b.Named("slice_to_dynamic")
      .CustomCall(TargetOf(CustomCall::kSliceToDynamic), operands, declared);
}

// The root's shape, with `<=` also on the dimensions that are dynamic without saying so.
Shape RealResultShape(const HloComputation* computation, const DynamicDimensions& dimensions) {
  Shape shape = computation->root()->shape();
  for (const DynamicDimension& each : dimensions.Of(computation->root())) {
    shape = shape.WithSubshape(each.index,
                               shape.Subshape(each.index).WithDynamicDimension(each.dimension));
  }
  return shape;
}

// Calls, loops and conditionals carry sizes out of their callees. No other caller could.
bool HidesSizesFromCaller(const HloComputation* computation, const DynamicDimensions& dimensions) {
  return !absl::c_all_of(computation->callers(), IsControlFlow) &&
         RealResultShape(computation, dimensions) != computation->root()->shape();
}

class Padder {
 public:
  Padder(Rewriter& rewriter, const DynamicDimensions& dimensions)
      : rewriter_(rewriter),
        calls_(rewriter.module(), dimensions),
        entry_result_(RealResultShape(rewriter.module().entry(), dimensions)) {}

  // Callers first, so that each callee has its final signature before its body is lowered.
  absl::Status Run(const Computations& computations) {
    absl::flat_hash_set<const HloComputation*> done;
    for (Computations pending = computations; !pending.empty();) {
      const HloComputation* next = pending.back();
      pending.pop_back();
      if (next->is_removed() || !done.insert(next).second) continue;
      HLOSCOPE_RETURN_IF_ERROR(LowerComputation(next));
      absl::c_reverse_copy(calls_.TakeOpened(), std::back_inserter(pending));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status LowerComputation(const HloComputation* computation) {
    const int64_t count_before = rewriter_.rewrite_count();
    const Shape declared = computation->is_entry() ? entry_result_ : computation->root()->shape();
    for (const Op op : computation->PostOrder()) {
      if (!op->is_removed()) HLOSCOPE_RETURN_IF_ERROR(Lower(op));
    }
    if (absl::c_none_of(computation->callers(), IsControlFlow)) {
      HLOSCOPE_RETURN_IF_ERROR(RestoreResult(computation->root(), declared));
    }
    const bool is_untouched = rewriter_.rewrite_count() == count_before;
    return is_untouched && absl::c_none_of(computation->instructions(), HasDynamicShape)
               ? absl::OkStatus()
               : DropUnusedFrontier(computation);
  }

  absl::Status Lower(Op op) {
    const bool carries_sizes = IsControlFlow(op) && calls_.CarriesSizes(op);
    if (!carries_sizes && !IsMarked(op)) return absl::OkStatus();
    if (op->opcode() == Opcode::kTuple) return FixMarks(op, ShapeOfElements(op));
    if (op->opcode() == Opcode::kGetTupleElement) return LowerTupleElement(op);
    if (IsCustomCall(*op, CustomCall::kPadToStatic)) return LowerPadToStatic(op);
    for (int64_t i = 0; i < op->operand_count(); ++i) {
      if (IsForeign(op->operand(i))) HLOSCOPE_RETURN_IF_ERROR(AdmitForeign(op->operand(i), op));
    }
    if (carries_sizes) return CarrySizes(op);
    if (op->opcode() == Opcode::kGetDimensionSize) return ReadSize(op);
    if (op->opcode() == Opcode::kSetDimensionSize) return SetSize(op);
    if (IsCustomCall(*op, CustomCall::kSetBound)) return DropBound(op);
    const bool reads_dynamic = absl::c_any_of(op->operands(), HasDynamicShape);
    if (reads_dynamic && PassesValueOn(*op)) return PassValueOn(op);
    if (reads_dynamic || op->opcode() == Opcode::kDynamicReshape) return LowerArrayOp(op);
    const bool is_foreign = !HasDimensionFlows(*op) && !PassesValueOn(*op) && !IsControlFlow(op);
    return is_foreign ? absl::OkStatus() : FixMarks(op, op->shape().WithoutDynamicDimensions());
  }

  absl::Status Replace(const Rule& rule, Op op, std::string why,
                       absl::FunctionRef<Op(HloBuilder&)> build) {
    return rewriter_.Apply(rule, op, std::move(why), [&](Edit& edit) {
      const Op value = build(edit.builder());
      // What is at the frontier has to stay in view, so it never goes behind a copy.
      if (HasDynamicShape(value) || value->opcode() == Opcode::kTuple) {
        edit.Replace(op, value);
      } else {
        TakeOver(edit, op, value);
      }
    });
  }

  absl::Status FixMarks(Op op, const Shape& shape) {
    if (EqualIgnoringLayout(op->shape(), shape)) return absl::OkStatus();
    return rewriter_.Apply(
        kFixMarks, op,
        Sentence(
            "The `<=` marks of $0 no longer match what it reads, so they are brought into line.",
            op),
        [&](Edit& edit) {
          const EntryLayoutKeeper keeper(edit, op);
          edit.SetShape(op, shape);
        });
  }

  absl::Status LowerTupleElement(Op op) {
    const Op tuple = op->operand(0);
    if (tuple->opcode() != Opcode::kTuple) {
      return FixMarks(op, tuple->shape().element(op->tuple_index()).WithLayoutsOf(op->shape()));
    }
    const Op element = tuple->operand(op->tuple_index());
    return Replace(
        kReadElement, op,
        Sentence("$0 only takes $1 back out of $2, so its users read that, sizes and all.", op,
                 element, tuple),
        [&](HloBuilder&) { return element; });
  }

  absl::Status LowerPadToStatic(Op op) {
    if (IsForeign(op->operand(0))) return absl::OkStatus();
    return Replace(kReadSize, op,
                   Sentence("The static data and the sizes that $0 asks of $1 are at hand already.",
                            op, op->operand(0)),
                   [&](HloBuilder& b) {
                     const Padded padded = Unwrap(b, op->operand(0));
                     Instructions all = {padded.data};
                     for (size_t d = 0; d < padded.sizes.size(); ++d)
                       all.push_back(padded.SizeOrBound(b, d));
                     return b.Tuple(all);
                   });
  }

  absl::Status AdmitForeign(Op value, Op reader) {
    return rewriter_.Apply(kPadToStatic, value,
                           Sentence("$0 arrives with a dynamic shape. For $1, PadToStatic turns it "
                                    "into an array at its bounds and one size per dimension.",
                                    value, reader),
                           [&](Edit& edit) {
                             const std::vector<HloInstruction::Use> uses(value->uses().begin(),
                                                                         value->uses().end());
                             HloBuilder b = edit.builder().Before(reader);
                             const Op admitted = Wrap(b, Unwrap(b, value), value->name());
                             for (const auto& [user, index] : uses) {
                               // Those that are behind the frontier, or may be, are content with it
                               // as it is.
                               if (user->opcode() != Opcode::kTuple &&
                                   !IsCustomCall(*user, CustomCall::kPadToStatic)) {
                                 edit.SetOperand(user, index, admitted);
                               }
                             }
                           });
  }

  absl::Status CarrySizes(Op op) {
    return rewriter_.Apply(
        kCarrySizes, op,
        Sentence("Dynamic arrays go into or come out of $0 $1. They now travel at their bounds, "
                 "with their sizes as extra elements at the end of a tuple.",
                 op->opcode_spelling(), op),
        [&](Edit& edit) { calls_.Lower(edit, op); });
  }

  absl::Status ReadSize(Op op) {
    const int64_t dimension = op->attributes<DimensionAttributes>().dimension;
    const Op array = op->operand(0);
    const Op size = SizesAtFrontier(array)[dimension];
    return Replace(
        kReadSize, op,
        Sentence("$0 asks for the size of dimension $1 of $2, which is $3.", op, dimension, array,
                 size != nullptr
                     ? size->Ref()
                     : absl::StrFormat("always %d", array->shape().dimension(dimension))),
        [&](HloBuilder& b) { return Unwrap(b, array).SizeOrBound(b, dimension); });
  }

  // Most are part of the frontier as they stand.
  absl::Status SetSize(Op op) {
    const int64_t dimension = op->attributes<DimensionAttributes>().dimension;
    const Op array = op->operand(0);
    const bool is_bound = IsConstantBound(*op->operand(1), op->shape().dimension(dimension));
    if (!is_bound && !array->shape().is_dynamic_dimension(dimension)) {
      return FixMarks(op,
                      array->shape().WithDynamicDimension(dimension).WithLayoutsOf(op->shape()));
    }
    return Replace(
        kSetSize, op,
        is_bound
            ? Sentence("$0 sets dimension $1 of $2 to its bound, which leaves it static.", op,
                       dimension, array)
            : Sentence(
                  "$0 gives dimension $1 of $2 a new size, so the old one is no longer needed.", op,
                  dimension, array),
        [&](HloBuilder& b) {
          Padded padded = Unwrap(b, array);
          padded.sizes[dimension] = is_bound ? nullptr : op->operand(1);
          return Wrap(b, padded, op->name());
        });
  }

  absl::Status DropBound(Op op) {
    return Replace(kDropBound, op,
                   Sentence("$0 only promises a bound for $1, which nothing needs any more.", op,
                            op->operand(0)),
                   [&](HloBuilder&) { return op->operand(0); });
  }

  absl::Status PassValueOn(Op op) {
    const Op operand = op->operand(0);
    const Shape marks = operand->shape();
    const std::string why = Sentence(kRunOnPadding.why, op, operand);
    return rewriter_.Apply(kRunOnPadding.rule, op, why, [&](Edit& edit) {
      HloBuilder& b = edit.builder();
      Instructions sizes;
      edit.SetOperand(op, 0, MapDynamicLeaves(b, operand, marks, [&](Op array, const Shape&) {
                        const Padded padded = Unwrap(b, array);
                        absl::c_remove_copy(padded.sizes, std::back_inserter(sizes), nullptr);
                        return padded.data;
                      }));
      MoveFrontierPast(edit, op, op->shape().WithoutDynamicDimensions(), marks,
                       [&](HloBuilder&, int64_t position, int64_t) { return sizes[position]; });
      edit.RemoveIfDead(operand);
    });
  }

  absl::Status LowerArrayOp(Op op) {
    std::vector<DimensionFlow> flows;
    if (op->opcode() != Opcode::kDynamicReshape) {
      HLOSCOPE_ASSIGN_OR_RETURN(flows, DimensionFlows(*op, op->OperandShapes()));
    }
    std::optional<Method> special = ReshapeMethod(op);
    if (!special) special = MaskingMethod(op);
    if (!special) special = MovementMethod(op);
    const Method method = special.value_or(kRunOnPadding);
    return rewriter_.Apply(method.rule, op, Sentence(method.why, op, DynamicOperandsOf(op)),
                           [&](Edit& edit) { LowerBy(method, flows, op, edit); });
  }

  void LowerBy(const Method& method, absl::Span<const DimensionFlow> flows, Op op,
               Edit& edit) const {
    Lowering l{edit, edit.builder(), op};
    for (const Op operand : op->operands()) l.operands.push_back(Unwrap(l.b, operand));
    const Shape& array = op->shape().is_tuple() ? op->shape().element(0) : op->shape();
    l.sizes.resize(array.rank());
    for (const DimensionFlow& flow : flows) {
      if (flow.is_resized) continue;
      l.sizes[flow.to] = Smaller(l.b, l.sizes[flow.to], l.operands[flow.operand].sizes[flow.from]);
    }
    Instructions leftovers = l.sizes;
    method.lower(l);

    absl::c_copy(l.sizes, std::back_inserter(leftovers));
    absl::c_copy(op->operands(), std::back_inserter(leftovers));
    for (size_t i = 0; i < l.operands.size(); ++i) edit.SetOperand(op, i, l.operands[i].data);
    const Shape shape = op->shape().WithoutDynamicDimensions();
    const Shape marks = shape.MapArrays([&](Shape each) {
      for (int64_t d = 0; d < each.rank(); ++d)
        each = each.WithDynamicDimension(d, l.sizes[d] != nullptr);
      return each;
    });
    MoveFrontierPast(edit, op, shape, marks,
                     [&](HloBuilder&, int64_t, int64_t d) { return l.sizes[d]; });
    if (l.result != nullptr) {
      TakeOver(edit, op, l.result);
      ForwardElements(edit, l.result);
    }
    for (const Op each : leftovers) {
      if (each != nullptr) edit.RemoveIfDead(each);
    }
  }

  absl::Status RestoreResult(Op root, const Shape& declared) {
    if (IsFitToLeave(root, declared)) return absl::OkStatus();
    return rewriter_.Apply(kSliceToDynamic, root,
                           Sentence("Where $0 has a dynamic result, SliceToDynamic makes one from "
                                    "the static data and the sizes in $1.",
                                    root->parent(), root),
                           [&](Edit& edit) {
                             edit.SetRoot(MakeFitToLeave(edit.builder(), root, declared));
                             edit.RemoveIfDead(root);
                           });
  }

  // What was unused from the start, or is held by a control edge, did not go with its last user.
  absl::Status DropUnusedFrontier(const HloComputation* computation) {
    for (const Op op : std::views::reverse(computation->PostOrder())) {
      const bool is_frontier = op->opcode() == Opcode::kSetDimensionSize ||
                               (op->opcode() == Opcode::kTuple && HasDynamicShape(op));
      if (!is_frontier || op->is_removed() || op->is_root() || !op->uses().empty()) continue;
      HLOSCOPE_RETURN_IF_ERROR(rewriter_.Apply(
          kDropUnused, op, Sentence("Nothing reads the sizes that $0 holds.", op), [&](Edit& edit) {
            const Instructions operands(op->operands().begin(), op->operands().end());
            edit.Remove(op);
            for (const Op operand : operands) edit.RemoveIfDead(operand);
          }));
    }
    return absl::OkStatus();
  }

  Rewriter& rewriter_;
  CallLowering calls_;
  const Shape entry_result_;
};

}  // namespace
}  // namespace padder

absl::Status PadDynamicShapes(Rewriter& rewriter) {
  Computations open = rewriter.module().computations();
  const bool has_work = absl::c_any_of(open, [](const HloComputation* computation) {
    return absl::c_any_of(computation->instructions(), padder::IsMarked);
  });
  if (!has_work) return absl::OkStatus();

  const Enclosures enclosures(rewriter.module());
  std::erase_if(open, [&](const HloComputation* each) { return enclosures.Of(each) != nullptr; });
  const DynamicDimensions dimensions = DynamicDimensions::Infer(rewriter.module());
  bool is_blocked = false;
  const auto decline = [&](const HloInstruction* op, const std::string& why) {
    rewriter.Decline(padder::kLower, op, why + " So the module is left as it is.");
    is_blocked = true;
  };
  for (const auto& [op, why] : dimensions.obstacles()) {
    if (enclosures.Of(op->parent()) == nullptr) decline(op, why);
  }
  for (const HloComputation* computation : rewriter.module().computations()) {
    if (padder::HidesSizesFromCaller(computation, dimensions)) {
      decline(computation->root(), Sentence("$0 has a dynamic size that its shape does not "
                                            "declare, and so its caller cannot know of it.",
                                            computation->root()));
    }
  }
  for (const HloComputation* computation : open) {
    for (const HloInstruction* op : computation->instructions()) {
      if (const Obstacle obstacle = padder::LoweringObstacle(rewriter, dimensions, op))
        decline(op, *obstacle);
    }
  }
  return is_blocked ? absl::OkStatus() : padder::Padder(rewriter, dimensions).Run(open);
}

}  // namespace hloscope
