#include "core/timeline/stage.h"

#include <filesystem>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/ir/verifier/verifier.h"

namespace hloscope {
namespace {

absl::StatusOr<Stage> StageOf(ModuleFile file) {
  if (file.module == nullptr) {
    return Invalid("%s", absl::StripTrailingAsciiWhitespace(file.Format(file.diagnostics)));
  }
  Stage stage{.label = std::filesystem::path(file.name).filename().string(),
              .file = file.name,
              .module = std::move(file.module),
              .problems = std::move(file.diagnostics),
              .arguments = std::move(file.arguments)};
  if (file.part_count > 1) absl::StrAppend(&stage.label, " #", file.part + 1);
  absl::c_move(Verify(*stage.module), std::back_inserter(stage.problems));
  return stage;
}

StagePtr FinishMade(Stage stage) {
  stage.origin = Stage::Origin::kMade;
  stage.diff = std::make_shared<const ModuleDiff>(
      stage.shares_ids ? DiffById(stage.parent->module, stage.module, &stage.log)
                       : DiffByStructure(stage.parent->module, stage.module));
  return std::make_shared<const Stage>(std::move(stage));
}

absl::StatusOr<StagePtr> PreviewEdit(
    StagePtr parent, std::string label,
    absl::FunctionRef<absl::StatusOr<RewriteLog>(HloModule&)> edit) {
  const std::shared_ptr<HloModule> module = parent->module->Clone();
  HLOSCOPE_ASSIGN_OR_RETURN(RewriteLog log, edit(*module));
  return FinishMade({.label = std::move(label),
                     .module = module,
                     .problems = Verify(*module),
                     .parent = std::move(parent),
                     .log = std::move(log)});
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("/._-+", c);
  };
  if (absl::c_all_of(word, is_plain)) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace

absl::StatusOr<StagePtr> OpenStage(ModuleFile file, Stage::Origin origin) {
  const bool is_whole_file = file.part_count <= 1;
  HLOSCOPE_ASSIGN_OR_RETURN(Stage stage, StageOf(std::move(file)));
  stage.origin = origin;
  stage.is_whole_file = is_whole_file;
  return std::make_shared<const Stage>(std::move(stage));
}

absl::StatusOr<StagePtr> PreviewModule(StagePtr parent, ModuleFile file) {
  const std::string label = file.name;
  HLOSCOPE_ASSIGN_OR_RETURN(Stage read, StageOf(std::move(file)));
  return FinishMade({.label = label,
                     .module = std::move(read.module),
                     .problems = std::move(read.problems),
                     .parent = std::move(parent),
                     .shares_ids = false});
}

absl::StatusOr<StagePtr> PreviewPasses(StagePtr parent, std::vector<std::string> passes,
                                       PipelineOptions options) {
  options.known_problems = parent->problems;
  HLOSCOPE_ASSIGN_OR_RETURN(PipelineResult result, RunPipeline(*parent->module, passes, options));
  return FinishMade({.label = absl::StrJoin(passes, ", "),
                     .module = std::move(result.module),
                     .problems = std::move(result.problems),
                     .parent = std::move(parent),
                     .log = std::move(result.log),
                     .passes = std::move(passes),
                     .registry = options.registry,
                     .faults = std::move(result.faults)});
}

absl::StatusOr<StagePtr> PreviewWhileShape(StagePtr parent, const WhileShapePlan& plan) {
  std::string label =
      absl::StrCat(parent->module->Find(plan.request.loop)->Ref(), "[",
                   absl::StrJoin(plan.request.index, ","), "] to ", plan.request.shape.ToString());
  return PreviewEdit(std::move(parent), std::move(label),
                     [&](HloModule& module) { return ApplyWhileShapePlan(plan, module); });
}

absl::StatusOr<StagePtr> PreviewEntryLayout(StagePtr parent, const EntryLayoutEdit& change) {
  return PreviewEdit(std::move(parent), "entry layout",
                     [&](HloModule& module) { return EditEntryLayout(change, module); });
}

std::shared_ptr<const ModuleDiff> DiffStages(const Stage& before, const Stage& after,
                                             const DiffOptions& options) {
  const auto by_structure = [&] {
    return std::make_shared<const ModuleDiff>(
        DiffByStructure(before.module, after.module, options));
  };
  if (options.ignore_layouts || options.ignore_shapes || options.compare_metadata)
    return by_structure();
  if (after.parent.get() == &before) return after.diff;
  RewriteLog log;
  for (const Stage* stage = &after; stage != &before; stage = stage->parent.get()) {
    if (stage->parent == nullptr || !stage->shares_ids) return by_structure();
    const std::vector<Rewrite>& rewrites = stage->log.rewrites;
    log.rewrites.insert(log.rewrites.begin(), rewrites.begin(), rewrites.end());
  }
  return std::make_shared<const ModuleDiff>(DiffById(before.module, after.module, &log));
}

absl::StatusOr<int64_t> CountRewrites(const Stage& stage, const std::string& pass,
                                      const Cancellation& cancellation) {
  const PipelineOptions options{
      .known_problems = stage.problems, .verify = false, .cancellation = cancellation};
  HLOSCOPE_ASSIGN_OR_RETURN(const PipelineResult result,
                            RunPipeline(*stage.module, {pass}, options));
  return std::ssize(result.log.rewrites);
}

std::string OptCommand(const Stage& stage) {
  std::vector<std::string> passes;
  const Stage* source = &stage;
  for (; source->parent != nullptr; source = source->parent.get()) {
    if (source->passes.empty()) return "";
    passes.insert(passes.begin(), source->passes.begin(), source->passes.end());
  }
  if (!source->is_whole_file) return "";
  return absl::StrCat("hloscope-cli opt ", ShellWord(source->file),
                      passes.empty() ? "" : " --passes=", absl::StrJoin(passes, ","));
}

std::string ChangeSummary(const DiffCounts& counts) {
  const std::pair<const char*, int64_t> signs[] = {
      {"+", counts.added}, {"-", counts.removed}, {"~", counts.changed}, {"→", counts.moved}};
  std::vector<std::string> parts;
  for (const auto& [sign, count] : signs) {
    if (count > 0) parts.push_back(sign + GroupDigits(count));
  }
  return absl::StrJoin(parts, " ");
}

const HloInstruction* Counterpart(const HloInstruction* instruction, const HloModule& other) {
  const HloInstruction* by_id = other.Find(instruction->id());
  if (by_id != nullptr && by_id->name() == instruction->name()) return by_id;
  const HloComputation* home = Counterpart(instruction->parent(), other);
  return home != nullptr ? home->FindInstruction(instruction->name()) : nullptr;
}

const HloComputation* Counterpart(const HloComputation* computation, const HloModule& other) {
  return computation->is_entry() ? other.entry() : other.FindComputation(computation->name());
}

}  // namespace hloscope
