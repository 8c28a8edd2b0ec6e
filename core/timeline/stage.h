#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/diff/module_diff.h"
#include "core/io/dump_folder.h"
#include "core/io/module_file.h"
#include "core/io/snapshot.h"
#include "core/ir/rewrite/entry_layout_edit.h"
#include "core/ir/while_shape/while_shape.h"
#include "core/passes/examples.h"
#include "core/passes/pipeline.h"

namespace hloscope {

struct Stage;
using StagePtr = std::shared_ptr<const Stage>;

// An immutable module, and how it came to be. Any thread may read one.
struct Stage {
  struct FromFile {
    std::string path;
    bool is_whole_file;  // False if the file holds other modules too.
    Snapshots snapshots;
    std::shared_ptr<const Example> lesson;  // If its text begins with one.
  };
  // Recorded by XLA, in a dump folder.
  struct FromDump {
    DumpStage step;
  };
  // Made from another stage. With no more than this, someone else made it: by hand or by a program.
  struct FromParent {
    StagePtr parent;
    std::shared_ptr<const ModuleDiff> diff;
  };
  // Made through the Rewriter, so it shares its ids with its parent.
  struct FromRewrites : FromParent {
    RewriteLog log;
  };
  struct FromPasses : FromRewrites {
    std::vector<std::string> passes;
    const PassRegistry* registry = nullptr;  // Where they are from.
    std::vector<Diagnostic> faults;          // What they did wrong.
  };
  // Made by passes of which some are XLA's; or, with no passes, by XLA on its way to one.
  struct FromXla : FromParent {
    std::vector<std::string> passes;
    std::vector<std::string> notes;  // Sentences on what else XLA ran.
  };
  using Origin = std::variant<FromFile, FromDump, FromParent, FromRewrites, FromPasses, FromXla>;

  // The origin if it is a `Kind`, or derives from it; else null.
  template <typename Kind>
  const Kind* origin_if() const {
    return std::visit(
        []<typename Actual>(const Actual& actual) -> const Kind* {
          if constexpr (std::is_base_of_v<Kind, Actual>) return &actual;
          return nullptr;
        },
        origin);
  }
  // Each is null, or empty, if the origin has none.
  StagePtr parent() const;
  std::shared_ptr<const ModuleDiff> diff() const;
  const RewriteLog* log() const;
  absl::Span<const std::string> passes() const;
  absl::Span<const Diagnostic> faults() const;

  std::string label;
  std::shared_ptr<const HloModule> module;
  std::vector<Diagnostic> problems;
  Origin origin;
};

// Verifies the module; one with problems still opens. If the file could not be read, the error's
// message is its diagnostics, with their carets.
absl::StatusOr<StagePtr> OpenStage(ModuleFile file);
absl::StatusOr<StagePtr> OpenRecordedStage(const DumpStage& step);

// What the passes, in order, make of `parent`. "xla:algsimp" is real XLA's pass, and may put XLA's
// import between `parent` and the result.
absl::StatusOr<StagePtr> PreviewPasses(StagePtr parent, std::vector<std::string> passes,
                                       PipelineOptions options = {});
// The same, of passes that have been run already.
StagePtr StageOfPasses(StagePtr parent, std::vector<std::string> passes, PipelineResult result,
                       const PassRegistry* registry = &PassRegistry::Builtin());
// What a plan that is not blocked makes of it.
absl::StatusOr<StagePtr> PreviewWhileShape(StagePtr parent, const WhileShapePlan& plan);
absl::StatusOr<StagePtr> PreviewEntryLayout(StagePtr parent, const EntryLayoutEdit& change);
// A module that someone else made of it, by hand or with a program. Fails as OpenStage does.
absl::StatusOr<StagePtr> PreviewModule(StagePtr parent, ModuleFile file);

// Matches by id where one stage was made from the other, and by structure otherwise or if an
// option is set.
std::shared_ptr<const ModuleDiff> DiffStages(const Stage& before, const Stage& after,
                                             const DiffOptions& options = {});

// How many rewrites a pass would make. Quicker than a preview: nothing is verified or compared.
absl::StatusOr<int64_t> CountRewrites(const Stage& stage, const std::string& pass,
                                      const Cancellation& cancellation = {});

// The shell command that makes this stage from the file that it goes back to. Empty if something
// other than passes lies between the two, or the file has several modules.
std::string OptCommand(const Stage& stage);

// "+5 -7 ~3". Empty if nothing differs.
std::string ChangeSummary(const DiffCounts& counts);

// The same instruction or computation in another stage of its timeline, or null: by id if the two
// modules share their ids, and otherwise by name.
const HloInstruction* Counterpart(const HloInstruction* instruction, const HloModule& other);
const HloComputation* Counterpart(const HloComputation* computation, const HloModule& other);

}  // namespace hloscope
