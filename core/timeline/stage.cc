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
#include "core/io/proto/hlo_proto.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/ir/verifier/verifier.h"
#include "core/timeline/xla/xla_passes.h"
#include "core/xla/one_pass.h"

namespace hloscope {
namespace {

absl::StatusOr<StagePtr> StageOf(ModuleFile file, std::string label, Stage::Origin origin) {
  if (file.module == nullptr) {
    return Invalid("%s", absl::StripTrailingAsciiWhitespace(file.Format(file.diagnostics)));
  }
  Stage stage{std::move(label), std::move(file.module), std::move(file.diagnostics),
              std::move(origin)};
  absl::c_move(Verify(*stage.module), std::back_inserter(stage.problems));
  if (auto* made = std::get_if<Stage::FromParent>(&stage.origin)) {
    made->diff =
        std::make_shared<const ModuleDiff>(DiffByStructure(made->parent->module, stage.module));
  }
  return std::make_shared<const Stage>(std::move(stage));
}

Stage::FromRewrites Rewritten(StagePtr parent, std::shared_ptr<const HloModule> module,
                              RewriteLog log) {
  auto diff = std::make_shared<const ModuleDiff>(DiffById(parent->module, std::move(module), &log));
  return {{std::move(parent), std::move(diff)}, std::move(log)};
}

absl::StatusOr<StagePtr> PreviewEdit(
    StagePtr parent, std::string label,
    absl::FunctionRef<absl::StatusOr<RewriteLog>(HloModule&)> edit) {
  const std::shared_ptr<HloModule> module = parent->module->Clone();
  HLOSCOPE_ASSIGN_OR_RETURN(RewriteLog log, edit(*module));
  return std::make_shared<const Stage>(Stage{std::move(label), module, Verify(*module),
                                             Rewritten(std::move(parent), module, std::move(log))});
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("/._-+", c);
  };
  if (absl::c_all_of(word, is_plain)) return word;
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace

StagePtr Stage::parent() const {
  const auto* made = origin_if<FromParent>();
  return made != nullptr ? made->parent : nullptr;
}

std::shared_ptr<const ModuleDiff> Stage::diff() const {
  const auto* made = origin_if<FromParent>();
  return made != nullptr ? made->diff : nullptr;
}

const RewriteLog* Stage::log() const {
  const auto* made = origin_if<FromRewrites>();
  return made != nullptr ? &made->log : nullptr;
}

absl::Span<const std::string> Stage::passes() const {
  if (const auto* by_xla = origin_if<FromXla>()) return by_xla->passes;
  const auto* made = origin_if<FromPasses>();
  return made != nullptr ? made->passes : absl::Span<const std::string>();
}

absl::Span<const Diagnostic> Stage::faults() const {
  const auto* made = origin_if<FromPasses>();
  return made != nullptr ? made->faults : absl::Span<const Diagnostic>();
}

absl::StatusOr<StagePtr> OpenStage(ModuleFile file) {
  std::string label = std::filesystem::path(file.name).filename().string();
  if (file.part_count > 1) absl::StrAppend(&label, " #", file.part + 1);
  Stage::FromFile origin{file.name, file.part_count <= 1, SnapshotsIn(file)};
  if (HasLesson(file.text)) {
    absl::StatusOr<Example> lesson = ParseExample(label, file.text);
    if (lesson.ok()) {
      origin.lesson = std::make_shared<const Example>(*std::move(lesson));
    } else {
      file.diagnostics.push_back(
          {Severity::kWarning,
           {.line = file.first_line, .column = 1},
           absl::StrCat("the lesson is not shown: ", lesson.status().message())});
    }
  }
  return StageOf(std::move(file), std::move(label), std::move(origin));
}

absl::StatusOr<StagePtr> OpenRecordedStage(const DumpStage& step) {
  return StageOf(ReadModuleFile(step.path), step.Title(), Stage::FromDump{step});
}

absl::StatusOr<StagePtr> PreviewModule(StagePtr parent, ModuleFile file) {
  if (file.module != nullptr) CopyProtoFields(*parent->module, *file.module);
  std::string label = file.name;
  return StageOf(std::move(file), std::move(label), Stage::FromParent{std::move(parent)});
}

absl::StatusOr<StagePtr> PreviewPasses(StagePtr parent, std::vector<std::string> passes,
                                       PipelineOptions options) {
  if (absl::c_any_of(passes, IsXlaPass)) {
    return PreviewWithXlaPasses(std::move(parent), std::move(passes), options);
  }
  options.known_problems = parent->problems;
  HLOSCOPE_ASSIGN_OR_RETURN(PipelineResult result, RunPipeline(*parent->module, passes, options));
  return StageOfPasses(std::move(parent), std::move(passes), std::move(result), options.registry);
}

StagePtr StageOfPasses(StagePtr parent, std::vector<std::string> passes, PipelineResult result,
                       const PassRegistry* registry) {
  Stage stage{absl::StrJoin(passes, ", "), std::move(result.module), std::move(result.problems)};
  stage.origin =
      Stage::FromPasses{Rewritten(std::move(parent), stage.module, std::move(result.log)),
                        std::move(passes), registry, std::move(result.faults)};
  return std::make_shared<const Stage>(std::move(stage));
}

absl::StatusOr<StagePtr> PreviewWhileShape(StagePtr parent, const WhileShapePlan& plan) {
  const ShapeIndex& index = plan.request.index;
  std::string label = absl::StrCat(parent->module->Find(plan.request.loop)->Ref(),
                                   index.empty() ? "" : "[" + absl::StrJoin(index, ",") + "]",
                                   " to ", Brief(plan.request.shape));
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
  if (after.parent().get() == &before) return after.diff();
  RewriteLog log;
  for (const Stage* stage = &after; stage != &before; stage = stage->parent().get()) {
    if (stage->log() == nullptr) return by_structure();
    const std::vector<Rewrite>& rewrites = stage->log()->rewrites;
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
  for (; !source->passes().empty() || source->origin_if<Stage::FromXla>() != nullptr;
       source = source->parent().get()) {
    passes.insert(passes.begin(), source->passes().begin(), source->passes().end());
  }
  std::string path;
  if (const auto* dump = source->origin_if<Stage::FromDump>()) path = dump->step.path.string();
  if (const auto* file = source->origin_if<Stage::FromFile>(); file && file->is_whole_file) {
    path = file->path;
  }
  if (path.empty()) return "";
  return absl::StrCat("hloscope-cli opt ", ShellWord(path),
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
