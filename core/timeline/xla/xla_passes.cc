#include "core/timeline/xla/xla_passes.h"

#include <memory>
#include <optional>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "core/base/status_macros.h"
#include "core/io/proto/hlo_proto.h"
#include "core/xla/compile.h"
#include "core/xla/one_pass.h"

namespace hloscope {
namespace {

// The module of `result`, as made from `parent`.
StagePtr MadeWithXla(StagePtr parent, const Stage& result, std::string label,
                     std::vector<std::string> passes, std::vector<std::string> notes) {
  auto diff = std::make_shared<const ModuleDiff>(DiffByStructure(parent->module, result.module));
  return std::make_shared<const Stage>(Stage{
      std::move(label), result.module, result.problems,
      Stage::FromXla{{std::move(parent), std::move(diff)}, std::move(passes), std::move(notes)}});
}

// What XLA did before the pass itself.
absl::StatusOr<StagePtr> ImportStage(StagePtr parent, XlaPassRun& run) {
  HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr imported, OpenStage(std::move(run.before)));
  std::string label = absl::StrCat("XLA's ", kXlaImport);
  for (const std::string& pass : run.ran_before) absl::StrAppend(&label, ", ", pass);
  return MadeWithXla(std::move(parent), *imported, std::move(label), {}, {});
}

std::optional<std::string> CompanyNote(const std::string& pass, const XlaPassRun& run) {
  const std::string company =
      run.ran_before.empty() ? "in XLA's whole pipeline"
                             : absl::StrCat("after XLA's ", absl::StrJoin(run.ran_before, ", "));
  if (!run.why_not_alone.empty()) {
    return absl::StrCat(pass, " cannot run alone, so it ran ", company, ". Alone, ",
                        run.why_not_alone);
  }
  if (run.ran_before.empty()) return std::nullopt;
  return absl::StrCat(pass, " ran ", company, ", which cannot be disabled.");
}

}  // namespace

absl::StatusOr<StagePtr> PreviewWithXlaPasses(StagePtr parent, std::vector<std::string> passes,
                                              const PipelineOptions& options) {
  if (options.max_rewrites) return Invalid("XLA's passes cannot be stopped after some rewrites");
  StagePtr latest = parent;
  std::vector<std::string> notes;
  for (const std::string& pass : passes) {
    if (!IsXlaPass(pass)) {
      HLOSCOPE_ASSIGN_OR_RETURN(latest, PreviewPasses(latest, {pass}, options));
      if (HasErrors(latest->faults())) return Invalid("%s", latest->faults().front().message);
      continue;
    }
    HLOSCOPE_ASSIGN_OR_RETURN(
        XlaPassRun run,
        RunXlaPass(*latest->module, pass.substr(kXlaPrefix.size()), options.cancellation));
    for (const ModuleFile* file : {&run.before, &run.after}) {
      if (file->module != nullptr) CopyProtoFields(*latest->module, *file->module);
    }
    if (std::optional<std::string> note = CompanyNote(pass, run)) notes.push_back(*std::move(note));
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr imported, ImportStage(latest, run));
    if (const std::string change = ChangeSummary(imported->diff()->counts); !change.empty()) {
      notes.push_back(absl::StrCat("Before ", pass, ", ", imported->label,
                                   " changed the module: ", change, "."));
      if (&pass == &passes.front()) parent = imported;
    }
    HLOSCOPE_ASSIGN_OR_RETURN(latest, OpenStage(std::move(run.after)));
  }
  std::string label = absl::StrJoin(passes, ", ");
  return MadeWithXla(std::move(parent), *latest, std::move(label), std::move(passes),
                     std::move(notes));
}

absl::StatusOr<StagePtr> XlaCounterpart(const Stage& ours, const Cancellation& cancellation) {
  if (ours.origin_if<Stage::FromPasses>() == nullptr) {
    return Invalid("%s was not made by hloscope's passes", ours.label);
  }
  std::vector<std::string> passes;
  for (const std::string& pass : ours.passes()) passes.push_back(absl::StrCat(kXlaPrefix, pass));
  return PreviewWithXlaPasses(ours.parent(), std::move(passes), {.cancellation = cancellation});
}

bool PassesChangedNothing(const Stage& stage) {
  if (stage.log() != nullptr) return stage.log()->rewrites.empty();
  // XLA fills in the header whatever the pass does.
  return stage.origin_if<Stage::FromXla>() != nullptr &&
         ChangeSummary(stage.diff()->counts).empty();
}

std::string TitleOf(const Stage& stage) {
  if (stage.passes().empty()) return stage.label;
  std::vector<std::string> parts;
  absl::string_view last_owner;
  for (absl::string_view pass : stage.passes()) {
    const absl::string_view owner =
        absl::ConsumePrefix(&pass, kXlaPrefix) ? "XLA's " : "hloscope's ";
    parts.push_back(absl::StrCat(owner == std::exchange(last_owner, owner) ? "" : owner, pass));
  }
  return absl::StrJoin(parts, ", ");
}

}  // namespace hloscope
