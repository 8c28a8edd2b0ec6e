#include "tests/fuzz/exercise.h"

#include <cstdlib>
#include <iostream>
#include <string>

#include "core/analysis/cost.h"
#include "core/analysis/dynamic/dynamic_dimensions.h"
#include "core/analysis/loops/loop_slots.h"
#include "core/analysis/memory/advice.h"
#include "core/analysis/metric/ranking.h"
#include "core/diff/module_diff.h"
#include "core/eval/verdict.h"
#include "core/io/module_file.h"
#include "core/io/proto/hlo_proto.h"
#include "core/io/text/printer.h"
#include "core/ir/verifier/verifier.h"
#include "core/passes/pipeline.h"
#include "core/picture/dot.h"

namespace hloscope {
namespace {

constexpr int64_t kMaxInstructions = 400;
constexpr int64_t kMaxRewrites = 40;

void RequireReadsBack(const std::string& contents, absl::string_view promise) {
  const ModuleFile again = ReadModule("again", contents);
  Require(again.module != nullptr, promise, again.Format(again.diagnostics));
  const std::vector<Diagnostic> problems = Verify(*again.module);
  Require(!HasErrors(problems), promise, again.Format(problems));
}

void Inspect(const std::shared_ptr<const HloModule>& module) {
  DynamicDimensions::Infer(*module);
  const CostAnalysis costs(*module);
  Costliest(*module, costs, Ranking::kFlops, 10);
  const MemoryUse memory = MemoryUse::Of(*module);
  Advise(memory, costs, ModuleMap(*module, costs));
  Rank(*module, costs, MetricOf(*module, memory), {});
  for (const LoopEntry& loop : ListLoops(*module)) LoopSlots(*module->Find(loop.loop));
  WriteDot(Picture(Subject::Of(module, module->entry()->id())));
  Require(DiffByStructure(module, module->Clone()).empty(), "a module equals its clone");
}

void RunPasses(const HloModule& module, const std::vector<Diagnostic>& problems,
               const CheckOptions& check) {
  for (const Pass& pass : PassRegistry::Builtin().passes()) {
    const absl::StatusOr<PipelineResult> result = RunPipeline(
        module, {pass.name}, {.max_rewrites = kMaxRewrites, .known_problems = problems});
    if (HasErrors(problems)) continue;
    Require(result.ok(), pass.name + " succeeds", result.status().message());
    for (const Diagnostic& fault : result->faults) {
      Require(fault.severity != Severity::kError, pass.name + " breaks nothing", fault.message);
    }
    const std::vector<Rewrite>& rewrites = result->log.rewrites;
    if (rewrites.empty() || std::ranges::any_of(rewrites, &Rewrite::reassociates)) continue;
    const Verdict verdict = CheckSameResults(module, *result->module, check);
    Require(verdict.outcome != Verdict::Outcome::kDifferent, pass.name + " keeps the results",
            verdict.detail);
  }
}

}  // namespace

void Require(bool holds, absl::string_view promise, absl::string_view evidence) {
  if (holds) return;
  std::cerr << "Broken promise: " << promise << '\n' << evidence << '\n';
  std::abort();
}

void Exercise(std::shared_ptr<const HloModule> module, const std::vector<Literal>* arguments) {
  const std::vector<Diagnostic> problems = Verify(*module);
  const std::string text = PrintModule(*module);
  const WrittenProto proto = WriteHloProto(*module);
  if (module->instruction_count() > kMaxInstructions) return;
  Inspect(module);

  CheckOptions check = {.eval = {.max_live_bytes = 4 << 20, .max_loop_trips = 20},
                        .input_count = 1,
                        .work_budget = 2e5};
  if (arguments != nullptr) check.inputs.given = {{.arguments = *arguments}};
  if (!HasErrors(problems)) {
    RequireReadsBack(text, "what is printed reads back");
    if (proto.losses.empty()) RequireReadsBack(proto.bytes, "the proto reads back");
    const Verdict verdict = CheckSameResults(*module, *module, check);
    Require(verdict.outcome != Verdict::Outcome::kDifferent, "a run repeats", verdict.detail);
  }
  RunPasses(*module, problems, check);
}

}  // namespace hloscope
