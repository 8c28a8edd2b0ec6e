// Rewrites  [B,S,K] -reshape-> [B*S,K] -dot-> [B*S,N] -reshape-> [B,S,N]
// to        [B,S,K] -reshape-> [B,S,K] -dot-> [B,S,N] -reshape-> [B,S,N]
// for all the dots that share the first reshape. The instructions change in place, so they keep
// their precision and metadata. The reshapes that now do nothing are left to algsimp.

#include <string>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/passes/guards.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

constexpr Rule kBatchify = {"batchify"};

// All the dimensions but the last.
Dims Leading(Op reshape) {
  Dims leading = reshape->shape().dimensions();
  if (!leading.empty()) leading.pop_back();
  return leading;
}

std::string LeadingText(DimSpan leading) {
  return absl::StrFormat("[%s,…]", absl::StrJoin(leading, ","));
}

// Why `user` is not a plain matrix product with `flat` on its left, and a reshape after it.
Obstacle UserObstacle(const Rewriter& rewriter, Op flat, Op user) {
  if (!rewriter.Is(user, Opcode::kDot)) {
    return Sentence("$0 is also used by the $1 $2, which needs it flat.", flat,
                    user->opcode_spelling(), user);
  }
  if (user->operand(1) == flat) {
    return Sentence("$0 is the right operand of $1, which needs it flat.", flat, user);
  }
  if (const Op rhs = user->operand(1); rhs->shape().rank() != 2) {
    return Sentence("The right operand of $0, $1, has rank $2, not 2.", user, rhs,
                    rhs->shape().rank());
  }
  const DotDimensionNumbers& numbers = user->attributes<DotAttributes>().dimensions;
  if (numbers.lhs_contracting != Dims{1} || numbers.rhs_contracting != Dims{0} ||
      !numbers.lhs_batch.empty()) {
    return Sentence("$0 is not a plain matrix product, which contracts {1} with {0}.", user);
  }
  if (user->is_root()) {
    return Sentence("$0 is a root, so its shape is that of its computation's result.", user);
  }
  if (user->SoleUser() == nullptr || !rewriter.Is(user->SoleUser(), Opcode::kReshape)) {
    return Sentence("$0 is not used by one reshape and nothing else.", user);
  }
  return std::nullopt;
}

// Why the reshape after `dot` does not restore the same rows as `first`, the one after the first
// dot.
Obstacle RestoreObstacle(Op flat, Op dot, Op first) {
  const Op restore = dot->SoleUser();
  for (const Op each : {flat->operand(0), flat, dot->operand(1), dot, restore}) {
    if (each->shape().is_dynamic()) {
      return Sentence("$0 has a dynamic dimension: it is $1.", each, each->shape());
    }
  }
  const Dims leading = Leading(restore);
  const int64_t rows = flat->shape().dimension(0);
  if (leading.size() < 2) {
    return Sentence("$0 has rank $1, so it has no batch dimensions to keep.", restore,
                    restore->shape().rank());
  }
  if (Product(leading) != rows) {
    return Sentence("The leading dimensions of $0, $1, do not multiply to the $2 rows of $3.",
                    restore, LeadingText(leading), rows, flat);
  }
  if (leading != Leading(first)) {
    return Sentence("$0 restores $1, but $2 restores $3.", first, LeadingText(Leading(first)),
                    restore, LeadingText(leading));
  }
  const Op input = flat->operand(0);
  if (input->shape().is_scalar() || input->shape().dimension(0) != leading.front()) {
    return Sentence("$0 goes in as $1 and $2 comes out as $3: the first dimensions differ.", input,
                    input->shape(), restore, restore->shape());
  }
  return std::nullopt;
}

Obstacle FindObstacle(const Rewriter& rewriter, const LayoutGuard& layouts, Op flat,
                      InstructionSpan users) {
  if (flat->is_root()) {
    return Sentence("$0 is a root, so its shape is that of its computation's result.", flat);
  }
  for (const Op dot : users) {
    if (Obstacle obstacle = UserObstacle(rewriter, flat, dot)) return obstacle;
    if (Obstacle obstacle = RestoreObstacle(flat, dot, users.front()->SoleUser())) return obstacle;
    if (Obstacle obstacle = layouts.RebuildObstacle(dot)) return obstacle;
  }
  return std::nullopt;
}

// Splits the rows of a matrix into the `leading` dimensions.
void Unflatten(Edit& edit, Op matrix, Dims leading) {
  leading.push_back(matrix->shape().dimension(1));
  edit.SetShape(matrix, matrix->shape().WithDimensions(leading));
}

absl::Status Batchify(Rewriter& rewriter, const LayoutGuard& layouts, Op flat) {
  const auto is_left_of_dot = [&](const HloInstruction::Use& use) {
    return use.operand_index == 0 && rewriter.Is(use.user, Opcode::kDot);
  };
  if (flat->opcode() != Opcode::kReshape || flat->shape().rank() != 2 ||
      absl::c_none_of(flat->uses(), is_left_of_dot)) {
    return absl::OkStatus();
  }
  const Instructions dots = flat->Users();
  if (const Obstacle obstacle = FindObstacle(rewriter, layouts, flat, dots)) {
    return Declined(rewriter, kBatchify, flat, *obstacle);
  }
  const Dims leading = Leading(dots.front()->SoleUser());
  const std::string why = Sentence(
      "Every user of $0 is a dot whose result is reshaped back to $1, so the dots can keep the "
      "batch dimensions. Run algsimp next to drop the reshapes that now do nothing.",
      flat, LeadingText(leading));
  return rewriter.Apply(kBatchify, flat, why, [&](Edit& edit) {
    Unflatten(edit, flat, leading);
    edit.SetAttributes(flat, ReshapeAttributes{});
    for (const Op dot : dots) {
      DotAttributes attributes = dot->attributes<DotAttributes>();
      attributes.dimensions.lhs_contracting = {std::ssize(leading)};
      edit.SetAttributes(dot, attributes);
      Unflatten(edit, dot, leading);
    }
  });
}

}  // namespace

absl::Status BatchifyReshapeDotReshape(Rewriter& rewriter) {
  const LayoutGuard layouts(rewriter.module());
  return ForEachInstruction(rewriter, [&](Op each) { return Batchify(rewriter, layouts, each); });
}

}  // namespace hloscope
