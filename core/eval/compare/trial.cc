#include "core/eval/compare/trial.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/parallel.h"
#include "core/base/wording.h"
#include "core/eval/array_view.h"
#include "core/eval/compare/open_choices.h"
#include "core/eval/compare/rounding.h"
#include "core/eval/compare/widening.h"
#include "core/io/text/printer.h"

namespace hloscope::eval {
namespace {

using Coverage = Finding::Coverage;

constexpr int kNoiseDraws = 12;  // For each side.
constexpr int kChoiceDraws = 10;
// A loop that no count bounds is taken not to end on a seeded input after this many trips.
constexpr int64_t kPatience = 20'000;

// Stops a run at the first arithmetic that gives a NaN, or overflows.
class NonFiniteWatch final : public Observer {
 public:
  void Before(const HloInstruction& instruction, absl::Span<const Literal> operands) override {
    had_infinity_ = RoundingOf(instruction) > 0 && absl::c_any_of(operands, [](const Literal& x) {
                      return StatisticsOf(x).infinity_count > 0;
                    });
  }
  Next After(const Event& event) override {
    if (RoundingOf(event.instruction) == 0) return Next::kGoOn;
    const ArrayStatistics made = StatisticsOf(event.value);
    return made.nan_count > 0 || (made.infinity_count > 0 && !had_infinity_) ? Next::kStop
                                                                             : Next::kGoOn;
  }

 private:
  bool had_infinity_ = false;
};

std::string DescribeElements(size_t output, const Differences& differences,
                             Differences::Elements elements, absl::string_view first_side,
                             absl::string_view second_side) {
  const Literal& before = differences.before();
  // Wide values have more digits than anyone needs.
  const auto print = [&](const Literal& array, int digits) {
    return array.element_type() == ElementType::kF64
               ? absl::StrFormat("%.*g", digits, array.GetDouble(elements.first))
               : PrintElement(array, elements.first);
  };
  const int digits = print(before, 6) == print(differences.after(), 6) ? 17 : 8;
  const std::string values = absl::StrCat("is ", print(before, digits), " ", first_side, " and ",
                                          print(differences.after(), digits), " ", second_side);
  if (before.shape().is_scalar()) return absl::StrCat("output ", output, " ", values);
  return absl::StrFormat("output %d differs in %s of %s: at %s it %s", output,
                         GroupDigits(elements.count), Count(before.element_count(), "element"),
                         IndexText(IndexAt(before.shape().dimensions(), elements.first)), values);
}

double VisibleShare(double rounding, const Tolerances& tolerances) {
  return std::max(tolerances.visible, 8 * rounding);
}

// Over the elements that are finite in both.
double RootMeanSquare(const std::vector<double>& numbers) {
  double sum = 0;
  for (const double x : numbers) sum += std::isfinite(x) ? x * x : 0;
  return std::sqrt(sum / std::max<size_t>(numbers.size(), 1));
}

// Looks for what explains the differences between two wide results, by running again.
class Explainer {
 public:
  Explainer(std::vector<Differences>& outputs, int input, RunLimits limits,
            const Tolerances& tolerances)
      : outputs_(outputs), input_(input), limits_(limits), margin_(tolerances.margin) {}

  bool is_done() const {
    return absl::c_all_of(outputs_, [&](const Differences& each) {
      return each.Unexplained(/*finite=*/true, margin_).count == 0;
    });
  }

  // `side` is which of the two arrays the program gave.
  void TryNoise(const Program& program, int side, const Noise& noise, int draw) {
    NoisyRun noisy(program.module(Arithmetic::kWide), noise, draw);
    const RunResult run = program.RunObserved(noisy.module(), input_, limits_, &noisy);
    const double reach = noise.largest();
    for (size_t i = 0; i < run.outputs.size(); ++i) {
      outputs_[i].NoteNoise(side == 0 ? outputs_[i].before() : outputs_[i].after(), run.outputs[i],
                            reach);
    }
  }

  // The choices are those that the first module leaves open. Says whether it met any.
  bool TryChoices(const Program& before, OtherChoices::Kind kind, int draw) {
    OtherChoices choices(kind, draw, before.OptionsFor(input_));
    const RunResult run =
        before.RunObserved(before.module(Arithmetic::kWide), input_, limits_, &choices);
    for (size_t i = 0; i < run.outputs.size(); ++i) {
      if (kind == OtherChoices::Kind::kOrder) {
        outputs_[i].NoteOpen(outputs_[i].before(), run.outputs[i]);
      } else if (outputs_[i].before() != run.outputs[i]) {
        outputs_[i].OpenAll();
      }
    }
    return choices.has_chosen();
  }

  void TryAllChoices(const Program& before, bool random_bits_too) {
    for (const auto kind : {OtherChoices::Kind::kRandomBits, OtherChoices::Kind::kOrder}) {
      if (kind == OtherChoices::Kind::kRandomBits && !random_bits_too) continue;
      for (int draw = 0; draw < kChoiceDraws && !is_done(); ++draw) {
        if (!TryChoices(before, kind, draw)) break;
      }
    }
  }

 private:
  std::vector<Differences>& outputs_;
  int input_;
  RunLimits limits_;
  double margin_;
};

class Trial {
 public:
  Trial(const ProgramPair& pair, int input, double max_work)
      : pair_(pair),
        before_(*pair.sides[0]),
        after_(*pair.sides[1]),
        tolerances_(pair.options.tolerances),
        index_(input),
        input_(pair.inputs[input]),
        max_work_(max_work) {}

  Finding Run() && {
    // In f32, a fault that changes no bit of any result is too small to matter. Coarser types can
    // hide one.
    const auto is_coarse = [](double rounding) { return rounding > EpsilonOf(ElementType::kF32); };
    const bool needs_wide = index_ == 0 || absl::c_any_of(before_.rounding(), is_coarse) ||
                            absl::c_any_of(after_.rounding(), is_coarse);
    ParallelFor(needs_wide ? 2 : 1, [&](int64_t i) { RunBoth(static_cast<Arithmetic>(i)); });
    if (!Finished(Arithmetic::kAsWritten)) return std::move(finding_);
    MeasureError();
    if (finding_.error && !needs_wide) RunBoth(Arithmetic::kWide);
    const bool is_wide = finding_.error || needs_wide;
    // A loop may end only because its type rounds. Equal results then speak for themselves.
    const bool ends_when_wide = is_wide && runs(Arithmetic::kWide)[0].status.ok();
    if (finding_.error || ends_when_wide) {
      if (!Finished(Arithmetic::kWide)) return std::move(finding_);
      JudgeMeaning();
    }
    if (!finding_.fault && finding_.error) JudgeRounding();
    for (const auto& both : runs_) finding_.work += both[0].work + both[1].work;
    return std::move(finding_);
  }

 private:
  std::array<RunResult, 2>& runs(Arithmetic arithmetic) {
    return runs_[static_cast<size_t>(arithmetic)];
  }

  // The user's input is trusted to end. The second module gets far more trips than the first took.
  RunLimits LimitsOf(int side, Arithmetic arithmetic) {
    int64_t trips = std::max(kPatience, 2 * before_.largest_count());
    if (input_.given != nullptr) trips = pair_.options.eval.max_loop_trips;
    if (side == 0) return {trips, max_work_};
    trips = 100 * runs(arithmetic)[0].most_trips + 1000;
    const bool has_new_loops = after_.loop_count() > before_.loop_count();
    return {has_new_loops ? std::max(trips, 2 * after_.largest_count()) : trips, max_work_};
  }

  void RunBoth(Arithmetic arithmetic) {
    std::array<RunResult, 2>& both = runs(arithmetic);
    both[0] = before_.Run(index_, arithmetic, LimitsOf(0, arithmetic));
    if (both[0].status.ok()) both[1] = after_.Run(index_, arithmetic, LimitsOf(1, arithmetic));
  }

  // Whether both gave results of the same sizes. If not, the finding says why.
  bool Finished(Arithmetic arithmetic) {
    const auto& [first, second] = runs(arithmetic);
    finding_.work = first.work + second.work;
    finding_.obstacle = first.status.ok() ? second.status : first.status;
    if (first.status.ok() && !second.status.ok()) JudgeFailure(arithmetic);
    if (!first.status.ok() || !second.status.ok()) return false;
    for (size_t i = 0; i < first.outputs.size(); ++i) {
      const Dims& sizes = first.outputs[i].shape().dimensions();
      if (sizes == second.outputs[i].shape().dimensions()) continue;
      finding_.fault = {.output = i,
                        .how = absl::StrFormat(
                            "output %d has the real sizes %s before and %s after", i,
                            IndexText(sizes), IndexText(second.outputs[i].shape().dimensions())),
                        .arithmetic = arithmetic};
      return false;
    }
    finding_.work = 0;
    return true;
  }

  // The first finished, and the second did not.
  void JudgeFailure(Arithmetic arithmetic) {
    const auto& [first, second] = runs(arithmetic);
    const bool is_endless = absl::IsOutOfRange(second.status);
    if (!is_endless && !absl::IsInvalidArgument(second.status)) return;
    // The user's own limit is no evidence.
    if (is_endless && pair_.options.eval.max_loop_trips < 10 * first.most_trips + 10) return;
    Finding::Difference failure{
        .how = is_endless ? absl::StrCat(second.status.message(),
                                         ", where no loop of the first module makes more than ",
                                         Count(first.most_trips, "trip"))
                          : absl::StrCat("only the second module fails: ", second.status.message()),
        .arithmetic = arithmetic,
        .failed_at = second.failed_at};
    const bool is_users = input_.given != nullptr && arithmetic == Arithmetic::kAsWritten;
    if (is_endless && !is_users) {
      if (ComputesNonFinite(before_, arithmetic)) {
        finding_.non_finite = std::move(failure);
        if (pair_.options.promises_ieee) finding_.fault = finding_.non_finite;
        return;
      }
      if (RoundingEndsTheLoop(arithmetic)) return;
    }
    finding_.fault = std::move(failure);
  }

  bool RoundingEndsTheLoop(Arithmetic arithmetic) {
    const RunLimits limits = LimitsOf(1, arithmetic);
    for (int draw = 0; draw < 2; ++draw) {
      NoisyRun noisy(after_.module(Arithmetic::kWide), pair_.noises[1], draw);
      if (after_.RunObserved(noisy.module(), index_, limits, &noisy).status.ok()) return true;
    }
    return false;
  }

  bool ComputesNonFinite(const Program& program, Arithmetic arithmetic) {
    NonFiniteWatch watch;
    const RunLimits limits = LimitsOf(&program == &before_ ? 0 : 1, arithmetic);
    return absl::IsAborted(
        program.RunObserved(program.module(arithmetic), index_, limits, &watch).status);
  }

  void MeasureError() {
    const auto& [first, second] = runs(Arithmetic::kAsWritten);
    for (size_t i = 0; i < first.outputs.size(); ++i) {
      const ArrayStatistics values = StatisticsOf(first.outputs[i]);
      const bool is_only_nan = values.count > 0 && values.nan_count == values.count;
      finding_.outputs.push_back(is_only_nan ? Coverage::kOnlyNan : Coverage::kCompared);
      if (first.outputs[i] == second.outputs[i]) continue;
      for (const double distance : Distances(first.outputs[i], second.outputs[i])) {
        if (distance == 0) continue;
        Finding::Error& error =
            finding_.error ? *finding_.error : finding_.error.emplace(Finding::Error());
        const double relative = distance / std::max({-values.min, values.max, distance});
        if (relative > error.relative) error = {static_cast<int64_t>(i), distance, relative};
      }
    }
  }

  Finding::Difference Describe(size_t output, const Differences& differences,
                               Differences::Elements elements, Arithmetic arithmetic) const {
    return {output, IndexAt(differences.before().shape().dimensions(), elements.first),
            DescribeElements(output, differences, elements, "before", "after"), arithmetic};
  }

  void JudgeMeaning() {
    const auto& [first, second] = runs(Arithmetic::kWide);
    // Below this, a difference is within the noise whatever the module does with it.
    const double reach = std::max(pair_.noises[0].largest(), pair_.noises[1].largest());
    const double tolerance = reach < 1e-6 ? 2 * reach : 2 * pair_.noises[0].base;
    for (size_t i = 0; i < first.outputs.size(); ++i) {
      wide_.emplace_back(first.outputs[i], second.outputs[i], tolerance);
    }
    Explainer explainer(wide_, index_, LimitsOf(1, Arithmetic::kWide), tolerances_);
    for (int run = 0; run < 2 * kNoiseDraws && !explainer.is_done(); ++run) {
      explainer.TryNoise(*pair_.sides[run % 2], run % 2, pair_.noises[run % 2], run / 2);
      // Rounding is the likelier cause, but where it is not, all its draws would be wasted.
      if (run == 5) {
        explainer.TryAllChoices(before_, MayDrawOtherNumbers(before_.module(), after_.module()));
      }
    }
    for (const bool finite : {true, false}) {
      for (size_t i = 0; i < wide_.size() && !finding_.fault && !finding_.non_finite; ++i) {
        const Differences::Elements elements = wide_[i].Unexplained(finite, tolerances_.margin);
        if (elements.count == 0) continue;
        (IsDueToNonFiniteValues(finite) ? finding_.non_finite : finding_.fault) =
            Describe(i, wide_[i], elements, Arithmetic::kWide);
      }
    }
    if (pair_.options.promises_ieee && finding_.non_finite) finding_.fault = finding_.non_finite;
    for (size_t i = 0; i < wide_.size(); ++i) {
      if (wide_[i].empty()) continue;
      finding_.has_open_elements |= wide_[i].has_open_elements();
      if (wide_[i].IsMostlyNoise()) finding_.outputs[i] = Coverage::kTooSensitive;
      if (wide_[i].IsMostlyOpen()) finding_.outputs[i] = Coverage::kOpen;
    }
  }

  // Ordinary programs make NaNs and mask them, so on moderate inputs that excuses only the elements
  // in which one shows.
  bool IsDueToNonFiniteValues(bool is_finite_before) {
    if (input_.style == InputStyle::kNonFinite) return true;
    const bool is_extreme = input_.style == InputStyle::kLarge ||
                            input_.style == InputStyle::kWholeRange ||
                            input_.style == InputStyle::kNearConstants;
    if (is_finite_before && !is_extreme) return false;
    return ComputesNonFinite(before_, Arithmetic::kWide) ||
           (is_extreme && ComputesNonFinite(after_, Arithmetic::kWide));
  }

  // They mean the same, and give other results as they are written.
  void JudgeRounding() {
    const auto& [first, second] = runs(Arithmetic::kAsWritten);
    for (size_t i = 0; i < first.outputs.size() && !finding_.fault; ++i) {
      if (wide_[i].has_open_elements()) continue;
      const Differences visible(first.outputs[i], second.outputs[i],
                                VisibleShare(before_.rounding()[i], tolerances_));
      if (input_.given != nullptr && !visible.empty()) {
        finding_.fault = Describe(i, visible, visible.FurtherThan(0), Arithmetic::kAsWritten);
        finding_.is_only_rounding = true;
      } else if (const auto overflowed = visible.FurtherThan(std::numeric_limits<double>::max());
                 overflowed.count > 0 && !finding_.non_finite) {
        finding_.non_finite = Describe(i, visible, overflowed, Arithmetic::kAsWritten);
      }
      if (input_.is_ordinary() && !finding_.precision_loss) JudgePrecision(i);
    }
  }

  void JudgePrecision(size_t output) {
    const Literal& exact = wide_[output].before();
    const auto error_of = [&](const Literal& result) {
      return RootMeanSquare(Distances(exact, ConvertedTo(result, exact.shape())));
    };
    const auto& [first, second] = runs(Arithmetic::kAsWritten);
    if (first.outputs[output] == second.outputs[output] ||
        finding_.outputs[output] != Coverage::kCompared) {
      return;
    }
    const double size = RootMeanSquare(NumbersOf(exact));
    const double before = error_of(first.outputs[output]);
    const double after = error_of(second.outputs[output]);
    // The first may have been lucky, so what counts is the error that its types allow.
    double usual = std::max(before, size * EpsilonOf(first.outputs[output].element_type()) / 4);
    for (size_t draw = 0; draw < 4 && after > tolerances_.precision_loss * usual; ++draw) {
      if (draw == rounded_.size()) {
        const Noise noise = WrittenRounding(before_.module());
        NoisyRun noisy(before_.module(Arithmetic::kWide), noise, static_cast<int>(draw));
        rounded_.push_back(
            before_.RunObserved(noisy.module(), index_, LimitsOf(0, Arithmetic::kWide), &noisy));
      }
      const std::vector<Literal>& outputs = rounded_[draw].outputs;
      if (outputs.empty() || !Compatible(outputs[output].shape(), exact.shape())) continue;
      usual = std::max(usual, error_of(outputs[output]) * 0.6);  // Noise is larger than rounding.
    }
    if (after <= tolerances_.precision_loss * usual) return;
    const double unit = std::max(size, after);
    finding_.precision_loss = {static_cast<int64_t>(output), before / unit, after / unit};
  }

  const ProgramPair& pair_;
  Program& before_;
  Program& after_;
  const Tolerances& tolerances_;
  int index_;
  const Input& input_;
  double max_work_;
  std::array<std::array<RunResult, 2>, 2> runs_;  // By arithmetic, and then by side.
  std::vector<Differences> wide_;
  std::vector<RunResult> rounded_;  // Wide runs of the first, with the noise of its written types.
  Finding finding_;
};

}  // namespace

Finding TryInput(const ProgramPair& pair, int input, double max_work) {
  return Trial(pair, input, max_work).Run();
}

std::optional<std::string> DifferenceFromRecorded(Program& program, const InputSet& inputs,
                                                  int input, const CheckOptions& options) {
  const Literal& recorded = *inputs[input].given->result;
  const RunLimits limits = {options.eval.max_loop_trips, options.work_budget};
  const RunResult written = program.Run(input, Arithmetic::kAsWritten, limits);
  const RunResult wide = program.Run(input, Arithmetic::kWide, limits);
  std::vector<Literal> theirs = recorded.Arrays();
  for (Literal& array : theirs) array = WithoutPadding(array);
  const auto fit = [](const Literal& a, const Literal& b) {
    return Compatible(a.shape(), b.shape());
  };
  if (!wide.status.ok() || !absl::c_equal(theirs, written.outputs, fit)) return std::nullopt;

  // Compiled code may round less than is written, or more, so it is held to the wide result.
  std::vector<Differences> outputs;
  for (size_t i = 0; i < theirs.size(); ++i) {
    const double visible = VisibleShare(program.rounding()[i], options.tolerances);
    const bool is_near = Differences(written.outputs[i], theirs[i], visible).empty() ||
                         theirs[i].shape().dimensions() != wide.outputs[i].shape().dimensions();
    outputs.emplace_back(
        wide.outputs[i],
        is_near ? wide.outputs[i] : ConvertedTo(theirs[i], wide.outputs[i].shape()), visible);
  }
  Explainer explainer(outputs, input, limits, options.tolerances);
  Noise noise = WrittenRounding(program.module());
  for (double& own : noise.own) own *= 8;  // Its functions are approximations.
  for (int draw = 0; draw < kNoiseDraws && !explainer.is_done(); ++draw) {
    explainer.TryNoise(program, 0, noise, draw);
  }
  explainer.TryAllChoices(program, /*random_bits_too=*/true);
  for (const bool finite : {true, false}) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto elements = outputs[i].Unexplained(finite, options.tolerances.margin);
      if (elements.count == 0) continue;
      return DescribeElements(i, outputs[i], elements, "by the HLO", "as recorded");
    }
  }
  return std::nullopt;
}

}  // namespace hloscope::eval
