#include "core/timeline/dump_bisection.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/timeline/recording.h"

namespace hloscope {
namespace {

// Null if none can be read.
StagePtr FirstReadable(const Recording& recording) {
  for (int index = 0; index < recording.size(); ++index) {
    if (absl::StatusOr<StagePtr> stage = recording.Load(index); stage.ok()) return *stage;
  }
  return nullptr;
}

absl::StatusOr<Inputs> InputsFor(const Recording& recording, const InputRequest& request) {
  const StagePtr first = FirstReadable(recording);
  if (first == nullptr && !request.files.empty()) return recording.Load(0).status();
  if (first == nullptr) return Inputs();
  return ChooseInputs(request, *first->module,
                      [&] { return ReadSnapshots(recording.module().snapshots); });
}

absl::StatusOr<Bisection> BisectRecording(const Recording& recording,
                                          const BisectOptions& options) {
  const DumpModule& module = recording.module();
  if (const std::optional<int64_t> step = module.RepeatedStep()) {
    return Bisection{
        .summary = "not checked: two runs wrote into this folder",
        .detail = absl::StrFormat("Two files have the stage number %04d, so the stages are not "
                                  "those of one compilation. Dump again, into an empty folder.",
                                  *step)};
  }
  HLOSCOPE_ASSIGN_OR_RETURN(Bisection bisection, Bisect(recording, options));
  if (module.stages.size() > 1 || bisection.culprit) return bisection;
  bisection.detail += " Dump with --xla_dump_hlo_pass_re=.* to get one for each pass.";
  if (!module.snapshots.empty()) {
    bisection.detail += " Add --xla_dump_hlo_as_text, since asking for snapshots turns text off.";
  }
  return bisection;
}

void SumUp(DumpBisection& all) {
  const auto count = [&](Bisection::Outcome outcome) {
    return absl::c_count_if(all.modules,
                            [&](const auto& each) { return each.bisection.outcome == outcome; });
  };
  const int64_t total = std::ssize(all.modules);
  const int64_t agreeing = count(Bisection::Outcome::kAgree);
  const Bisection& deciding = all.deciding().bisection;
  all.outcome = deciding.outcome;
  all.summary = deciding.summary;
  if (total == 1 || deciding.culprit || count(Bisection::Outcome::kNotChecked) == total) return;
  if (agreeing == total) {
    all.summary = absl::StrCat("the HLO agrees in all ", Count(total, "module"));
  } else {
    all.outcome = Bisection::Outcome::kPartlyChecked;
    all.summary = absl::StrCat("partly checked: ", GroupDigits(total - agreeing), " of ",
                               Count(total, "module"), " not covered");
  }
}

}  // namespace

const ModuleBisection& DumpBisection::deciding() const {
  return *std::ranges::max_element(modules, {}, [](const ModuleBisection& each) {
    const Bisection& bisection = each.bisection;
    return bisection.culprit ? 2 + static_cast<int>(bisection.culprit->kind)
                             : static_cast<int>(bisection.outcome != Bisection::Outcome::kAgree);
  });
}

absl::StatusOr<DumpBisection> BisectModules(
    absl::Span<const DumpModule* const> modules, const InputRequest& request,
    const CheckOptions& limits,
    const std::function<void(const DumpModule& module, int stage)>& on_stage,
    const std::function<void(const DumpModule& module, int stage, const Verdict&)>& on_verdict) {
  // Files that fit nothing are refused before the long work begins.
  std::vector<absl::StatusOr<Inputs>> from_files;
  if (!request.files.empty()) {
    for (const DumpModule* module : modules) {
      from_files.push_back(InputsFor(Recording(*module), request));
      if (from_files.back().ok()) break;
    }
    if (!from_files.back().ok()) return from_files.front().status();
  }
  DumpBisection all;
  for (const DumpModule* module : modules) {
    // Each stage is visited once, in order, so the smallest cache will do.
    const Recording recording(*module, /*cache_bytes=*/0);
    const size_t index = all.modules.size();
    absl::StatusOr<Inputs> inputs =
        index < from_files.size() ? std::move(from_files[index]) : InputsFor(recording, request);
    if (!inputs.ok()) inputs = InputsFor(recording, {.seed = request.seed});
    BisectOptions options = {limits};
    HLOSCOPE_ASSIGN_OR_RETURN(options.inputs, std::move(inputs));
    if (on_stage) options.on_stage = [&](int stage) { on_stage(*module, stage); };
    if (on_verdict) options.on_verdict = std::bind_front(on_verdict, std::cref(*module));
    all.modules.push_back({module, options.inputs.source, options.inputs.warnings});
    HLOSCOPE_ASSIGN_OR_RETURN(all.modules.back().bisection, BisectRecording(recording, options));
  }
  SumUp(all);
  return all;
}

}  // namespace hloscope
