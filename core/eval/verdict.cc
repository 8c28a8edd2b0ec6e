#include "core/eval/verdict.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/array_view.h"
#include "core/eval/check/comparison.h"
#include "core/eval/check/first_difference.h"
#include "core/eval/check/rounding.h"
#include "core/eval/inputs.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

using eval::OutputPair;
using Outcome = Verdict::Outcome;
using Outputs = std::vector<Literal>;

constexpr int kSpareInputs = 5;  // Tried in the place of inputs that tell nothing.
constexpr int kFewestJitterRuns = 6;
constexpr int kMostJitterRuns = 16;
// If rounding alone moves results by this share of their size, agreeing with it proves nothing.
constexpr double kMeaninglessError = 0.1;

Verdict NotChecked(absl::string_view reason, absl::string_view why) {
  std::string detail = absl::StrCat(why, ".");
  detail[0] = absl::ascii_toupper(detail[0]);
  return {Outcome::kNotChecked, absl::StrCat("not checked: ", reason), std::move(detail)};
}

Verdict NotChecked(const absl::Status& error) {
  const absl::string_view reason = absl::IsResourceExhausted(error) ? "too large"
                                   : absl::IsOutOfRange(error)      ? "a loop does not end"
                                   : absl::IsCancelled(error)       ? "cancelled"
                                   : absl::IsUnimplemented(error)   ? "unsupported"
                                                                    : "no suitable inputs";
  return NotChecked(reason, error.message());
}

std::optional<std::string> SignatureDifference(const HloModule& before, const HloModule& after) {
  const ProgramShape a = before.entry()->Signature();
  const ProgramShape b = after.entry()->Signature();
  if (a.parameters.size() != b.parameters.size()) {
    return absl::StrCat("one module has ", Count(a.parameters.size(), "parameter"),
                        " and the other ", b.parameters.size());
  }
  const auto differs = [](absl::string_view what, const Shape& x, const Shape& y) {
    return absl::StrCat(what, " is ", x.ToStringWithoutLayout(), " in one module and ",
                        y.ToStringWithoutLayout(), " in the other");
  };
  for (size_t i = 0; i < a.parameters.size(); ++i) {
    if (Compatible(a.parameters[i], b.parameters[i])) continue;
    return differs(absl::StrCat("parameter ", i), a.parameters[i], b.parameters[i]);
  }
  if (!Compatible(a.result, b.result)) return differs("the result", a.result, b.result);
  return std::nullopt;
}

bool AreAllNan(const Outputs& outputs) {
  const ArrayStatistics statistics = StatisticsOf(Literal::Tuple(outputs));
  return statistics.count > 0 && statistics.nan_count == statistics.count;
}

class Checker {
 public:
  Checker(const HloModule& before, const HloModule& after, const CheckOptions& options)
      : options_(options), sides_{{{before, options.eval}, {after, options.eval}}} {
    for (int side = 0; side < 2 && options.related_by_id; ++side) {
      sides_[side].options.stand_in = std::bind_front(&Checker::StandIn, this, side);
    }
  }

  Verdict Check() {
    double estimate = 0;
    for (const eval::Contender& side : sides_) {
      const absl::StatusOr<double> work = EstimateWork(side.module, side.options);
      if (!work.ok()) return NotChecked(work.status());
      estimate += *work;
    }
    // Making the inputs and comparing the results take their time too.
    const ProgramShape signature = sides_[0].module.entry()->Signature();
    const double handling =
        1.0 * Shape::Tuple(signature.parameters).ByteSize() + 4.0 * signature.result.ByteSize();
    if (estimate + handling > options_.work_budget) {
      return NotChecked(
          "too large",
          absl::StrCat("running both modules takes about ", HumanNumber(estimate + handling),
                       " operations, over the budget of ", HumanNumber(options_.work_budget)));
    }
    inputs_.emplace(sides_[0].module);
    rounding_ = eval::RoundingOfOutputs(sides_[0].module);
    std::ranges::transform(rounding_, eval::RoundingOfOutputs(sides_[1].module), rounding_.begin(),
                           &eval::Rounding::Coarser);
    if (rounding_.empty()) return NotChecked("no results", "the result holds no array");
    had_numbers_.resize(rounding_.size());

    Verdict obstacle = NotChecked("no inputs", "no input was asked for");
    for (int attempt = 0;
         agreed_ < options_.input_count && attempt < options_.input_count + kSpareInputs;
         ++attempt) {
      const double spent_before = spent_;
      spent_ += handling;
      const absl::StatusOr<Verdict> trial = TryInput(options_.eval.seed + attempt);
      if (trial.ok() && trial->outcome == Outcome::kDifferent) return WithStandInsNoted(*trial);
      if (absl::IsCancelled(trial.status())) return NotChecked(trial.status());
      if (trial.ok() && trial->outcome == Outcome::kSame) {
        ++agreed_;
      } else {
        obstacle = trial.ok() ? *trial : NotChecked(trial.status());
        if (!trial.ok() && !absl::IsInvalidArgument(trial.status())) break;
      }
      if (options_.arguments || 2 * spent_ - spent_before > options_.work_budget) break;
    }
    return agreed_ == 0 ? obstacle : WithStandInsNoted(WithNansNoted(Agreement()));
  }

 private:
  absl::StatusOr<Literal> StandIn(int side, const HloInstruction& constant) {
    const bool may_be_copy = side == 1 && options_.original_of != nullptr;
    const HloInstruction* original =
        sides_[0].module.Find(may_be_copy ? options_.original_of(constant.id()) : constant.id());
    if (original == nullptr || !original->IsElidedConstant() ||
        !Compatible(original->shape(), constant.shape())) {
      return absl::UnimplementedError(absl::StrCat("the elided constant ", constant.Ref(),
                                                   " has no counterpart in the first module"));
    }
    used_stand_ins_ = true;
    return inputs_->Make(*original, sides_[side].options.seed, all_positive_);
  }

  absl::StatusOr<Outputs> Run(int side, double max_work, eval::Observer* observer = nullptr) {
    EvalOptions limited = sides_[side].options;
    limited.max_work = std::min(limited.max_work, max_work);
    eval::Interpreter interpreter(limited, observer);
    const absl::StatusOr<Literal> result = interpreter.Run(sides_[side].module, arguments_);
    spent_ += interpreter.work_done();
    if (!result.ok()) return result.status();
    Outputs outputs = result->Arrays();
    for (Literal& output : outputs) output = WithoutPadding(output);
    return outputs;
  }

  // Gives kSame if the two agree on this input, even if only within rounding.
  absl::StatusOr<Verdict> TryInput(uint64_t seed) {
    sides_[0].options.seed = sides_[1].options.seed = seed;
    arguments_ = options_.arguments ? *options_.arguments : inputs_->Arguments(seed, all_positive_);
    HLOSCOPE_ASSIGN_OR_RETURN(const Outputs before, Run(0, options_.work_budget - spent_));
    HLOSCOPE_ASSIGN_OR_RETURN(const Outputs after, Run(1, options_.work_budget - spent_));
    if (AreAllNan(before) && AreAllNan(after)) {
      all_positive_ = true;
      return NotChecked("all results are NaN", "both modules give only NaN on the inputs tried");
    }

    std::vector<OutputPair> pairs;
    for (size_t i = 0; i < before.size(); ++i) {
      const Dims& sizes = before[i].shape().dimensions();
      if (sizes != after[i].shape().dimensions()) {
        return Difference(i, absl::StrCat("has the real sizes ", IndexText(sizes), " before and ",
                                          IndexText(after[i].shape().dimensions()), " after"));
      }
      pairs.emplace_back(before[i], after[i], rounding_[i].tolerance());
    }
    HLOSCOPE_RETURN_IF_ERROR(MeasureJitter(pairs));
    for (size_t i = 0; i < pairs.size(); ++i) {
      const OutputPair::Excess excess = pairs[i].Unexplained();
      if (excess.count == 0) continue;
      return Difference(
          i, absl::StrFormat("differs in %s of %s: at %s it is %s before and %s after",
                             GroupDigits(excess.count), Count(before[i].element_count(), "element"),
                             IndexText(IndexAt(before[i].shape().dimensions(), excess.position)),
                             PrintElement(before[i], excess.position),
                             PrintElement(after[i], excess.position)));
    }
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (pairs[i].relative_error() <= std::max(kMeaninglessError, rounding_[i].tolerance()))
        continue;
      return NotChecked("too sensitive to rounding",
                        absl::StrFormat("output %d differs by up to %.3g, but rounding alone moves "
                                        "it as far",
                                        i, pairs[i].largest_error()));
    }
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (AreAllNan({before[i]})) {
        all_positive_ = true;
      } else {
        had_numbers_[i] = true;
      }
      if (pairs[i].relative_error() <= worst_.relative) continue;
      worst_ = {i, pairs[i].largest_error(), pairs[i].relative_error()};
    }
    return Verdict{Outcome::kSame};
  }

  // Runs the two modules with jitter in turn, until it explains every difference or plainly will
  // not.
  absl::Status MeasureJitter(std::vector<OutputPair>& pairs) {
    for (int run = 0; run < kMostJitterRuns; ++run) {
      bool is_open = false;
      bool is_gross = false;
      for (size_t i = 0; i < pairs.size(); ++i) {
        const OutputPair::Excess excess = pairs[i].Unexplained();
        if (excess.count > 0 && rounding_[i].is_exact()) return absl::OkStatus();
        is_open |= excess.count > 0;
        is_gross |= excess.is_gross;
      }
      if (!is_open || (is_gross && run >= kFewestJitterRuns)) break;
      eval::Jitter jitter(run);
      const int side = run % 2;
      const absl::StatusOr<Outputs> jittered = Run(side, options_.work_budget, &jitter);
      if (absl::IsCancelled(jittered.status())) return jittered.status();
      for (size_t i = 0; jittered.ok() && i < pairs.size(); ++i) {
        pairs[i].NoteJitter(side == 0 ? pairs[i].before() : pairs[i].after(), (*jittered)[i]);
      }
    }
    return absl::OkStatus();
  }

  Verdict Difference(size_t output, absl::string_view how) {
    const std::string input =
        options_.arguments ? "the given input" : absl::StrCat("seed ", sides_[0].options.seed);
    Verdict verdict = {Outcome::kDifferent, absl::StrCat("different results in output ", output),
                       absl::StrFormat("With %s, output %d %s.", input, output, how)};
    if (!options_.related_by_id && options_.match_of == nullptr) return verdict;
    verdict.first_difference =
        eval::FirstDifference(sides_[0], sides_[1], arguments_, [&](const HloInstruction* mine) {
          return options_.match_of ? options_.match_of(mine) : sides_[0].module.Find(mine->id());
        });
    if (verdict.first_difference) {
      absl::StrAppend(&verdict.detail, " The first matched instruction that differs is ",
                      sides_[1].module.Find(*verdict.first_difference)->Ref(), ".");
    }
    return verdict;
  }

  Verdict Agreement() const {
    const std::string inputs = Count(agreed_, "input");
    if (worst_.relative == 0) {
      return {Outcome::kSame, absl::StrCat("same results on ", inputs),
              absl::StrCat("Every element is equal on ",
                           options_.arguments ? "the given input" : Count(agreed_, "seeded input"),
                           ".")};
    }
    return {Outcome::kSameWithinRounding, absl::StrCat("same within rounding on ", inputs),
            absl::StrFormat("The largest error is %.2g, in output %d. That is %.2g of its largest "
                            "value, which %s rounding explains.",
                            worst_.absolute, worst_.output, worst_.relative,
                            Spelling(rounding_[worst_.output].type))};
  }

  Verdict WithNansNoted(Verdict verdict) const {
    const int64_t count = absl::c_count(had_numbers_, false);
    if (count == 0) return verdict;
    absl::StrAppend(&verdict.summary, ", ", Count(count, "output"), " only NaN");
    absl::StrAppend(&verdict.detail, " Output ",
                    absl::c_find(had_numbers_, false) - had_numbers_.begin(),
                    " is all NaN on both sides, which shows nothing.");
    return verdict;
  }

  Verdict WithStandInsNoted(Verdict verdict) const {
    if (!used_stand_ins_) return verdict;
    absl::StrAppend(&verdict.summary, ", with stand-ins");
    absl::StrAppend(&verdict.detail,
                    " Elided constants had the same seeded stand-ins on both sides.");
    return verdict;
  }

  struct Error {
    size_t output = 0;
    double absolute = 0;
    double relative = 0;
  };

  const CheckOptions& options_;
  std::array<eval::Contender, 2> sides_;
  std::optional<InputMaker> inputs_;
  std::vector<eval::Rounding> rounding_;  // By output: the coarser of the two sides'.
  std::vector<Literal> arguments_;
  std::vector<bool> had_numbers_;  // By output: whether it was ever anything but NaN.
  bool all_positive_ = false;
  bool used_stand_ins_ = false;
  double spent_ = 0;
  int agreed_ = 0;
  Error worst_;
};

}  // namespace

Verdict CheckSameResults(const HloModule& before, const HloModule& after,
                         const CheckOptions& options) {
  if (const std::optional<std::string> difference = SignatureDifference(before, after)) {
    return NotChecked("signatures differ", *difference);
  }
  return Checker(before, after, options).Check();
}

}  // namespace hloscope
