#pragma once

// Is this change right? The window and every command ask here. docs/checking.md has the rules.

#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include <absl/types/span.h>

#include "core/base/diagnostic.h"
#include "core/diff/module_diff.h"
#include "core/eval/verdict.h"
#include "core/ir/devices/whole_arrays.h"
#include "core/ir/rewrite/rewrite_log.h"

namespace hloscope {

namespace eval {
class Comparer;
}

// Two modules, which need not verify, and what is known of how one became the other.
struct ModuleChange {
  struct Version {
    std::shared_ptr<const HloModule> module;
    absl::Span<const Diagnostic> problems;  // What Verify says of it.
  };

  Version before;
  Version after;
  const ModuleDiff* diff = nullptr;  // Theirs, if the caller has it. Else it is made when needed.
  const RewriteLog* log = nullptr;   // If the Rewriter made the one from the other.
  // They are stages of one compilation, so an elided constant that keeps its name keeps its value.
  // Most such steps only rearrange a module, and are not run if that can be shown.
  bool is_compiler_step = false;
};

// Checks changes on the same inputs. Along a chain of them, it runs each module once.
class Checker {
 public:
  // `arrays` may know of earlier stages of the same compilation.
  explicit Checker(CheckOptions options, WholeArrays arrays = {});
  ~Checker();

  // Runs the modules whole if that is quick, and otherwise checks the places where they differ.
  Verdict Check(const ModuleChange& change);
  // By places in any case. Both modules must verify.
  Verdict CheckPlaces(const ModuleChange& change) const;

  // What is run for a module that verifies: itself or, if it is for several devices, a clone that
  // takes and gives the arrays of all of them. Tuples of the first that it has flattened are put
  // back. Ask for stages in order, since it learns from each.
  std::shared_ptr<const HloModule> AsCompared(const std::shared_ptr<const HloModule>& module);
  // Whether a module that verifies can be run whole within the limits.
  bool CanRun(const HloModule& module) const;
  // Later checks try the given inputs alone.
  void DropSeededInputs() { options_.input_count = 0; }
  // A sentence, if a result that a snapshot recorded is not what the module gives.
  std::optional<std::string> DifferenceFromRecordedResults(std::shared_ptr<const HloModule> module);

 private:
  Verdict Compare(const ModuleChange& change, const CheckOptions& options);

  CheckOptions options_;
  WholeArrays arrays_;
  std::optional<ProgramShape> signature_;  // Of the first that AsCompared gave.
  // The last few, each with what AsCompared gave, so that the comparer knows them again.
  std::deque<std::pair<std::shared_ptr<const HloModule>, std::shared_ptr<const HloModule>>>
      compared_;
  std::unique_ptr<eval::Comparer> comparer_;
};

Verdict CheckChange(const ModuleChange& change, const CheckOptions& options = {});

// The same for two modules that have not been verified yet.
Verdict CheckDiff(const ModuleDiff& diff, const CheckOptions& options = {});

// The first error that makes a module invalid, or null. An opcode or an attribute that hloscope
// does not know may be right for all that.
const Diagnostic* FirstViolation(const ModuleChange::Version& version);

}  // namespace hloscope
