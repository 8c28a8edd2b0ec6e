#pragma once

// One pass of XLA's CPU pipeline.

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/cancellation.h"
#include "core/io/module_file.h"

namespace hloscope {

// Marks a pass as XLA's among hloscope's own: "xla:algsimp".
inline constexpr absl::string_view kXlaPrefix = "xla:";
bool IsXlaPass(absl::string_view name);

// In alphabetical order and without the prefix, from compilations that are recorded once.
absl::StatusOr<std::vector<std::string>> XlaPassNames(const Cancellation& cancellation = {});

struct XlaPassRun {
  ModuleFile before;  // What the pass was given: the import, and then `ran_before`.
  ModuleFile after;   // The same again if it changed nothing.
  // If it cannot run alone: what XLA said then, and the passes that changed the module before it.
  std::string why_not_alone;
  std::vector<std::string> ran_before;
};

// Compiles with every other pass disabled, or failing that with none. Of a pass that the pipeline
// has several times, this is the first run that changes something.
absl::StatusOr<XlaPassRun> RunXlaPass(const HloModule& module, const std::string& name,
                                      const Cancellation& cancellation = {});

}  // namespace hloscope
