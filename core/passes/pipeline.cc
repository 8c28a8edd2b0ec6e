#include "core/passes/pipeline.h"

#include <iterator>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/ir/verifier/verifier.h"
#include "core/passes/fixed_point.h"
#include "core/passes/lost_attributes.h"

namespace hloscope {
namespace {

// Of the problems `after` a pass, those that it brought in. An instruction that was broken before,
// or is a copy of one, is not the pass's fault, although its message may now have other names.
std::vector<Diagnostic> NewProblems(absl::Span<const Diagnostic> before,
                                    absl::Span<const Diagnostic> after,
                                    absl::Span<const Rewrite> rewrites) {
  absl::flat_hash_set<InstructionId> broken;
  absl::flat_hash_set<absl::string_view> messages;
  for (const Diagnostic& problem : before) {
    if (problem.instruction) broken.insert(*problem.instruction);
    messages.insert(problem.message);
  }
  for (const Rewrite& rewrite : rewrites) {
    for (const auto& [original, copy] : rewrite.copies) {
      if (broken.contains(original)) broken.insert(copy);
    }
  }
  std::vector<Diagnostic> fresh;
  absl::c_copy_if(after, std::back_inserter(fresh), [&](const Diagnostic& problem) {
    return !messages.contains(problem.message) &&
           !(problem.instruction && broken.contains(*problem.instruction));
  });
  return fresh;
}

// Runs one pass on the result's module, and adds to the result what it did wrong.
absl::Status RunAndVerify(const Pass& pass, Rewriter& rewriter, PipelineResult& result) {
  const AttributeWatch watch(*result.module);
  const size_t first_rewrite = rewriter.log().rewrites.size();
  const size_t first_decline = rewriter.log().declines.size();
  HLOSCOPE_RETURN_IF_ERROR(rewriter.Run(pass.name, pass.run));
  const auto rewrites = absl::MakeSpan(rewriter.log().rewrites).subspan(first_rewrite);
  if (rewrites.empty()) return absl::OkStatus();

  std::vector<Diagnostic> problems = Verify(*result.module);
  for (Diagnostic& problem : NewProblems(result.problems, problems, rewrites)) {
    problem.message = absl::StrCat("after ", pass.name, ": ", problem.message);
    result.faults.push_back(std::move(problem));
  }
  result.problems = std::move(problems);
  rewriter.SpareInstructionsOf(result.problems);
  absl::c_move(watch.Losses(rewrites), std::back_inserter(result.faults));
  for (const Decline& decline : absl::MakeSpan(rewriter.log().declines).subspan(first_decline)) {
    if (decline.rule != kFixedPoint.name) continue;
    result.faults.push_back({.severity = Severity::kWarning,
                             .message = absl::StrCat(decline.pass, " reached no fixed point"),
                             .notes = {decline.why}});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PipelineResult> RunPipeline(const HloModule& module,
                                           absl::Span<const std::string> pass_names,
                                           const PipelineOptions& options) {
  std::vector<const Pass*> passes;
  for (const std::string& name : pass_names) {
    passes.push_back(options.registry->Find(name));
    if (passes.back() == nullptr) return Invalid("there is no pass named '%s'", name);
  }

  PipelineResult result{
      .module = module.Clone(),
      .problems = options.known_problems ? *options.known_problems : Verify(module)};
  Rewriter rewriter(*result.module,
                    {.max_rewrites = options.max_rewrites, .cancellation = options.cancellation});
  rewriter.SpareInstructionsOf(result.problems);
  for (const Pass* pass : passes) {
    HLOSCOPE_RETURN_IF_ERROR(options.cancellation.Check());
    const absl::Status status = options.verify ? RunAndVerify(*pass, rewriter, result)
                                               : rewriter.Run(pass->name, pass->run);
    if (absl::IsCancelled(status)) return status;
    if (!status.ok()) {
      return absl::Status(status.code(), absl::StrCat(pass->name, ": ", status.message()));
    }
    if (rewriter.log().stopped_early) break;
  }
  result.log = std::move(rewriter).TakeLog();
  return result;
}

}  // namespace hloscope
