// Evaluates an instruction whose operands are all known, and puts the value in its place. An iota
// and a broadcast of a constant count as known, but stay as they are: they are the short way to
// write their values. A constant that the file left out is unknown.

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/evaluator.h"
#include "core/io/text/printer.h"
#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kFold = {"fold"};

constexpr int64_t kMaxBytes = 256 << 10;  // Of an operand or a result.
constexpr int64_t kMaxGrowthBytes = 4
                                    << 10;  // Of a result, over the constants that it is made from.
constexpr double kMaxWork = 1e7;

// Not control flow, communication or random bits, whose results are the back end's business.
bool IsFoldable(Op op) {
  switch (Info(op->opcode()).category) {
    case OpCategory::kElementwise:
      return op->opcode() != Opcode::kRngBitGenerator;
    case OpCategory::kMovement:
      return op->opcode() != Opcode::kBroadcast;
    case OpCategory::kContraction:
    case OpCategory::kReduction:
      return true;
    default:
      return op->opcode() == Opcode::kGetTupleElement || op->opcode() == Opcode::kMap;
  }
}

// The constant or iota that the operand is, or repeats.
Op Origin(Op operand) {
  return operand->opcode() == Opcode::kBroadcast ? operand->operand(0) : operand;
}

// A value that is the same throughout is written as a broadcast.
Op BuildConstant(HloBuilder& b, const Literal& value, const Shape& shape) {
  if (shape.is_tuple()) {
    Instructions elements;
    for (int64_t i = 0; i < shape.tuple_size(); ++i) {
      elements.push_back(BuildConstant(b, value.elements()[i], shape.element(i)));
    }
    return b.Tuple(elements);
  }
  if (shape.element_count() <= 1 || !value.IsSplat()) return b.Constant(value.ViewAs(shape));
  Literal scalar = Literal::Zeros(Shape::Scalar(shape.element_type()));
  std::copy_n(value.bytes().begin(), scalar.bytes().size(), scalar.mutable_bytes().begin());
  return b.Add(Opcode::kBroadcast, {b.Constant(std::move(scalar))}, DimensionsAttributes{}, shape);
}

class Folder {
 public:
  explicit Folder(Rewriter& rewriter)
      : rewriter_(rewriter),
        layouts_(rewriter.module()),
        is_sound_(rewriter.module().computation_id_limit()) {
    for (const HloComputation* computation : rewriter.module().computations()) {
      is_sound_[ToIndex(computation->id())] =
          absl::c_all_of(computation->instructions(),
                         [&](Op each) { return rewriter.IsSound(each) && CallsAreSound(each); });
    }
  }

  absl::Status Fold(Op op) {
    if (op->operands().empty() || !IsFoldable(op) || op->shape().is_token() ||
        !absl::c_all_of(op->operands(), [&](Op each) { return IsKnown(each); }) || !IsStatic(op) ||
        op->shape().ByteSize() == 0 || !CallsAreSound(op)) {
      return absl::OkStatus();
    }
    if (const Obstacle obstacle = FindObstacle(op)) {
      return Declined(rewriter_, kFold, op, *obstacle);
    }
    const absl::StatusOr<Literal> value = ValueOf(op);
    if (absl::IsCancelled(value.status())) return value.status();
    if (!value.ok()) {
      return Declined(rewriter_, kFold, op,
                      Sentence("$0 cannot be evaluated: $1.", op, value.status().message()));
    }
    const std::string result = op->shape().is_scalar() ? PrintLiteral(*value) : "a constant";
    return rewriter_.Apply(
        kFold, op,
        Sentence("Every operand of $0 is known, so it can be worked out now: it is $1.", op,
                 result),
        [&](Edit& edit) {
          edit.Replace(op, BuildConstant(edit.builder().Named(op->name()), *value, op->shape()));
        });
  }

 private:
  bool CallsAreSound(Op op) const {
    return absl::c_all_of(op->callees(),
                          [&](auto* each) -> bool { return is_sound_[ToIndex(each->id())]; });
  }

  bool IsKnown(Op operand) const {
    return rewriter_.IsSound(operand) && (rewriter_.Is(Origin(operand), Opcode::kConstant) ||
                                          rewriter_.Is(operand, Opcode::kIota));
  }

  Obstacle FindObstacle(Op op) {
    if (rewriter_.HasSideEffect(op)) return Sentence("$0 has a side effect, so it must run.", op);
    int64_t written_bytes = 0;
    for (const Op operand : op->operands()) {
      if (Origin(operand)->IsElidedConstant()) {
        return Sentence("The value of $1, which $0 reads, was left out of the file.", op,
                        Origin(operand));
      }
      if (operand->shape().ByteSize() > kMaxBytes) {
        return Sentence("$0 reads $1, which is over the limit of $2.", op, operand,
                        HumanBytes(kMaxBytes));
      }
      if (Obstacle obstacle = BypassObstacle(operand)) return obstacle;
      if (Origin(operand)->literal() != nullptr)
        written_bytes += Origin(operand)->shape().ByteSize();
    }
    const int64_t bytes = op->shape().ByteSize();
    if (bytes > std::min(kMaxBytes, written_bytes + kMaxGrowthBytes)) {
      return Sentence("As a constant $0 would take $1, against $2 for the constants that it reads.",
                      op, HumanBytes(bytes), HumanBytes(written_bytes));
    }
    return layouts_.RebuildObstacle(op);
  }

  // It recurses no further than from an operand to its Origin.
  absl::StatusOr<Literal> ValueOf(Op op) const {
    if (op->literal() != nullptr) return *op->literal();
    std::vector<Literal> operands;
    for (const Op operand : op->operands()) {
      HLOSCOPE_ASSIGN_OR_RETURN(operands.emplace_back(), ValueOf(operand));
    }
    return EvaluateInstruction(*op, std::move(operands), options_);
  }

  Rewriter& rewriter_;
  const LayoutGuard layouts_;
  std::vector<bool> is_sound_;  // By computation id, with all that it calls.
  const EvalOptions options_ = {.cancellation = rewriter_.cancellation(), .max_work = kMaxWork};
};

}  // namespace

absl::Status FoldConstants(Rewriter& rewriter) {
  Folder folder(rewriter);
  return ForEachInstruction(rewriter, [&](Op each) { return folder.Fold(each); });
}

}  // namespace hloscope
