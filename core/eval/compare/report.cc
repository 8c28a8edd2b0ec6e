#include "core/eval/compare/report.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/base/wording.h"
#include "core/eval/array_view.h"
#include "core/eval/compare/first_difference.h"
#include "core/eval/pull/sources.h"
#include "core/io/text/printer.h"

namespace hloscope::eval {
namespace {

using Outcome = Verdict::Outcome;

// Small arguments whole, and of those that have the output's dimensions, the element in question.
std::string ShowArguments(const HloModule& module, absl::Span<const Literal> arguments,
                          const Finding::Difference& difference) {
  constexpr int64_t kMostElements = 8;
  constexpr size_t kMostArguments = 4;
  std::vector<Shape> outputs;
  module.entry()->root()->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
    if (leaf.is_array()) outputs.push_back(leaf);
  });
  std::vector<std::string> parts;
  for (size_t i = 0; i < arguments.size() && parts.size() < kMostArguments; ++i) {
    const Shape& shape = arguments[i].shape();
    const std::string name = module.entry()->parameter(i)->Ref();
    if (!shape.is_array() || shape.is_dynamic()) continue;
    if (shape.element_count() <= kMostElements) {
      parts.push_back(absl::StrCat(name, " is ", PrintLiteral(arguments[i])));
    } else if (difference.output && std::ssize(difference.element) == shape.rank() &&
               shape.dimensions() == outputs[*difference.output].dimensions()) {
      const int64_t position = PositionOf(difference.element, shape.dimensions());
      parts.push_back(absl::StrCat(name, IndexText(difference.element), " is ",
                                   PrintElement(arguments[i], position)));
    }
  }
  return parts.empty() ? "" : absl::StrCat(" In that input, ", absl::StrJoin(parts, "; "), ".");
}

Verdict ReportFault(const ProgramPair& pair, int index, const Finding& finding) {
  const Input& input = pair.inputs[index];
  const Finding::Difference& fault = *finding.fault;
  Verdict::Witness witness{.input = input.Describe(),
                           .is_given = input.given != nullptr,
                           .is_rounding = finding.is_only_rounding,
                           .output = fault.output,
                           .element = fault.element};
  const bool is_non_finite = finding.non_finite && finding.non_finite->how == fault.how;
  if (pair.options.executor == nullptr) witness.arguments = pair.inputs.Arguments(index);

  Verdict verdict{.outcome = Outcome::kDifferent,
                  .summary = fault.output
                                 ? absl::StrCat("different results in output ", *fault.output)
                                 : "different results: the second does not finish",
                  .detail = absl::StrCat("With ", witness.input, ", ", fault.how, "."),
                  .first_difference = FirstDifference(pair, index, fault)};
  verdict.detail += ShowArguments(pair.inputs.module(), witness.arguments, fault);
  const HloInstruction* first = pair.sides[1]->module().Find(*verdict.first_difference);
  if (first == nullptr) {
    verdict.first_difference.reset();
  } else if (pair.options.related_by_id || pair.options.match_of) {  // Or it is only the output.
    absl::StrAppend(&verdict.detail, " The first instruction that differs is ", first->Ref(), ".");
  }
  if (witness.is_rounding) {
    verdict.summary += ", by rounding";
    verdict.detail += " In wide arithmetic the two agree, so the cause is rounding or overflow.";
  } else if (is_non_finite) {
    verdict.summary += ", on non-finite values";
    verdict.detail += " Only non-finite or overflowing values show this.";
  }
  verdict.witness = std::move(witness);
  return verdict;
}

// Sums up findings of which none is a fault.
class Agreement {
 public:
  Agreement(const ProgramPair& pair, absl::Span<const Finding> findings)
      : pair_(pair), findings_(findings), coverage_(pair.sides[0]->rounding().size()) {
    for (size_t i = 0; i < findings.size(); ++i) {
      if (!findings[i].obstacle.ok()) continue;
      compared_.push_back(static_cast<int>(i));
      // Non-finite values are mostly NaN in the end, and say nothing of finite ones.
      if (pair.inputs[compared_.back()].style == InputStyle::kNonFinite) continue;
      std::ranges::transform(coverage_, findings[i].outputs, coverage_.begin(), std::ranges::max);
    }
    // An output that is open on most inputs was equal on the others by chance.
    for (size_t output = 0; output < coverage_.size(); ++output) {
      const size_t open = absl::c_count_if(compared_, [&](int input) {
        return findings[input].outputs[output] == Finding::Coverage::kOpen;
      });
      if (2 * open > compared_.size()) coverage_[output] = Finding::Coverage::kOpen;
    }
  }

  Verdict Report() && {
    if (findings_.empty()) return NotChecked("no inputs", "no input was asked for");
    if (compared_.empty()) return NotChecked(findings_.front().obstacle);
    if (absl::c_count(coverage_, Finding::Coverage::kCompared) == 0) {
      const Gap gap = GapOf(0);
      verdict_ = NotChecked(gap.reason, gap.why);
      verdict_.has_open_elements = coverage_[0] == Finding::Coverage::kOpen;
      return std::move(verdict_);
    }
    DescribeAgreement();
    DescribeRemarks();
    DescribeGaps();
    if (pair_.sides[0]->has_elided_constants()) {
      verdict_.summary += ", with stand-ins";
      verdict_.detail += " Elided constants had the same seeded stand-ins on both sides.";
    }
    return std::move(verdict_);
  }

 private:
  struct Gap {
    std::string reason;  // A few words.
    std::string why;     // A clause.
  };

  Gap GapOf(size_t output) const {
    const std::string name = absl::StrCat("output ", output);
    switch (coverage_[output]) {
      case Finding::Coverage::kOpen:
        return {"HLO leaves the result open",
                name +
                    " depends on what HLO leaves open: random bits, the order of ties or of "
                    "updates, or how often an initial value is applied"};
      case Finding::Coverage::kTooSensitive:
        return {"too sensitive to rounding",
                name + " differs widely, but rounding alone moves it as far"};
      default:
        return {"results are only NaN", name + " is only NaN on the inputs tried"};
    }
  }

  // Each kind once: "the given input, ordinary values and large values".
  std::string ListInputs(absl::Span<const int> indices) const {
    std::vector<std::string> kinds;
    for (const int index : indices) {
      const Input& input = pair_.inputs[index];
      std::string kind = input.given == nullptr      ? std::string(Info(input.style).description)
                         : input.given->file.empty() ? input.Describe()
                                                     : "the recorded arguments";
      if (!absl::c_linear_search(kinds, kind)) kinds.push_back(std::move(kind));
    }
    return absl::StrJoin(kinds, "; ");
  }

  void DescribeAgreement() {
    const std::string inputs = Count(compared_.size(), "input");
    std::optional<Finding::Error> worst;
    std::optional<Finding::PrecisionLoss> loss;
    bool rounds = false;
    for (const int index : compared_) {
      const Finding& finding = findings_[index];
      if (!loss) loss = finding.precision_loss;
      if (!finding.error || (finding.non_finite && finding.error->relative == 0)) continue;
      rounds = true;
      const bool is_worse = finding.error->relative > (worst ? worst->relative : 0);
      if (is_worse && pair_.inputs[index].is_ordinary()) worst = finding.error;
    }
    if (loss) {
      verdict_ = {
          Outcome::kLessPrecise, absl::StrCat("less precise in output ", loss->output),
          absl::StrFormat("They mean the same, but against the wide result, output %d has a "
                          "relative error of %.2g before and %.2g after.",
                          loss->output, loss->before, loss->after)};
    } else if (!rounds) {
      verdict_ = {Outcome::kSame, "same results on " + inputs, "Every element is equal."};
    } else {
      verdict_ = {Outcome::kSameWithinRounding, "same within rounding on " + inputs,
                  "They agree in wide arithmetic."};
      if (worst) {
        absl::StrAppendFormat(
            &verdict_.detail,
            " As written, the largest error on ordinary values is %.2g, in output "
            "%d, which is %.2g of its largest value.",
            worst->absolute, worst->output, worst->relative);
      }
    }
    absl::StrAppend(&verdict_.detail, " The inputs were: ", ListInputs(compared_), ".");
  }

  void DescribeRemarks() {
    if (absl::c_any_of(findings_, std::mem_fn(&Finding::has_open_elements))) {
      verdict_.has_open_elements = true;
      verdict_.detail += " Elements that depend on what HLO leaves open were not compared.";
    }
    for (size_t i = 0; i < findings_.size(); ++i) {
      const Finding& finding = findings_[i];
      const Input& input = pair_.inputs[static_cast<int>(i)];
      if (finding.non_finite && !verdict_.non_finite_difference) {
        verdict_.non_finite_difference =
            absl::StrCat("Only non-finite or overflowing values show a difference: with ",
                         input.Describe(), ", ", finding.non_finite->how, ".");
        absl::StrAppend(&verdict_.detail, " ", *verdict_.non_finite_difference);
        verdict_.summary += ", but for non-finite values";
      }
      if (input.given != nullptr && finding.error && !finding.has_open_elements &&
          !verdict_.last_bits_difference) {
        verdict_.last_bits_difference =
            absl::StrFormat("With %s, the last bits of output %d move, by up to %.2g.",
                            input.Describe(), finding.error->output, finding.error->absolute);
        absl::StrAppend(&verdict_.detail, " ", *verdict_.last_bits_difference);
      }
    }
  }

  void DescribeGaps() {
    std::vector<Gap> gaps;
    const auto uncovered = absl::c_find_if(
        coverage_, [](Finding::Coverage each) { return each != Finding::Coverage::kCompared; });
    if (uncovered != coverage_.end()) {
      const int64_t count = absl::c_count(coverage_, Finding::Coverage::kCompared);
      gaps.push_back({absl::StrCat(count, " of ", Count(coverage_.size(), "output")),
                      GapOf(uncovered - coverage_.begin()).why});
    }
    std::vector<int> left_out;
    std::vector<int> endless;
    const int wanted =
        pair_.options.input_count > 0 ? pair_.inputs.essential_count() : pair_.inputs.given_count();
    for (int i = 0; i < wanted; ++i) {
      if (i >= std::ssize(findings_)) {
        left_out.push_back(i);
      } else if (!findings_[i].obstacle.ok() && pair_.inputs[i].given != nullptr) {
        gaps.push_back(
            {"not on the given input", absl::StrCat("with ", pair_.inputs[i].Describe(), ", ",
                                                    findings_[i].obstacle.message())});
      } else if (!findings_[i].obstacle.ok()) {
        endless.push_back(i);
      }
    }
    if (!left_out.empty()) {
      gaps.push_back({absl::StrCat(compared_.size(), " of ", Count(wanted, "input")),
                      "these inputs did not fit the budget: " + ListInputs(left_out)});
    }
    // A program need not be meant for every input.
    if (!endless.empty()) {
      absl::StrAppend(&verdict_.detail, " These inputs showed nothing: ", ListInputs(endless), " (",
                      findings_[endless.front()].obstacle.message(), ").");
    }
    if (gaps.empty()) return;
    verdict_.outcome = Outcome::kPartlyChecked;
    verdict_.summary = "partly checked: " + gaps.front().reason;
    for (const Gap& gap : gaps) absl::StrAppend(&verdict_.detail, " But ", gap.why, ".");
  }

  const ProgramPair& pair_;
  absl::Span<const Finding> findings_;
  std::vector<int> compared_;
  std::vector<Finding::Coverage> coverage_;  // By output: the best of any input.
  Verdict verdict_;
};

}  // namespace

Verdict Report(const ProgramPair& pair, absl::Span<const Finding> findings) {
  if (findings.empty() || !findings.back().fault) return Agreement(pair, findings).Report();
  return ReportFault(pair, static_cast<int>(findings.size()) - 1, findings.back());
}

Verdict NotChecked(absl::string_view reason, absl::string_view why) {
  std::string detail = absl::StrCat(why, ".");
  detail[0] = absl::ascii_toupper(detail[0]);
  return {Outcome::kNotChecked, absl::StrCat("not checked: ", reason), std::move(detail)};
}

Verdict NotChecked(const absl::Status& refusal) {
  const absl::string_view reason = absl::IsResourceExhausted(refusal) ? "too large"
                                   : absl::IsOutOfRange(refusal)      ? "a loop does not end"
                                   : absl::IsCancelled(refusal)       ? "cancelled"
                                   : absl::IsUnimplemented(refusal)   ? "unsupported"
                                                                      : "no suitable inputs";
  return NotChecked(reason, refusal.message());
}

}  // namespace hloscope::eval
