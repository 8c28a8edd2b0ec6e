#include "core/timeline/xla/two_compilations.h"

#include <memory>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

// Headers differ between flags and versions, and say nothing of what a pass did.
absl::StatusOr<bool> HaveSameInstructions(const Recording& first, int i, const Recording& second,
                                          int j, const DiffOptions& options) {
  HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr a, first.Load(i));
  HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr b, second.Load(j));
  return ChangeSummary(DiffStages(*a, *b, options)->counts).empty();
}

absl::StatusOr<std::optional<int>> NextChange(const Recording& recording, int from,
                                              const DiffOptions& options,
                                              const Cancellation& cancellation) {
  for (int next = from + 1; next < recording.size(); ++next) {
    HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
    if (recording.RepeatsPrevious(next)) continue;
    HLOSCOPE_ASSIGN_OR_RETURN(const bool is_same,
                              HaveSameInstructions(recording, from, recording, next, options));
    if (!is_same) return next;
  }
  return std::nullopt;
}

std::string NextMove(const Recording& recording, std::optional<int> index) {
  if (!index) return "changes no more";
  return absl::StrCat("is changed ", recording.Attribution(*index), " (stage ",
                      recording.step(*index).Number(), ")");
}

}  // namespace

absl::StatusOr<std::optional<Parting>> FindParting(const Recording& first, const Recording& second,
                                                   const DiffOptions& options,
                                                   const Cancellation& cancellation) {
  Parting at{.summary = "They differ from their first stages."};
  for (int changes = 0;; ++changes) {
    HLOSCOPE_ASSIGN_OR_RETURN(const bool is_same,
                              HaveSameInstructions(first, at.first, second, at.second, options));
    if (!is_same) return at;
    HLOSCOPE_ASSIGN_OR_RETURN(const auto i, NextChange(first, at.first, options, cancellation));
    HLOSCOPE_ASSIGN_OR_RETURN(const auto j, NextChange(second, at.second, options, cancellation));
    if (!i && !j) return std::nullopt;
    at = {i.value_or(first.size() - 1), j.value_or(second.size() - 1), changes,
          absl::StrCat("They part after ", Count(changes, "shared change"), ": the first ",
                       NextMove(first, i), ", and the second ", NextMove(second, j), ".")};
  }
}

absl::StatusOr<std::vector<StagePtr>> PartingAndEnds(const std::filesystem::path& first,
                                                     const std::filesystem::path& second,
                                                     const Cancellation& cancellation) {
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpFolder first_dump, ListDumpFolder(first));
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpFolder second_dump, ListDumpFolder(second));
  const Recording a(first_dump.Largest());
  const Recording b(second_dump.Largest());
  HLOSCOPE_ASSIGN_OR_RETURN(const auto parting, FindParting(a, b, {}, cancellation));
  std::vector<StagePtr> stages;
  const auto add = [&](const Recording& recording, int index, absl::string_view what) {
    const absl::StatusOr<StagePtr> stage = recording.Load(index);
    if (!stage.ok()) return stage.status();
    // Those of one compilation keep the values of their elided constants, and these may not.
    Stage::FromFile origin = {recording.step(index).path.string(), /*is_whole_file=*/true};
    stages.push_back(std::make_shared<const Stage>(
        Stage{absl::StrCat(&recording == &a ? "first" : "second", what), (*stage)->module,
              (*stage)->problems, std::move(origin)}));
    return absl::OkStatus();
  };
  if (parting) {
    HLOSCOPE_RETURN_IF_ERROR(add(a, parting->first, " parts at " + a.Label(parting->first)));
    HLOSCOPE_RETURN_IF_ERROR(add(b, parting->second, " parts at " + b.Label(parting->second)));
  }
  HLOSCOPE_RETURN_IF_ERROR(add(a, a.size() - 1, " at its end"));
  HLOSCOPE_RETURN_IF_ERROR(add(b, b.size() - 1, " at its end"));
  return stages;
}

}  // namespace hloscope
