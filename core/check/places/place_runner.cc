#include "core/check/places/place_runner.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/parallel.h"
#include "core/check/places/place_modules.h"
#include "core/check/places/regrouping.h"
#include "core/eval/compare/report.h"
#include "core/eval/pull/pulling_executor.h"

namespace hloscope::places {
namespace {

using eval::NotChecked;

// The work of a whole run of both sides: up to which it is cheaper than pulling, up to which it
// is worth a try that is not needed, and up to which it is done where pulling cannot be.
constexpr double kCheapRun = 1e5;
constexpr double kOptionalRun = 1e7;
constexpr double kDearestRun = 1e8;
constexpr int64_t kBytesPerPlace = int64_t{300} << 20;
constexpr int kPlacesAtOnce = 3;
// In levels of real operands.
constexpr int kNearest = 2;
constexpr int kWidest = 64;

// Samples would miss a wrong element of a table, so those are worth a whole run.
double ElementsOfTables(const HloModule& module) {
  double count = 0;
  for (const Op instruction : module.entry()->instructions()) {
    const Literal* value = instruction->literal();
    if (value != nullptr && !value->IsSplat()) count += value->element_count();
  }
  return count;
}

// A run whose results are only NaN shows nothing, but here NaN is all that is meant.
bool IsOneNan(const HloModule& side) {
  Op value = side.entry()->root();
  while (value->operand_count() == 1 && (Info(value->opcode()).category == OpCategory::kMovement ||
                                         value->opcode() == Opcode::kConvert)) {
    value = value->operand(0);
  }
  const Literal* literal = value->literal();
  return IsFloat(side.entry()->root()->shape().element_type()) && literal != nullptr &&
         literal->IsSplat() && std::isnan(literal->GetDouble(0));
}

Verdict LeftOpen() {
  Verdict open = NotChecked("HLO leaves the result open",
                            "its sides differ, but in a result that HLO leaves open");
  open.has_open_elements = true;
  return open;
}

Verdict CompareSides(const HloModule& before, const HloModule& after,
                     std::vector<eval::ElementOf> followed, bool is_optional,
                     CheckOptions options) {
  options.eval.max_live_bytes = std::min(options.eval.max_live_bytes, kBytesPerPlace);
  options.eval.max_work = std::min(options.eval.max_work, kDearestRun);
  if (IsOneNan(before) && IsOneNan(after)) return {Verdict::Outcome::kSame, "same results"};
  const absl::StatusOr<double> first = eval::Executor().EstimateWork(before, options.eval);
  const absl::StatusOr<double> second = eval::Executor().EstimateWork(after, options.eval);
  const bool can_run = first.ok() && second.ok();
  const bool follows = !followed.empty();
  const auto run_whole = [&] {
    // Many elements stand in for many rounds of inputs.
    if (before.entry()->root()->shape().element_count() >= 32) {
      options.input_count = 1;
    } else if (follows) {
      options.input_count *= 4;  // What hides a difference may not hide it always.
    }
    if (*first + *second > kOptionalRun)
      options.styles = {InputStyle::kOrdinary, InputStyle::kNegative};
    Verdict verdict = CheckSameResults(before, after, options);
    return verdict.has_open_elements ? LeftOpen() : verdict;
  };
  const double cheap = is_optional ? kOptionalRun : kCheapRun + 100 * ElementsOfTables(after);
  if (can_run && *first + *second <= cheap) return run_whole();
  if (!follows && OnlyRegroupsAReduction(before, after)) {
    return {Verdict::Outcome::kSameWithinRounding, "same within rounding"};
  }
  if (is_optional) return NotChecked(eval::TooManySources());

  const auto executor =
      eval::PullingExecutor::For(before, after, std::move(followed), options.eval);
  if (!executor.ok()) return can_run ? run_whole() : NotChecked(executor.status());
  Verdict verdict = (*executor)->Compare(options);
  if (verdict.outcome == Verdict::Outcome::kDifferent && (*executor)->met_open_choice()) {
    verdict = LeftOpen();
  } else if (verdict.agrees() && !(*executor)->has_read_what_it_follows()) {
    verdict = NotChecked("a difference could not be followed",
                         "a value before it differs, in an element that no sample depends on");
  }
  return verdict.outcome == Verdict::Outcome::kNotChecked && can_run ? run_whole() : verdict;
}

std::string DescribeUnknown(const Value& value) {
  const std::string name = value.instruction->Ref();
  if (value.kind == Value::Kind::kState)
    return "the loop " + name + " has a slot that only one side has";
  if (value.kind == Value::Kind::kInput) return "the value of " + name + " was left out, as {...}";
  const auto* call = value.instruction->attributes().get_if<CustomCallAttributes>();
  if (call != nullptr)
    return name + " is a call of " + call->target + ", which cannot be run alone";
  return absl::StrCat("the ", value.instruction->opcode_spelling(), " ", name,
                      " cannot be run alone");
}

// An input whose value a side may rely on, and that the other does not read.
std::optional<ValueId> UnknownInput(const Pairing& pairing, const Cut& cut) {
  const std::array values = {cut.Values(pairing, Side::kBefore), cut.Values(pairing, Side::kAfter)};
  for (const size_t side : {0, 1}) {
    for (const ValueId id : values[side]) {
      if (!cut.IsInput(id) || pairing.CanBeComputed(id)) continue;
      const Value& value = pairing.graph()[id];
      const bool is_free =
          pairing.IsOfFirstModule(id) &&
          (value.kind == Value::Kind::kState ||
           (value.kind == Value::Kind::kInput && !value.instruction->IsElidedConstant()));
      if (!is_free && !absl::c_linear_search(values[1 - side], id)) return id;
    }
  }
  return std::nullopt;
}

// Why the cut cannot be made into two modules, if it cannot.
std::optional<Verdict> Obstacle(const Pairing& pairing, const Cut& cut) {
  if (cut.is_too_large) return NotChecked("too large", "it has over a thousand instructions");
  for (const Side side : kSides) {
    for (const ValueId id : cut.Values(pairing, side)) {
      const Value& value = pairing.graph()[id];
      const bool is_unmatched = cut.IsInput(id) && !pairing.IsOfFirstModule(id);
      if (is_unmatched ||
          (!value.shape.is_array() && (cut.IsInput(id) || id == cut.root.on(side)))) {
        return NotChecked("unsupported", DescribeUnknown(value));
      }
    }
  }
  return std::nullopt;
}

PlaceResult ResultOf(Verdict verdict) {
  return {std::make_shared<const Verdict>(std::move(verdict))};
}

bool IsRefusedForSize(const Verdict& verdict) {
  return verdict.summary == NotChecked(eval::TooManySources()).summary;
}

std::string KeyWith(const Pairing& pairing, const Cut& cut,
                    absl::Span<const KnownDifference> known) {
  return KeyOf(pairing, cut, [&](ValueId id) {
    const auto found = std::ranges::find(known, id, &KnownDifference::value);
    return found == known.end() ? -1 : found->position;
  });
}

CheckOptions ForPlaces(const CheckOptions& options) {
  return {.eval = options.eval,
          .inputs = {.seed = options.inputs.seed},
          .input_count = std::max(options.input_count, 1),
          .tolerances = options.tolerances,
          .work_budget = options.work_budget,
          .promises_ieee = options.promises_ieee};
}

}  // namespace

std::optional<int64_t> PositionOfWitness(const Verdict& verdict, const Shape& shape) {
  const DimSpan element = verdict.witness->element;
  if (std::ssize(element) < shape.rank()) return std::nullopt;
  const int64_t device = std::ssize(element) > shape.rank() ? element[0] : 0;
  return device * shape.element_count() +
         eval::PositionOf(element.last(shape.rank()), shape.dimensions());
}

PlaceRunner::PlaceRunner(const Pairing& pairing, const CheckOptions& options)
    : pairing_(pairing), options_(ForPlaces(options)) {}

PlaceResult PlaceRunner::CheckAsCut(const Cut& cut, absl::Span<const KnownDifference> known,
                                    bool is_optional, bool remembers) {
  if (std::optional<Verdict> obstacle = Obstacle(pairing_, cut))
    return {std::make_shared<const Verdict>(*std::move(obstacle)), cut.is_too_large};
  const std::string key = absl::StrCat(is_optional, KeyWith(pairing_, cut, known));
  if (const std::lock_guard lock(mutex_); remembers && results_.contains(key)) return results_[key];

  const absl::StatusOr<PlaceModules> made = PlaceModules::Of(pairing_, cut);
  if (!made.ok()) {
    return ResultOf(NotChecked("unsupported",
                               absl::StrCat("it cannot stand alone: ", made.status().message())));
  }
  const PlaceModules& place = *made;
  std::vector<eval::ElementOf> followed;
  for (const auto [value, position] : known) {
    const auto found = place.in_after.find(value);
    if (found == place.in_after.end()) continue;
    const int64_t count = std::max<int64_t>(pairing_.graph()[value].shape.element_count(), 1);
    followed.push_back({found->second[position / count % found->second.size()], position % count});
  }
  Verdict verdict =
      CompareSides(*place.sides[0], *place.sides[1], std::move(followed), is_optional, options_);
  if (verdict.witness) {
    verdict.witness->arguments.clear();
    if (!remembers) verdict.witness->place = place.sides;
    if (place.in_after.at(cut.root.after).size() > 1)
      verdict.detail += " The first index of the output is the device.";
  }
  PlaceResult result = ResultOf(std::move(verdict));
  // Under a low limit, that says nothing of how much the place mixes.
  result.is_too_large =
      IsRefusedForSize(*result.verdict) && options_.eval.max_live_bytes >= kBytesPerPlace;
  const std::lock_guard lock(mutex_);
  return results_[key] = result;
}

PlaceResult PlaceRunner::CheckWidening(const Cut& cut, absl::Span<const KnownDifference> known,
                                       bool remembers) {
  const PlaceResult narrow = CheckAsCut(cut, known, /*is_optional=*/false, remembers);
  if (narrow.verdict->agrees() && !known.empty()) {
    // Seeded inputs avoid some real values, such as a divisor of zero, that may show it again.
    const Cut wide = cut.Widened(pairing_, kWidest, /*takes_all=*/true);
    const PlaceResult result = CheckAsCut(wide, known, /*is_optional=*/true, remembers);
    if (result.differs() && !UnknownInput(pairing_, wide)) return result;
  }
  if (!narrow.differs()) return narrow;
  // The samples of a wider cut take in the element that has just differed.
  std::vector<KnownDifference> followed(known.begin(), known.end());
  if (const auto position =
          PositionOfWitness(*narrow.verdict, pairing_.graph()[cut.root.after].shape)) {
    followed.push_back({cut.root.after, *position});
  }
  std::optional<ValueId> unknown = UnknownInput(pairing_, cut);
  std::string last = KeyWith(pairing_, cut, {});
  for (const int levels : {kNearest, 8, kWidest}) {
    const bool takes_all = levels == kWidest;
    const Cut wide = cut.Widened(pairing_, levels, takes_all);
    if (std::string key = KeyWith(pairing_, wide, {}); std::exchange(last, key) == key) continue;
    const PlaceResult result = CheckAsCut(wide, followed, takes_all, /*remembers=*/true);
    if (result.verdict->agrees() || result.verdict->has_open_elements) return result;
    if (result.differs() && !UnknownInput(pairing_, wide)) unknown.reset();
    if (levels == kNearest && IsRefusedForSize(*result.verdict)) {
      return ResultOf(
          NotChecked("too large",
                     "it differs on seeded inputs, but is too large to run on its real operands"));
    }
  }
  if (!unknown) return narrow;
  return ResultOf(NotChecked("unsupported", DescribeUnknown(pairing_.graph()[*unknown])));
}

PlaceResult PlaceRunner::Check(const Cut& cut, absl::Span<const KnownDifference> known) {
  return CheckWidening(cut, known, /*remembers=*/true);
}

Verdict PlaceRunner::Explain(const Cut& cut, absl::Span<const KnownDifference> known) {
  return *CheckWidening(cut, known, /*remembers=*/false).verdict;
}

void PlaceRunner::Prepare(absl::Span<const Cut> cuts) {
  std::vector<const Cut*> kinds;
  absl::flat_hash_set<std::string> keys;
  for (const Cut& cut : cuts) {
    if (!cut.is_too_large && keys.insert(KeyWith(pairing_, cut, {})).second) kinds.push_back(&cut);
  }
  std::atomic<size_t> next = 0;
  ParallelFor(std::min<int64_t>(kPlacesAtOnce, std::ssize(kinds)), [&](int64_t) {
    for (size_t i; (i = next++) < kinds.size() && !options_.eval.cancellation.cancelled();) {
      CheckAsCut(*kinds[i], {}, /*is_optional=*/false, /*remembers=*/true);
    }
  });
}

Verdict ComparePlace(const HloModule& before, const HloModule& after, const CheckOptions& options) {
  return CompareSides(before, after, {}, /*is_optional=*/false, ForPlaces(options));
}

}  // namespace hloscope::places
