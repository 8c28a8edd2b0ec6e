// Holds the structural diff to known answers on real modules: 20 edits in a renamed, reordered
// copy, and the pairs that each pass knows by id.

#include <iostream>
#include <memory>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>

#include "core/io/module_file.h"
#include "core/passes/pipeline.h"
#include "tests/diff/scramble.h"

namespace hloscope {
namespace {

void Measure(const std::shared_ptr<const HloModule>& module) {
  const Scrambled copy = Scramble(*module, /*seed=*/1, /*edit_count=*/20);
  const ModuleDiff diff = DiffByStructure(module, copy.module);
  const auto is_reported = [&](auto* each) { return diff.Of(each).state != DiffState::kUnchanged; };
  const int64_t found = absl::c_count_if(copy.edited, is_reported);
  std::cout << absl::StrFormat("  %d of %d edited instructions reported, and %d others\n", found,
                               copy.edited.size(),
                               std::ssize(diff.instructions) - diff.counts.unchanged - found);
  for (const Pass& pass : PassRegistry::Builtin().passes()) {
    absl::StatusOr<PipelineResult> result = RunPipeline(*module, {pass.name}, {.verify = false});
    if (!result.ok() || result->log.rewrites.empty()) continue;
    Recovery recovery;
    AddRecovery(DiffById(module, std::move(result->module), &result->log), /*seed=*/1, recovery);
    std::cout << absl::StrFormat("  %-36s %6.2f%% of %d pairs\n", pass.name,
                                 100.0 * recovery.found / recovery.known, recovery.known);
  }
}

}  // namespace
}  // namespace hloscope

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    hloscope::ModuleFile file = hloscope::ReadModuleFile(argv[i]);
    std::cerr << file.Format(file.diagnostics);
    if (file.module == nullptr) return 2;
    std::cout << file.name << '\n';
    hloscope::Measure(std::move(file.module));
  }
}
