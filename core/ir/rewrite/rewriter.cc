#include "core/ir/rewrite/rewriter.h"

#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_inference.h"

namespace hloscope {

namespace {

// Whether a `?` may stand for a size here, or a size for a `?`. The verifier lets the two agree,
// but a rewrite that reads through the instruction would put a value of the one shape for the
// other.
bool BlursUnboundedSizes(const HloInstruction& op) {
  const auto is_unbounded = [](const HloInstruction* each) { return each->shape().IsUnbounded(); };
  const auto has_unbounded_signature = [&](const HloComputation* callee) {
    return is_unbounded(callee->root()) || absl::c_any_of(callee->parameters(), is_unbounded);
  };
  if (!is_unbounded(&op) && absl::c_none_of(op.operands(), is_unbounded)) {
    return absl::c_any_of(op.callees(), has_unbounded_signature);
  }
  const absl::StatusOr<Shape> inferred = InferShape(OpShapes::Of(op));
  return !op.callees().empty() || !inferred.ok() || !Compatible(*inferred, op.shape());
}

}  // namespace

Rewriter::Rewriter(HloModule& module, RewriterOptions options)
    : module_(module), options_(std::move(options)) {
  for (const HloInstruction* op : module.instructions()) {
    if (BlursUnboundedSizes(*op)) broken_.insert(op->id());
  }
}

absl::Status Rewriter::Run(absl::string_view pass_name,
                           absl::FunctionRef<absl::Status(Rewriter&)> pass) {
  const std::string outer_name = std::exchange(pass_name_, std::string(pass_name));
  const int64_t count_before = rewrite_count();
  side_effects_ = {};
  const absl::Status status = pass(*this);
  pass_name_ = outer_name;
  if (!log_.stopped_early) HLOSCOPE_RETURN_IF_ERROR(status);
  if (rewrite_count() != count_before) module_.RestoreOrder();
  return absl::OkStatus();
}

absl::Status Rewriter::Apply(const Rule& rule, const HloInstruction* at, std::string why,
                             absl::FunctionRef<void(Edit&)> change) {
  HLOSCOPE_RETURN_IF_ERROR(options_.cancellation.Check());
  if (options_.max_rewrites && rewrite_count() >= *options_.max_rewrites) {
    log_.stopped_early = true;
    return absl::OutOfRangeError("the limit on rewrites is reached");
  }
  Rewrite record{.pass = pass_name_,
                 .rule = std::string(rule.name),
                 .reassociates = rule.reassociates,
                 .why = std::move(why),
                 .at = at->id(),
                 .computation = at->parent()->id()};
  Edit edit(module_, at, record, side_effects_);
  change(edit);
  if (const absl::Status status = edit.Finish(); !status.ok()) {
    return absl::InternalError(
        absl::StrCat("rule ", rule.name, " failed at ", at->Ref(), ": ", status.message()));
  }
  log_.rewrites.push_back(std::move(record));
  return absl::OkStatus();
}

void Rewriter::Decline(const Rule& rule, const HloInstruction* at, std::string why) {
  if (!declined_.insert(absl::StrCat(rule.name, " ", ToIndex(at->id()))).second) return;
  log_.declines.push_back({pass_name_, std::string(rule.name), std::move(why), at->id()});
}

void Rewriter::SpareInstructionsOf(absl::Span<const Diagnostic> problems) {
  for (const Diagnostic& problem : problems) {
    if (problem.instruction) broken_.insert(*problem.instruction);
  }
}

bool Rewriter::IsSound(const HloInstruction* instruction) const {
  return !instruction->is_removed() && !instruction->HasUnknownParts() &&
         !broken_.contains(instruction->id());
}

}  // namespace hloscope
