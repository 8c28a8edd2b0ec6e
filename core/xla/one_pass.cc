#include "core/xla/one_pass.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include <absl/strings/match.h>
#include <nlohmann/json.hpp>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/temporary_folder.h"
#include "core/io/dump_folder.h"
#include "core/xla/python.h"
#include "core/xla/request.h"

namespace hloscope {
namespace {

using PassNames = std::set<std::string>;

// With the first, XLA dumps after the passes that change something; with any other, after all.
constexpr char kChangingPasses[] = ".*";
constexpr char kAllPasses[] = ".+";
// It calls the worker's hook, which ends the compilation.
constexpr char kHookPass[] = "apply-xla-transforms";

// A compilation that may have failed part of the way.
struct Attempt {
  std::unique_ptr<TemporaryFolder> folder;
  std::vector<DumpStage> stages;  // Never empty.
  absl::Status failure;
};

absl::StatusOr<Attempt> Record(const HloModule& module, const XlaOptions& options,
                               const std::string& dumped_passes) {
  Attempt attempt;
  HLOSCOPE_ASSIGN_OR_RETURN(attempt.folder, TemporaryFolder::Make());
  const std::filesystem::path dump = attempt.folder->path() / "dump";
  attempt.failure = AskXlaToCompile({{"do", "record"}}, module, options, attempt.folder->path(),
                                    dump, dumped_passes)
                        .status();
  HLOSCOPE_RETURN_IF_ERROR(options.cancellation.Check());
  absl::StatusOr<DumpFolder> listed = ListDumpFolder(dump);
  if (!listed.ok()) return attempt.failure.ok() ? listed.status() : attempt.failure;
  attempt.stages = std::move(listed->modules.front().stages);
  return attempt;
}

// A nested pipeline is dumped as a pass of the outer one too.
bool IsPass(const DumpStage& stage, absl::Span<const DumpStage> all) {
  return stage.kind == DumpStage::Kind::kAfterPass &&
         std::ranges::none_of(all, [&](const DumpStage& other) {
           return other.kind == DumpStage::Kind::kPipelineStart && other.pipeline == stage.pass;
         });
}

// A module on several partitions goes through other passes.
absl::StatusOr<PassNames> NamesOfPasses(bool is_partitioned, const Cancellation& cancellation) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::pair<std::string, bool>, PassNames>;
  const std::pair key(XlaPython(), is_partitioned);
  if (const std::scoped_lock lock(mutex); known.contains(key)) return known[key];

  const ModuleFile small = ReadModule("small", "ENTRY main { ROOT x = f32[2] parameter(0) }");
  HLOSCOPE_ASSIGN_OR_RETURN(
      const Attempt attempt,
      Record(*small.module, {.device_count = is_partitioned ? 2 : 1, .cancellation = cancellation},
             kAllPasses));
  HLOSCOPE_RETURN_IF_ERROR(attempt.failure);
  PassNames names;
  for (const DumpStage& stage : attempt.stages) {
    if (IsPass(stage, attempt.stages) && stage.pass != kHookPass) names.insert(stage.pass);
  }
  const std::scoped_lock lock(mutex);
  return known[key] = std::move(names);
}

bool IsAfter(const DumpStage& stage, const std::string& pass) {
  return stage.kind == DumpStage::Kind::kAfterPass && stage.pass == pass;
}

// Dumping after every pass tells whether XLA got as far as this one. What it then makes of a module
// that nothing has prepared for code generation does not matter.
absl::StatusOr<Attempt> RecordAlone(const HloModule& module, const std::string& name,
                                    const PassNames& others, const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(
      Attempt attempt,
      Record(module,
             {.disabled_passes = {others.begin(), others.end()}, .cancellation = cancellation},
             kAllPasses));
  std::vector<DumpStage> changes;
  std::string previous;
  for (DumpStage& stage : attempt.stages) {
    if (IsAfter(stage, name) && !absl::IsDeadlineExceeded(attempt.failure))
      attempt.failure = absl::OkStatus();
    if (stage.kind == DumpStage::Kind::kInsidePass) continue;
    HLOSCOPE_ASSIGN_OR_RETURN(std::string text, ReadFile(stage.path));
    if (text != previous || stage.kind != DumpStage::Kind::kAfterPass)
      changes.push_back(std::move(stage));
    previous = std::move(text);
  }
  attempt.stages = std::move(changes);
  return attempt;
}

// An error if XLA failed before the pass had changed anything.
absl::StatusOr<XlaPassRun> RunIn(const Attempt& attempt, const std::string& name) {
  const std::vector<DumpStage>& stages = attempt.stages;
  const auto after =
      std::ranges::find_if(stages, [&](const DumpStage& stage) { return IsAfter(stage, name); });
  if (after == stages.end()) {
    HLOSCOPE_RETURN_IF_ERROR(attempt.failure);
    return XlaPassRun{ReadModuleFile(stages.front().path), ReadModuleFile(stages.front().path)};
  }
  auto before = after == stages.begin() ? after : std::prev(after);
  while (before != stages.begin() && before->kind == DumpStage::Kind::kInsidePass) --before;
  XlaPassRun run{ReadModuleFile(before->path), ReadModuleFile(after->path)};
  for (auto stage = stages.begin(); stage != after; ++stage) {
    if (IsPass(*stage, stages) && std::ranges::count(run.ran_before, stage->pass) == 0) {
      run.ran_before.push_back(stage->pass);
    }
  }
  return run;
}

}  // namespace

bool IsXlaPass(absl::string_view name) { return absl::StartsWith(name, kXlaPrefix); }

absl::StatusOr<std::vector<std::string>> XlaPassNames(const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(PassNames names, NamesOfPasses(false, cancellation));
  HLOSCOPE_ASSIGN_OR_RETURN(PassNames partitioned, NamesOfPasses(true, cancellation));
  names.merge(partitioned);
  return std::vector<std::string>(names.begin(), names.end());
}

absl::StatusOr<XlaPassRun> RunXlaPass(const HloModule& module, const std::string& name,
                                      const Cancellation& cancellation) {
  HLOSCOPE_RETURN_IF_ERROR(CheckHasAllConstants(module));
  const bool is_partitioned = module.header().num_partitions > 1;
  HLOSCOPE_ASSIGN_OR_RETURN(PassNames others, NamesOfPasses(is_partitioned, cancellation));
  if (others.erase(name) == 0) {
    return Invalid("XLA has no pass '%s' for a module on %s; opt --list-xla-passes gives the names",
                   name, is_partitioned ? "several partitions" : "one partition");
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const Attempt alone, RecordAlone(module, name, others, cancellation));
  absl::StatusOr<XlaPassRun> run = RunIn(alone, name);
  if (run.ok() || absl::IsDeadlineExceeded(run.status())) return run;

  HLOSCOPE_ASSIGN_OR_RETURN(const Attempt in_its_place,
                            Record(module, {.cancellation = cancellation}, kChangingPasses));
  run = RunIn(in_its_place, name);
  if (run.ok()) run->why_not_alone = std::string(alone.failure.message());
  return run;
}

}  // namespace hloscope
