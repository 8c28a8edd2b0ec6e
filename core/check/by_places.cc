#include "core/check/by_places.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/check/places/walk.h"
#include "core/eval/compare/report.h"

namespace hloscope {
namespace {

using places::Pairing;
using places::WalkResult;

// An instruction of the second module, if one gives that value.
Op InstructionOf(const Pairing& pairing, const WalkResult::Place& place) {
  const Op after = pairing.InstructionAfter(place.value);
  return after != nullptr ? after : pairing.graph()[place.value].instruction;
}

std::string AtPlace(const Pairing& pairing, const WalkResult::Place& place,
                    absl::string_view text) {
  return absl::StrCat("At the place that gives ", InstructionOf(pairing, place)->Ref(), ": ", text);
}

Verdict::Places CountPlaces(const Pairing& pairing, const WalkResult& walk) {
  Verdict::Places counts{.total = std::ssize(walk.places)};
  for (const WalkResult::Place& place : walk.places) {
    if (place.verdict->agrees()) continue;
    const Op at = InstructionOf(pairing, place);
    const bool is_after = at->parent()->parent() == pairing.graph().on(Side::kAfter).module;
    counts.unchecked.push_back(
        {is_after ? std::optional(at->id()) : std::nullopt, at->name(), place.verdict->detail});
  }
  counts.checked = counts.total - std::ssize(counts.unchecked);
  return counts;
}

Verdict ReportGuiltyPlace(const Pairing& pairing, const WalkResult::Place& place) {
  const Op at = InstructionOf(pairing, place);
  Verdict verdict = *place.verdict;
  verdict.summary = absl::StrCat("different results at ", at->Ref());
  verdict.detail = AtPlace(pairing, place, verdict.detail);
  verdict.detail +=
      " The inputs are those of the place. It also differs on its real operands, and nothing "
      "near it makes up for that.";
  verdict.first_difference.reset();
  if (pairing.InstructionAfter(place.value) != nullptr) verdict.first_difference = at->id();
  return verdict;
}

Verdict ReportAgreement(const Pairing& pairing, const WalkResult& walk,
                        const Verdict::Places& counts) {
  using enum Verdict::Outcome;
  const auto first_with = [&](const auto& test) {
    const auto found =
        std::ranges::find_if(walk.places, [&](auto& each) { return test(*each.verdict); });
    return found == walk.places.end() ? nullptr : &*found;
  };
  const std::string all = Count(counts.total, "place");
  Verdict verdict = {kSame, "same results at " + all,
                     absl::StrCat("The modules were compared where they differ, at ", all,
                                  ", on seeded inputs and, in large arrays, on samples. Everywhere "
                                  "else they apply the same ops to the same values.")};
  if (const auto* place =
          first_with([](const Verdict& each) { return each.outcome == kLessPrecise; })) {
    verdict.outcome = kLessPrecise;
    verdict.summary = absl::StrCat("less precise at ", InstructionOf(pairing, *place)->Ref());
    absl::StrAppend(&verdict.detail, " ", AtPlace(pairing, *place, place->verdict->detail));
  } else if (first_with([](const Verdict& each) { return each.outcome == kSameWithinRounding; })) {
    verdict.outcome = kSameWithinRounding;
    verdict.summary = "same within rounding at " + all;
  }
  if (const auto* place =
          first_with([](const Verdict& each) { return each.non_finite_difference.has_value(); })) {
    verdict.non_finite_difference =
        AtPlace(pairing, *place, *place->verdict->non_finite_difference);
    verdict.summary += ", but for non-finite values";
    absl::StrAppend(&verdict.detail, " ", *verdict.non_finite_difference);
  }
  if (counts.unchecked.empty()) return verdict;
  const Verdict::Places::Unchecked& first = counts.unchecked.front();
  verdict.outcome = counts.checked > 0 ? kPartlyChecked : kNotChecked;
  verdict.summary = absl::StrCat(counts.checked > 0 ? "partly checked: " : "not checked: ",
                                 GroupDigits(counts.checked), " of ", all);
  verdict.detail = absl::StrCat(
      "The modules differ at ", all, ", of which ", GroupDigits(counts.checked),
      " could be shown to agree. The first that could not gives %", first.name, ". ", first.reason);
  return verdict;
}

}  // namespace

Verdict CheckByPlaces(const ModuleDiff& diff, const CheckOptions& options,
                      const std::function<Op(Op)>& same_constant) {
  const auto graph = places::ValueGraph::Of(*diff.before, *diff.after, same_constant);
  const auto outcomes = graph.ok() ? graph->Outcomes() : graph.status();
  if (!outcomes.ok()) return eval::NotChecked("it has no places", outcomes.status().message());
  const Pairing pairing(*graph, diff, *outcomes);
  const WalkResult walk = places::Walk(pairing, *outcomes, options);
  if (const absl::Status cancelled = options.eval.cancellation.Check(); !cancelled.ok()) {
    return eval::NotChecked(cancelled);
  }
  Verdict::Places counts = CountPlaces(pairing, walk);
  Verdict verdict =
      walk.fault ? ReportGuiltyPlace(pairing, *walk.fault) : ReportAgreement(pairing, walk, counts);
  counts.total += walk.fault.has_value();
  counts.checked += walk.fault.has_value();
  verdict.places = std::move(counts);
  return verdict;
}

}  // namespace hloscope
