#include "core/ir/while_shape/follow/means.h"

#include <cmath>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

namespace hloscope::while_shape {
namespace {

// How many elements some dimensions hold together.
struct Terms {
  bool changes() const { return old_count != count; }

  double old_count = 1;
  double count = 1;
};

bool IsSum(const HloInstruction& op) {
  if (op.opcode() != Opcode::kReduce || op.operand_count() != 2 || op.callees().size() != 1) {
    return false;
  }
  Op root = op.callee()->root();
  if (root->opcode() == Opcode::kConvert && root->operand_count() == 1) root = root->operand(0);
  return root->opcode() == Opcode::kAdd;
}

// JAX names the ops of a backward pass, though not the constants that it folds there.
bool IsInBackwardPass(const CalledValue& value) {
  const auto is_named = [](Op op) {
    return absl::StrContains(op->metadata().op_name, "transpose(");
  };
  // A fusion has the name of its last op, and may work out a part of the forward pass again.
  return is_named(value.part.instruction) || absl::c_any_of(value.callers, [&](Op caller) {
           return caller->opcode() != Opcode::kFusion && is_named(caller);
         });
}

class MeanFinder {
 public:
  explicit MeanFinder(SizeSolver& solver) : solver_(solver), tracer_(solver.tracer()) {}

  std::vector<ConstantChange> Find() && {
    for (const int32_t number : solver_.order()) {
      const Axis& axis = solver_.changes()[number].axis;
      if (!axis.array.index.empty() || axis.user != nullptr) continue;
      for (const auto& [user, operand] : axis.array.instruction->uses()) {
        if (operand == 0 && IsSum(*user) && solver_.RelationsOf(user) != nullptr &&
            absl::c_linear_search(user->dimensions(), axis.dimension)) {
          FollowSum(*axis.frame, user, number);
        }
      }
    }
    for (const int32_t number : solver_.order()) {
      const Axis& axis = solver_.changes()[number].axis;
      const Op op = axis.array.instruction;
      if (op->opcode() == Opcode::kBroadcast && solver_.RelationsOf(op) != nullptr &&
          !absl::c_linear_search(op->dimensions(), axis.dimension)) {
        FollowGradient(axis, number);
      }
    }
    return std::move(found_);
  }

 private:
  Terms Times(Terms terms, Axis axis, DimSpan dimensions) const {
    for (const int64_t d : dimensions) {
      axis.dimension = static_cast<int32_t>(d);
      terms.old_count *= static_cast<double>(axis.old_size());
      terms.count *= static_cast<double>(solver_.SizeOf(axis));
    }
    return terms;
  }
  Terms TimesSummed(Terms terms, SizeFrame& frame, Op sum) const {
    return Times(terms, {&frame, {sum->operand(0)}}, sum->dimensions());
  }

  bool SumsSquares(const CalledValue& sum) {
    const Op term = tracer_.ElementOrigin(sum.Operand(0)).part.instruction;
    return term != nullptr && term->opcode() == Opcode::kMultiply && term->operand_count() == 2 &&
           term->operand(0) == term->operand(1);
  }

  // Forwards, through whatever hands the sum on or adds up more.
  void FollowSum(SizeFrame& home, Op sum, int32_t number) {
    struct Place {
      SizeFrame* frame;
      ValuePart part;
      Terms terms;
    };
    std::vector<Place> pending = {{&home, {sum}, TimesSummed({}, home, sum)}};
    // A sum of sums may be a mean in any of its steps.
    if (const Op inner = sum->operand(0); IsSum(*inner) && solver_.RelationsOf(inner) != nullptr) {
      pending.push_back({&home, {sum}, TimesSummed(pending[0].terms, home, inner)});
    }
    while (!pending.empty()) {
      const Place place = std::move(pending.back());
      pending.pop_back();
      SizeFrame& frame = *place.frame;
      if (!seen_.emplace(&frame, place.part, place.terms.old_count).second) continue;
      const auto follow = [&](const Hop& hop) {
        const Op caller = hop.invocation.caller;
        if (caller != nullptr && !IsCallLike(*caller)) return;
        SizeFrame* next = hop.kind == Hop::Kind::kWithin ? &frame
                          : hop.kind == Hop::Kind::kOutToCaller
                              ? frame.parent
                              : &solver_.frames().Child(frame, hop.invocation);
        if (hop.part.instruction->opcode() == Opcode::kWhile) return;
        pending.push_back({next, hop.part, place.terms});
      };
      ForEachDestination(place.part, follow, frame.invocation());
      if (!place.part.index.empty() || !solver_.frames().status().ok()) continue;
      for (const auto& [user, operand] : place.part.instruction->uses()) {
        if (solver_.RelationsOf(user) == nullptr) continue;
        if (KeepsElements(*user) || user->opcode() == Opcode::kNegate) {
          pending.push_back({&frame, {user}, place.terms});
        } else if (operand == 0 && IsSum(*user)) {
          pending.push_back({&frame, {user}, TimesSummed(place.terms, frame, user)});
        } else if (NoteDivisor(frame.Called(user), operand, place.terms, number, false)) {
          counts_.insert(place.terms.old_count);
          if (SumsSquares(home.Called(sum))) square_counts_.insert(place.terms.old_count);
        }
      }
    }
  }

  // Backwards from a broadcast, to the quotient that it spreads.
  void FollowGradient(const Axis& axis, int32_t number) {
    const Op broadcast = axis.array.instruction;
    const CalledValue spread = axis.frame->Called(broadcast);
    const Terms all =
        Times({}, axis, OtherDims(broadcast->shape().rank(), broadcast->dimensions()));
    const auto is_gradient = [&](const CalledValue& op, const Terms& terms) {
      return IsInBackwardPass(op) ||
             (op.part.instruction->metadata().op_name.empty() && counts_.contains(terms.old_count));
    };
    const CalledValue source = tracer_.ElementOrigin(spread.Operand(0));
    if (solver_.RelationsOf(source.part.instruction) == nullptr) return;
    if (is_gradient(source, all) && source.part.instruction->opcode() == Opcode::kDivide) {
      NoteDivisor(source, 0, all, number, true);
    }

    // Where the gradient is a constant, the quotient has been folded.
    const std::optional<double> value = tracer_.UniformOf(spread);
    if (!value) return;
    std::vector<Terms> divisors = {all, Times({}, axis, {axis.dimension})};
    // In that of a mean square, XLA folds the exponent in too.
    if (square_counts_.contains(all.old_count))
      divisors.push_back({all.old_count / 2, all.count / 2});
    for (const Terms& terms : divisors) {
      if (!IsReciprocal(*value, terms.old_count, broadcast->shape().element_type())) continue;
      if (broadcast->is_root() && is_gradient(spread, terms)) {  // As in a fusion of its own.
        NoteWeight(spread, 0, *value, terms, number, true);
      }
      for (const auto& [user, operand] : broadcast->uses()) {
        const CalledValue called = axis.frame->Called(user);
        const bool is_ours = axis.user == nullptr || (user == axis.user && operand == axis.operand);
        if (is_ours && (IsInBackwardPass(spread) || is_gradient(called, terms))) {
          NoteWeight(called, operand, *value, terms, number, true);
        }
      }
    }
  }

  // `user` takes a sum of `terms` as that operand.
  bool NoteDivisor(const CalledValue& user, int64_t operand, const Terms& terms, int32_t number,
                   bool is_guess) {
    const HloInstruction& op = *user.part.instruction;
    if (op.opcode() == Opcode::kMultiply) {
      const std::optional<double> factor = tracer_.UniformOf(user.Operand(1 - operand));
      if (!factor || !IsReciprocal(*factor, terms.old_count, op.shape().element_type()))
        return false;
      return NoteWeight(user, 1 - operand, *factor, terms, number, is_guess);
    }
    if (op.opcode() != Opcode::kDivide || operand != 0) return false;
    if (NoteCount(user, 1, terms, number, is_guess)) return true;
    // A variance divides by the count less its degrees of freedom.
    const CalledValue divisor = tracer_.ElementOrigin(user.Operand(1));
    return divisor.part.instruction->opcode() == Opcode::kSubtract &&
           NoteCount(divisor, 0, terms, number, is_guess);
  }

  bool NoteCount(const CalledValue& user, int64_t operand, const Terms& terms, int32_t number,
                 bool is_guess) {
    const std::optional<double> value = tracer_.UniformOf(user.Operand(operand));
    if (!value || !terms.changes()) return false;
    const ElementType type = user.part.instruction->operand(operand)->shape().element_type();
    if (*value != Literal::Scalar(type, terms.old_count).GetDouble(0)) return false;
    found_.push_back(
        {{user, operand, *value, 1, "the divisor of a mean over", is_guess}, terms.count, number});
    return true;
  }

  bool NoteWeight(const CalledValue& user, int64_t operand, double value, const Terms& terms,
                  int32_t number, bool is_guess) {
    if (!terms.changes()) return false;
    // Half a sum is common enough without being a mean.
    found_.push_back(
        {{user, operand, value, 0, "the weight of a mean over", is_guess || terms.old_count == 2},
         std::copysign(1 / terms.count, value),
         number});
    return true;
  }

  SizeSolver& solver_;
  ValueTracer& tracer_;
  absl::flat_hash_set<std::tuple<SizeFrame*, ValuePart, double>> seen_;
  absl::flat_hash_set<double> counts_;         // Of the means that were found going forwards.
  absl::flat_hash_set<double> square_counts_;  // Of those that are of squares.
  std::vector<ConstantChange> found_;
};

}  // namespace

std::vector<ConstantChange> FindMeans(SizeSolver& solver) { return MeanFinder(solver).Find(); }

bool IsReciprocal(double value, double count, ElementType type) {
  return IsFloat(type) && count > 1 && value != 0 &&
         std::abs(value) == Literal::Scalar(type, 1 / count).GetDouble(0);
}

}  // namespace hloscope::while_shape
