// Builds a loop, runs a pass of its own on it, changes the type of the loop's state with a
// ShapeTransformer of its own, and evaluates the result.

#include <iostream>
#include <memory>
#include <string>

#include "core/base/status_macros.h"
#include "core/eval/evaluator.h"
#include "core/io/text/printer.h"
#include "core/ir/build/builder.h"
#include "core/ir/while_shape/while_shape.h"
#include "core/passes/guards.h"
#include "core/passes/pipeline.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

// Squares its argument three times.
absl::Status BuildLoop(HloModule& module) {
  const Shape number = Shape::Scalar(ElementType::kF32);
  const Shape state = Shape::Tuple({Shape::Scalar(ElementType::kS32), number});

  HloBuilder test(module, "condition");
  const auto* trips = test.GetTupleElement(test.Parameter(state), 0);
  test.Finish(test.Compare(ComparisonDirection::kLt, trips, test.Scalar(ElementType::kS32, 3)));
  HLOSCOPE_RETURN_IF_ERROR(test.status());

  HloBuilder body(module, "body");
  const auto* old = body.Parameter(state);
  const auto* one = body.Scalar(ElementType::kS32, 1);
  const auto* size = body.Unary(Opcode::kAbs, body.GetTupleElement(old, 1));
  body.Finish(body.Tuple({body.Binary(Opcode::kAdd, body.GetTupleElement(old, 0), one),
                          body.Binary(Opcode::kMultiply, size, size)}));
  HLOSCOPE_RETURN_IF_ERROR(body.status());

  HloBuilder b(module, "main");
  const auto* first = b.Tuple({b.Scalar(ElementType::kS32, 0), b.Parameter(number, "x")});
  const auto* loop = b.Named("loop").While(test.computation(), body.computation(), first);
  return b.FinishAsEntry(b.GetTupleElement(loop, 1));
}

// Rewrites |x| * |x| to x * x, for real numbers.
absl::Status DropAbsInSquares(Rewriter& rewriter) {
  return ForEachInstruction(rewriter, [&](const HloInstruction* square) {
    if (square->opcode() != Opcode::kMultiply) return absl::OkStatus();
    const HloInstruction* size = square->operand(0);
    if (size != square->operand(1) || !rewriter.Is(size, Opcode::kAbs) ||
        !CanReplace(size, size->operand(0))) {
      return absl::OkStatus();
    }
    const HloInstruction* x = size->operand(0);
    return rewriter.Apply({"abs-in-square"}, square, Sentence("$0 needs no $1.", square, size),
                          [&](Edit& edit) {
                            edit.SetOperands(square, {x, x});
                            edit.RemoveIfDead(size);
                          });
  });
}

class ThroughProducts final : public ShapeTransformer {
 public:
  absl::StatusOr<std::string> Transform(const HloInstruction& user, OpShapes&) const override {
    if (user.opcode() == Opcode::kMultiply) return "A product has the type of its factors.";
    return Invalid("%s is no product.", user.Ref());
  }
};

bool Widen(HloModule& module) {
  return module.Mutable(module.FindInstruction("loop"))
      .ReplaceWhileOperandShape({1}, Shape::Scalar(ElementType::kF64), ThroughProducts());
}

absl::Status Run() {
  HloModule module("squares");
  HLOSCOPE_RETURN_IF_ERROR(BuildLoop(module));
  std::cout << "before the pass: " << (Widen(module) ? "widened" : "blocked") << '\n';

  PassRegistry registry = PassRegistry::Builtin();
  HLOSCOPE_RETURN_IF_ERROR(
      registry.Add({"drop-abs", "Mine", "Drops abs under a square", DropAbsInSquares}));
  HLOSCOPE_ASSIGN_OR_RETURN(const PipelineResult result,
                            RunPipeline(module, {"drop-abs", "dce"}, {.registry = &registry}));
  for (const Rewrite& rewrite : result.log.rewrites) std::cout << rewrite.why << '\n';
  std::cout << "after the pass: " << (Widen(*result.module) ? "widened" : "blocked") << '\n';

  HLOSCOPE_ASSIGN_OR_RETURN(const Literal power,
                            Evaluate(*result.module, {Literal::Scalar(ElementType::kF64, -11)}));
  std::cout << power.shape().ToString() << ' ' << PrintLiteral(power) << '\n';
  return absl::OkStatus();
}

}  // namespace
}  // namespace hloscope

int main() {
  const absl::Status status = hloscope::Run();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
