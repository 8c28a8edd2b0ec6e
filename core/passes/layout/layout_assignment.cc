// Gives every array a layout: the one that it is handed, or else the default. Where the entry
// layout asks for another than a parameter or the result has, a copy converts between the two. It
// makes no attempt to choose layouts that are fast.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/passes/lowering/editing.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kDefaultLayout{"default-layout"};
constexpr Rule kInheritLayout{"inherit-layout"};
constexpr Rule kCopyParameter{"copy-parameter"};
constexpr Rule kCopyResult{"copy-result"};
constexpr Rule kEntryLayout{"complete-entry-layout"};

// `shape`, with the layouts of `source`, which is compatible, where it has none of its own.
Shape FilledFrom(const Shape& shape, const Shape& source) {
  if (shape.HasAllLayouts()) return shape;
  if (!shape.is_tuple()) return shape.WithLayoutsOf(source);
  std::vector<Shape> elements;
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    elements.push_back(FilledFrom(shape.element(i), source.element(i)));
  }
  return Shape::Tuple(std::move(elements));
}

// The shape of the value that `op` only hands on. Its own, if it makes a new one.
Shape HandedOn(Op op) {
  switch (op->opcode()) {
    case Opcode::kGetTupleElement:
      return op->operand(0)->shape().element(op->tuple_index());
    case Opcode::kOptimizationBarrier:
      return op->operand(0)->shape();
    case Opcode::kCall:
    case Opcode::kFusion:
      return op->callee()->root()->shape();
    case Opcode::kTuple:
      return Shape::Tuple(op->OperandShapes());
    case Opcode::kParameter: {
      const auto& boundary = op->parent()->parent()->header().entry_layout.parameters;
      const bool is_given = op->parent()->is_entry() && op->parameter_number() < boundary.size();
      return is_given ? boundary[op->parameter_number()].shape() : op->shape();
    }
    default:
      return op->shape();
  }
}

// Changes the shape of an instruction, and nothing of the entry layout.
void SetShapeInside(Edit& edit, Op op, const Shape& shape) {
  const EntryLayoutKeeper keeper(edit, op);
  auto& boundary = edit.header().entry_layout.parameters;
  if (op->opcode() == Opcode::kParameter && op->parent()->is_entry() &&
      op->parameter_number() < boundary.size()) {
    const ShapeLayout asked = boundary[op->parameter_number()];
    edit.SetShape(op, shape);
    boundary[op->parameter_number()] = asked;
  } else {
    edit.SetShape(op, shape);
  }
}

absl::Status FillLayouts(Rewriter& rewriter, Op op) {
  // A bitcast reads a missing layout as the default, and its result depends on that.
  const bool may_inherit = absl::c_none_of(
      op->uses(), [](const auto& use) { return use.user->opcode() == Opcode::kBitcast; });
  const Shape source = may_inherit ? HandedOn(op) : op->shape();
  const Shape by_default = op->shape().WithMissingLayoutsFilled();
  const Shape shape = Compatible(source, op->shape())
                          ? FilledFrom(op->shape(), source).WithMissingLayoutsFilled()
                          : by_default;
  const bool is_default = shape == by_default;
  return rewriter.Apply(is_default ? kDefaultLayout : kInheritLayout, op,
                        Sentence("$0 has no layout, so it $1$2.", op,
                                 is_default ? "gets the default, row-major one"
                                            : "takes that of the value that it is handed",
                                 shape.is_array() ? ": " + shape.ToString() : ""),
                        [&](Edit& edit) { SetShapeInside(edit, op, shape); });
}

// `value`, with a copy of each array that does not lie as `wanted` has it.
Op CopiedTo(HloBuilder& b, Op value, const Shape& wanted) {
  if (ShapeLayout(wanted).MatchesLayoutInShape(value->shape())) return value;
  if (!wanted.is_tuple()) return b.Copy(value, wanted.layout());
  Instructions elements;
  for (int64_t i = 0; i < wanted.tuple_size(); ++i) {
    elements.push_back(CopiedTo(b, ElementOf(b, value, i), wanted.element(i)));
  }
  if (value->opcode() != Opcode::kTuple) return b.Tuple(elements);
  InstructionSpec spec = value->Spec();
  spec.operands = std::move(elements);
  spec.shape = spec.shape.WithLayoutsOf(wanted);
  return b.Add(std::move(spec));
}

// What the boundary asks of `op`, if that is not what it has.
std::optional<Shape> Demand(const Rewriter& rewriter, const ShapeLayout& boundary, Op op) {
  if (!rewriter.IsSound(op) || !Compatible(boundary.shape(), op->shape())) return std::nullopt;
  const Shape wanted = op->shape().WithLayoutsOf(FilledFrom(boundary.shape(), op->shape()));
  return wanted == op->shape() ? std::nullopt : std::optional(wanted);
}

std::string Words(const Shape& shape) {
  return shape.is_array() ? shape.ToString() : "a tuple with other layouts";
}

absl::Status CopyParameter(Rewriter& rewriter, Op parameter, const Shape& wanted) {
  return rewriter.Apply(kCopyParameter, parameter,
                        Sentence("The entry layout says that $0 arrives as $1, so a copy gives its "
                                 "users the layout that they expect.",
                                 parameter, Words(wanted)),
                        [&, expected = parameter->shape()](Edit& edit) {
                          const std::vector<HloInstruction::Use> uses(parameter->uses().begin(),
                                                                      parameter->uses().end());
                          SetShapeInside(edit, parameter, wanted);
                          if (uses.empty()) return;
                          const Op copy = CopiedTo(edit.builder(), parameter, expected);
                          for (const auto& [user, index] : uses) edit.SetOperand(user, index, copy);
                        });
}

absl::Status CopyResult(Rewriter& rewriter, Op root, const Shape& wanted) {
  return rewriter.Apply(
      kCopyResult, root,
      Sentence("The entry layout asks for $0 as $1, so it is copied into that layout.", root,
               Words(wanted)),
      [&](Edit& edit) {
        edit.SetRoot(CopiedTo(edit.builder(), root, wanted));
        edit.RemoveIfDead(root);
      });
}

absl::Status CompleteEntryLayout(Rewriter& rewriter) {
  const HloComputation* entry = rewriter.module().entry();
  ComputationLayout layout = rewriter.module().header().entry_layout;
  bool is_changed = false;
  const auto complete = [&](ShapeLayout& boundary, Op op) {
    if (!Compatible(boundary.shape(), op->shape())) return;
    const Shape filled = FilledFrom(boundary.shape(), op->shape());
    is_changed = is_changed || filled != boundary.shape();
    boundary = ShapeLayout(filled);
  };
  for (int64_t i = 0; i < entry->parameter_count(); ++i)
    complete(layout.parameters[i], entry->parameter(i));
  complete(layout.result, entry->root());
  if (!is_changed) return absl::OkStatus();
  return rewriter.Apply(kEntryLayout, entry->root(),
                        Sentence("Where the entry layout left the choice open, it now records what "
                                 "the parameters and $0 have.",
                                 entry->root()),
                        [&](Edit& edit) { edit.header().entry_layout = layout; });
}

}  // namespace

absl::Status AssignLayouts(Rewriter& rewriter) {
  const HloModule& module = rewriter.module();
  for (const Op op : module.instructions()) {
    if (op->shape().HasAllLayouts() || !rewriter.IsSound(op)) continue;
    HLOSCOPE_RETURN_IF_ERROR(FillLayouts(rewriter, op));
  }
  const HloComputation* entry = module.entry();
  const ComputationLayout& boundary = module.header().entry_layout;
  if (boundary.parameters.size() != entry->parameter_count()) return absl::OkStatus();
  for (int64_t i = 0; i < entry->parameter_count(); ++i) {
    if (const std::optional<Shape> wanted =
            Demand(rewriter, boundary.parameters[i], entry->parameter(i))) {
      HLOSCOPE_RETURN_IF_ERROR(CopyParameter(rewriter, entry->parameter(i), *wanted));
    }
  }
  if (const std::optional<Shape> wanted = Demand(rewriter, boundary.result, entry->root())) {
    HLOSCOPE_RETURN_IF_ERROR(CopyResult(rewriter, entry->root(), *wanted));
  }
  return CompleteEntryLayout(rewriter);
}

}  // namespace hloscope
