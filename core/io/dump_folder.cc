#include "core/io/dump_folder.h"

#include <algorithm>
#include <map>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/status_macros.h"

namespace hloscope {
namespace {

namespace fs = std::filesystem;
using Kind = DumpStage::Kind;
using Parts = absl::Span<const absl::string_view>;

// Of the files that hold a module, the most complete format first.
constexpr absl::string_view kExtensions[] = {".hlo.pb", ".hlo.pb.gz", ".pb",
                                             ".pb.gz",  ".txt",       ".txt.gz"};

// Kernels are dumped as text too: ...before_validation.ttir.txt.
constexpr absl::string_view kOtherLanguages[] = {"ttir", "ttgir", "llir", "mlir", "ll", "ptx"};

// What the GPU compiler dumps even without --xla_dump_hlo_pass_re, in its order.
struct Landmark {
  absl::string_view part;
  absl::string_view passes;  // Those since the one before.
};
constexpr Landmark kLandmarks[] = {{"after_spmd_partitioner", "passes through spmd-partitioning"},
                                   {"before_config_assignment", "passes up to config-assignment"}};

struct DumpFile {
  std::string timestamp;
  std::optional<int64_t> id;  // Snapshots may lack it.
  std::string name;
  std::optional<DumpStage> stage;  // None for a snapshot.
  size_t format = 0;               // An index into kExtensions.
  bool is_landmark = false;
};

std::optional<int64_t> NumberIn(absl::string_view part) {
  int64_t number = 0;
  const bool is_number =
      absl::c_all_of(part, absl::ascii_isdigit) && absl::SimpleAtoi(part, &number);
  return is_number ? std::optional(number) : std::nullopt;
}

// Reads the stage from the right, since a module's name may have dots and numbers, and drops it.
std::optional<DumpStage> TakeStage(Parts& parts) {
  if (parts.empty()) return std::nullopt;
  const absl::string_view singular = absl::StripSuffix(parts.back(), "s");  // As hlo-opt has it.
  const bool is_first = singular == "before_optimization";
  if (is_first || absl::EndsWith(singular, "after_optimization")) {
    // A target may have a dot of its own, as in sm_8.0_gpu_after_optimizations.
    const bool has_dot = parts.size() > 1 && absl::ascii_isdigit(parts.back()[0]) &&
                         absl::StartsWith(parts[parts.size() - 2], "sm_");
    parts.remove_suffix(has_dot ? 2 : 1);
    return DumpStage{.kind = is_first ? Kind::kBeforeOptimizations : Kind::kAfterOptimizations};
  }
  // Side files continue the name of the last stage: ...after_optimizations-buffer-assignment.
  if (absl::StrContains(parts.back(), "_optimizations-")) return std::nullopt;
  if (absl::c_linear_search(kOtherLanguages, parts.back())) return std::nullopt;

  DumpStage stage{.kind = Kind::kInsidePass};
  size_t end = parts.size();
  if (absl::string_view last = parts.back(); end > 3 && absl::ConsumePrefix(&last, "before_") &&
                                             absl::StartsWith(parts[end - 2], "after_") &&
                                             !NumberIn(parts[end - 3])) {
    stage = {.kind = Kind::kAfterPass, .next_pass = std::string(last)};
    --end;
  }
  for (size_t step = end < 3 ? 0 : end - 2; step-- > 0;) {
    if (parts[step].size() < 4 || !NumberIn(parts[step])) continue;
    stage.step = *NumberIn(parts[step]);
    stage.pipeline = absl::StrJoin(parts.subspan(step + 1, end - step - 2), ".");
    const absl::string_view pass = parts[end - 1];
    stage.pass =
        std::string(stage.kind == Kind::kAfterPass ? absl::StripPrefix(pass, "after_") : pass);
    if (stage.pass == "pipeline-start") stage.kind = Kind::kPipelineStart;
    parts = parts.first(step);
    return stage;
  }
  return std::nullopt;
}

std::optional<DumpStage> TakeLandmark(Parts& parts) {
  for (int64_t step = 0; step < std::ssize(kLandmarks) && !parts.empty(); ++step) {
    if (parts.back() != kLandmarks[step].part) continue;
    parts.remove_suffix(1);
    return DumpStage{
        .kind = Kind::kAfterPass, .step = step, .pass = std::string(kLandmarks[step].passes)};
  }
  return std::nullopt;
}

// Drops what ends the name of a snapshot: "execution_0000.hlo_snapshot", or "snapshot.-8319850".
bool TakeSnapshot(Parts& parts) {
  if (parts.size() < 2) return false;
  const absl::string_view kind = parts[parts.size() - 2];
  const bool is_snapshot =
      absl::StartsWith(kind, "execution_")
          ? absl::EndsWith(parts.back(), "_snapshot")
          : kind == "snapshot" && NumberIn(absl::StripPrefix(parts.back(), "-")).has_value();
  if (is_snapshot) parts.remove_suffix(2);
  return is_snapshot;
}

std::optional<DumpFile> ParseFileName(absl::string_view file_name) {
  const auto* extension = absl::c_find_if(
      kExtensions, [&](absl::string_view each) { return absl::ConsumeSuffix(&file_name, each); });
  if (extension == std::end(kExtensions)) return std::nullopt;
  DumpFile file{.format = static_cast<size_t>(extension - std::begin(kExtensions))};
  const std::vector<absl::string_view> all = absl::StrSplit(file_name, '.');
  Parts parts = all;
  if (parts.size() > 1 && NumberIn(parts[0])) {
    file.timestamp = std::string(parts[0]);
    parts.remove_prefix(1);
  }
  absl::string_view first = parts[0];
  if (!absl::ConsumePrefix(&first, "module_")) return std::nullopt;
  file.id = NumberIn(first);
  parts.remove_prefix(1);

  if (!TakeSnapshot(parts)) {
    file.stage = TakeLandmark(parts);
    file.is_landmark = file.stage.has_value();
    if (!file.is_landmark) file.stage = TakeStage(parts);
    if (!file.stage || !file.id) return std::nullopt;
    // The oldest names end in ".pb" alone, and never tell of the next pass.
    if (*extension == ".pb" && file.stage->kind == Kind::kInsidePass) {
      file.stage->pass = std::string(absl::StripPrefix(file.stage->pass, "after_"));
      file.stage->kind =
          file.stage->pass == "pipeline-start" ? Kind::kPipelineStart : Kind::kAfterPass;
    }
  }
  if (!parts.empty() && absl::StartsWith(parts.back(), "cl_")) parts.remove_suffix(1);
  file.name = absl::StrJoin(parts, ".");
  if (!file.id) file.name = absl::StrCat(first, file.name.empty() ? "" : ".", file.name);
  return file;
}

absl::StatusOr<std::vector<fs::path>> ListFiles(const fs::path& folder) {
  constexpr int kMaxDepth = 2;  // <module>/<host>_<pid>/
  std::vector<fs::path> paths;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                         error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (entry.depth() == kMaxDepth) entry.disable_recursion_pending();
    // Reading a pipe would wait for ever. A link that leads nowhere is a stage that cannot be read.
    if (std::error_code ignored; entry->is_regular_file(ignored) || !entry->exists(ignored)) {
      paths.push_back(entry->path());
    }
  }
  if (error) return Invalid("cannot list %s: %s", folder.string(), error.message());
  std::ranges::sort(paths);
  return paths;
}

uintmax_t SizeOf(const fs::path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  return error ? 0 : size;
}

// Puts the stages in order, and keeps the best format of each.
std::vector<DumpStage> OrderStages(std::vector<DumpFile> files) {
  // Nothing says where a landmark falls among numbered steps, which show more anyway.
  if (absl::c_any_of(files,
                     [](auto& file) { return file.stage->step >= 0 && !file.is_landmark; })) {
    std::erase_if(files, [](const DumpFile& file) { return file.is_landmark; });
  }
  const auto place = [](const DumpFile& file) {
    return std::tuple(file.stage->kind == Kind::kAfterOptimizations, file.stage->step,
                      file.stage->pipeline, file.stage->pass);
  };
  std::ranges::stable_sort(
      files, {}, [&](const DumpFile& file) { return std::pair(place(file), file.format); });
  files.erase(std::ranges::unique(files, {}, place).begin(), files.end());
  std::vector<DumpStage> stages;
  for (DumpFile& file : files) stages.push_back(*std::move(file.stage));
  return stages;
}

// The earlier module has no end, and the later no beginning.
bool GoesOnAs(const DumpModule& earlier, const DumpModule& later) {
  return earlier.name == later.name && earlier.id < later.id &&
         earlier.stages[0].path.parent_path() == later.stages[0].path.parent_path() &&
         earlier.stages.front().kind == Kind::kBeforeOptimizations &&
         earlier.stages.back().kind != Kind::kAfterOptimizations &&
         later.stages.front().kind != Kind::kBeforeOptimizations;
}

void AddModule(DumpModule module, std::vector<DumpModule>& modules) {
  const auto is_start = [&](const DumpModule& each) { return GoesOnAs(each, module); };
  const auto start = module.stages[0].kind == Kind::kBeforeOptimizations
                         ? modules.rend()
                         : std::find_if(modules.rbegin(), modules.rend(), is_start);
  if (start == modules.rend()) return modules.push_back(std::move(module));
  start->later_ids.push_back(module.id);
  for (DumpStage& stage : module.stages) {
    stage.part = static_cast<int>(start->later_ids.size());
    start->stages.push_back(std::move(stage));
  }
}

bool HasId(const DumpModule& module, std::optional<int64_t> id) {
  return id && (module.id == *id || absl::c_linear_search(module.later_ids, *id));
}

// A snapshot has a timestamp of its own, so it goes by id, or else by name.
void AddSnapshot(const DumpFile& file, const fs::path& path, std::vector<DumpModule>& modules) {
  const auto owner = absl::c_find_if(modules, [&](const DumpModule& module) {
    return (file.id ? HasId(module, file.id) : module.name == file.name) &&
           module.stages[0].path.parent_path() == path.parent_path();
  });
  if (owner != modules.end()) return owner->snapshots.push_back(path);
  modules.push_back({.id = file.id.value_or(0),
                     .name = file.name,
                     .stages = {{.path = path, .bytes = SizeOf(path)}},
                     .snapshots = {path}});
}

uintmax_t SizeOfFirstStage(const DumpModule* module) { return module->stages[0].bytes; }

std::string Spaced(absl::string_view name) { return absl::StrReplaceAll(name, {{"_", " "}}); }

// Dots part the fields of a name, so they go too.
std::string ForFileName(std::string name) {
  absl::c_replace_if(name, [](char c) { return !absl::ascii_isalnum(c) && c != '-'; }, '_');
  return name.empty() ? "_" : name.substr(0, 48);
}

}  // namespace

std::string DumpStage::Title() const {
  switch (kind) {
    case Kind::kBeforeOptimizations:
      return "before optimizations";
    case Kind::kPipelineStart:
      return absl::StrCat("start of ", pipeline);
    case Kind::kAfterPass:
      return pass;
    case Kind::kInsidePass:
      return absl::StrCat(pipeline, ": ", Spaced(pass));
    case Kind::kAfterOptimizations:
      return "after optimizations";
  }
  return "";
}

std::string DumpStage::Number() const {
  if (step < 0) return kind == Kind::kBeforeOptimizations ? "first" : "last";
  return absl::StrFormat("%s%04d", part > 0 ? absl::StrCat(part + 1, ":") : "", step);
}

std::string DumpModule::Label() const {
  return absl::StrFormat("%s%smodule_%04d%s%s", timestamp, timestamp.empty() ? "" : ".", id,
                         name.empty() ? "" : ".", name);
}

absl::StatusOr<int> DumpModule::FindStage(absl::string_view wanted) const {
  if (wanted == "first") return 0;
  if (wanted == "last") return static_cast<int>(stages.size()) - 1;
  const auto found = absl::c_find_if(stages, [&](const DumpStage& each) {
    return each.Number() == wanted || (each.part == 0 && each.step == NumberIn(wanted));
  });
  if (found == stages.end()) return Invalid("%s has no stage %s", Label(), wanted);
  return static_cast<int>(found - stages.begin());
}

std::optional<int64_t> DumpModule::RepeatedStep() const {
  const auto twin = absl::c_adjacent_find(stages, [](const DumpStage& a, const DumpStage& b) {
    return a.step >= 0 && a.step == b.step && a.part == b.part;
  });
  return twin == stages.end() ? std::nullopt : std::optional(twin->step);
}

const DumpModule& DumpFolder::Largest() const { return *LargestFirst().front(); }

std::vector<const DumpModule*> DumpFolder::LargestFirst() const {
  std::vector<const DumpModule*> sorted;
  for (const DumpModule& module : modules) sorted.push_back(&module);
  std::ranges::stable_sort(sorted, std::greater(), SizeOfFirstStage);
  return sorted;
}

absl::StatusOr<const DumpModule*> DumpFolder::Find(absl::string_view wanted) const {
  const std::optional<int64_t> id = NumberIn(absl::StripPrefix(wanted, "module_"));
  std::vector<const DumpModule*> found;
  for (const DumpModule& module : modules) {
    if (HasId(module, id) || module.name == wanted || module.Label() == wanted)
      found.push_back(&module);
  }
  if (!found.empty()) return std::ranges::max(found, {}, SizeOfFirstStage);
  constexpr size_t kMaxListed = 12;
  const auto append = [](std::string* out, const DumpModule& module) { *out += module.Label(); };
  return Invalid("the folder has no module %s; it has %s%s", wanted,
                 absl::StrJoin(absl::MakeConstSpan(modules).subspan(0, kMaxListed), ", ", append),
                 modules.size() > kMaxListed ? " and more" : "");
}

absl::StatusOr<DumpFolder> ListDumpFolder(const fs::path& folder) {
  HLOSCOPE_ASSIGN_OR_RETURN(const std::vector<fs::path> paths, ListFiles(folder));
  // Two runs into one folder give different modules the same id, so the name counts too.
  using Key = std::tuple<std::string, int64_t, fs::path, std::string>;
  std::map<Key, std::vector<DumpFile>> files;
  std::vector<std::pair<DumpFile, fs::path>> snapshots;
  for (const fs::path& path : paths) {
    std::optional<DumpFile> file = ParseFileName(path.filename().string());
    if (file && !file->stage) snapshots.emplace_back(*file, path);
    if (!file || !file->stage) continue;
    file->stage->path = path;
    file->stage->bytes = SizeOf(path);
    files[{file->timestamp, *file->id, path.parent_path(), file->name}].push_back(*std::move(file));
  }

  DumpFolder dump;
  for (auto group = files.begin(); group != files.end(); ++group) {
    const auto& [timestamp, id, parent, name] = group->first;
    // XLA leaves the module's name out of file names that would be too long.
    if (const auto next = std::next(group);
        name.empty() && next != files.end() &&
        next->first == Key(timestamp, id, parent, std::get<3>(next->first))) {
      absl::c_move(group->second, std::back_inserter(next->second));
      continue;
    }
    AddModule({id, name, timestamp, OrderStages(std::move(group->second))}, dump.modules);
  }
  for (const auto& [file, path] : snapshots) AddSnapshot(file, path, dump.modules);
  if (!dump.modules.empty()) return dump;
  return Invalid(
      "%s holds no dumped module; make one with XLA_FLAGS=\"--xla_dump_to=DIR "
      "--xla_dump_hlo_pass_re=.*\"",
      folder.string());
}

std::string DumpFileName(const DumpModule& module, const DumpStage& stage) {
  const std::string start = module.Label().substr(0, 80);
  if (stage.kind == Kind::kBeforeOptimizations) return start + ".before_optimizations.txt";
  if (stage.kind == Kind::kAfterOptimizations) return start + ".after_optimizations.txt";
  const std::string step =
      absl::StrFormat("%s.%04d.%s", start, stage.step, ForFileName(stage.pipeline));
  if (stage.kind == Kind::kInsidePass)
    return absl::StrCat(step, ".", ForFileName(stage.pass), ".txt");
  return absl::StrFormat(
      "%s.after_%s.before_%s.txt", step,
      stage.kind == Kind::kPipelineStart ? "pipeline-start" : ForFileName(stage.pass),
      stage.next_pass.empty() ? "pipeline-end" : ForFileName(stage.next_pass));
}

}  // namespace hloscope
