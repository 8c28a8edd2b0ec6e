#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/base/cancellation.h"
#include "core/base/diagnostic.h"
#include "core/ir/rewrite/rewrite_log.h"
#include "core/passes/registry.h"

namespace hloscope {

struct PipelineOptions {
  const PassRegistry* registry = &PassRegistry::Builtin();
  std::optional<int64_t> max_rewrites;  // Over all the passes together.
  // What Verify says of the input, if the caller has asked already.
  std::optional<std::vector<Diagnostic>> known_problems;
  bool verify = true;  // After each pass that changed something. Off when only counting rewrites.
  Cancellation cancellation;
};

struct PipelineResult {
  std::unique_ptr<HloModule> module;  // Shares its ids with the input.
  RewriteLog log;
  std::vector<Diagnostic> problems;  // What Verify says of the result.
  // What the passes did wrong, each naming the pass: new problems, and attributes that were lost.
  // A fixed point that was not reached is here too, as a warning.
  std::vector<Diagnostic> faults;
};

// Runs the named passes, in order, on a clone of `module`.
absl::StatusOr<PipelineResult> RunPipeline(const HloModule& module,
                                           absl::Span<const std::string> pass_names,
                                           const PipelineOptions& options = {});

}  // namespace hloscope
