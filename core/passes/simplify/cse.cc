// Replaces an instruction by an earlier twin: the same op with the same attributes on the same
// operands. Constants are compared bit for bit, so 0 is not -0. Called computations are compared by
// what they hold, since frameworks write a new reducer for every reduce.

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/passes/guards.h"

namespace hloscope {
namespace {

constexpr Rule kSameInstruction = {"same-instruction"};
constexpr Rule kSameConstant = {"same-constant"};

// Not maximum or minimum, which may tell 0 from -0 by their order.
bool OrderIsFree(Op instruction) {
  const Opcode opcode = instruction->opcode();
  return IsCommutative(opcode) && opcode != Opcode::kMaximum && opcode != Opcode::kMinimum &&
         !IsComplex(instruction->shape().element_type());
}

// What two twins must also share to be merged: layout, sharding and the like.
bool SameDemands(Op a, Op b) {
  return EqualInMemory(a->shape(), b->shape()) && a->annotations().SameMeaning(b->annotations());
}

size_t HashOfDemands(Op instruction) {
  const Annotations& annotations = instruction->annotations();
  size_t hash = absl::HashOf(annotations.backend_config,
                             instruction->shape().LayoutOrDefault().minor_to_major);
  for (const KeyValue& each : annotations.frontend_attributes) {
    hash = absl::HashOf(hash, each.value);
  }
  if (!annotations.sharding) return hash;
  return absl::HashOf(hash, annotations.sharding->device, annotations.sharding->tiles.dimensions);
}

// An op, with numbers for its operands and callees such that equal numbers mean equal values.
struct Expression {
  bool operator==(const Expression& other) const {
    const Op a = instruction;
    const Op b = other.instruction;
    return hash == other.hash && a->opcode() == b->opcode() && inputs == other.inputs &&
           EqualIgnoringLayout(a->shape(), b->shape()) && a->attributes() == b->attributes() &&
           (!with_demands || SameDemands(a, b));
  }
  template <typename H>
  friend H AbslHashValue(H state, const Expression& expression) {
    return H::combine(std::move(state), expression.hash);
  }

  Expression WithDemands() const {
    return {instruction, inputs, absl::HashOf(hash, HashOfDemands(instruction)), true};
  }

  Op instruction;
  Dims inputs;
  size_t hash;
  bool with_demands = false;
};

class Merger {
 public:
  explicit Merger(Rewriter& rewriter)
      : rewriter_(rewriter),
        layouts_(rewriter.module()),
        position_(rewriter.module().instruction_id_limit()),
        kind_(rewriter.module().computation_id_limit()) {}

  // Its callees must have been visited.
  absl::Status Visit(const HloComputation* computation) {
    HLOSCOPE_RETURN_IF_ERROR(rewriter_.cancellation().Check());
    const auto& in_order = computation->instructions();
    absl::flat_hash_set<Expression> seen(in_order.size());
    std::vector<Expression> body;
    for (const Op instruction : Instructions(in_order.begin(), in_order.end())) {
      Expression expression = Describe(instruction);
      HLOSCOPE_RETURN_IF_ERROR(MergeWithTwin(expression, seen));
      if (instruction->is_removed()) continue;
      position_[ToIndex(instruction->id())] = std::ssize(body);
      body.push_back(std::move(expression));
    }
    unlike_.clear();
    Classify(computation, std::move(body));
    return absl::OkStatus();
  }

 private:
  Expression Describe(Op instruction) const {
    Dims inputs;
    for (const Op operand : instruction->operands()) {
      inputs.push_back(position_[ToIndex(operand->id())]);
    }
    if (OrderIsFree(instruction)) absl::c_sort(inputs);
    for (const HloComputation* callee : instruction->callees()) {
      inputs.push_back(-1 - kind_[ToIndex(callee->id())]);
    }
    const size_t hash = absl::HashOf(instruction->opcode(), inputs, instruction->shape(),
                                     instruction->attributes().Hash());
    return {instruction, std::move(inputs), hash};
  }

  // Gives computations that compute the same, in the same order, the same number.
  void Classify(const HloComputation* computation, std::vector<Expression> body) {
    int64_t& kind = kind_[ToIndex(computation->id())];
    kind = static_cast<int64_t>(ToIndex(computation->id()));
    if (computation->is_entry()) return;
    for (Expression& expression : body) {
      const Op each = expression.instruction;
      if (!rewriter_.IsSound(each) || each->IsElidedConstant() || each->HasControlEdges()) return;
      expression.with_demands = true;
    }
    const int64_t root = position_[ToIndex(computation->root()->id())];
    kind = kinds_.try_emplace({std::move(body), root}, kind).first->second;
  }

  bool IsCandidate(Op instruction) const {
    if (!rewriter_.IsSound(instruction) || IsAsyncPart(instruction)) return false;
    switch (instruction->opcode()) {
      case Opcode::kParameter:
      case Opcode::kDomain:
      case Opcode::kAfterAll:  // Each token starts an order of its own.
        return false;
      case Opcode::kCustomCall:  // With no operands, or for a buffer, it hands out memory.
        return !instruction->operands().empty() && !instruction->shape().is_buffer();
      case Opcode::kCopy:  // One that survived until scheduling is there to be a second one.
        return !rewriter_.module().header().is_scheduled;
      default:
        return true;
    }
  }

  Obstacle MergeObstacle(Op later, Op twin) {
    const auto but = [&](absl::string_view reason) {
      return absl::StrFormat("%s looks like %s, but %s.", later->Ref(), twin->Ref(), reason);
    };
    if (later->IsElidedConstant()) return but("their values were left out of the file");
    if (rewriter_.HasSideEffect(later)) return but("each has a side effect of its own");
    if (!later->annotations().SameMeaning(twin->annotations())) {
      return but("their shardings, frontend attributes or backend configs differ");
    }
    // Waiting for the twin's control predecessors could close a cycle.
    if (twin->HasControlEdges()) return but("that has control edges");
    return layouts_.ReplaceObstacle(later, twin);
  }

  absl::Status MergeWithTwin(const Expression& expression, absl::flat_hash_set<Expression>& seen) {
    const Op later = expression.instruction;
    if (!IsCandidate(later)) return absl::OkStatus();
    const auto [first, is_first] = seen.insert(expression);
    if (is_first) return absl::OkStatus();
    Op twin = first->instruction;
    const bool is_unlike = !SameDemands(later, twin) || twin->HasControlEdges();
    if (is_unlike) {
      const auto closer = unlike_.find(expression.WithDemands());
      if (closer != unlike_.end()) twin = closer->instruction;
    }
    const bool is_constant = later->opcode() == Opcode::kConstant;
    const Rule& rule = is_constant ? kSameConstant : kSameInstruction;
    if (const Obstacle obstacle = MergeObstacle(later, twin)) {
      rewriter_.Decline(rule, later, *obstacle);
      if (is_unlike) unlike_.insert(expression.WithDemands());
      return absl::OkStatus();
    }
    const std::string sameness =
        is_constant
            ? "holds the same bits"
            : absl::StrFormat("is the same %s of the same operands", later->opcode_spelling());
    return rewriter_.Apply(rule, later,
                           absl::StrFormat("%s %s as %s, so its users can read that instead.",
                                           later->Ref(), sameness, twin->Ref()),
                           [&](Edit& edit) { edit.Replace(later, twin); });
  }

  Rewriter& rewriter_;
  const LayoutGuard layouts_;
  std::vector<int64_t> position_;  // By instruction id: its place in its computation.
  std::vector<int64_t> kind_;      // By computation id.
  // From a body and the place of its root.
  absl::flat_hash_map<std::pair<std::vector<Expression>, int64_t>, int64_t> kinds_;
  // In this computation, those that stayed, and whose demands differ from their first twin's.
  absl::flat_hash_set<Expression> unlike_;
};

}  // namespace

absl::Status EliminateCommonSubexpressions(Rewriter& rewriter) {
  Merger merger(rewriter);
  for (const HloComputation* computation : rewriter.module().computations()) {
    if (!computation->is_removed()) HLOSCOPE_RETURN_IF_ERROR(merger.Visit(computation));
  }
  return absl::OkStatus();
}

}  // namespace hloscope
