#include "core/timeline/xla/confirmation.h"

#include <cmath>
#include <complex>
#include <limits>
#include <memory>
#include <tuple>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/check/check.h"
#include "core/io/text/printer.h"
#include "core/ir/devices/groups.h"
#include "core/ir/verifier/verifier.h"
#include "core/timeline/save_timeline.h"
#include "core/xla/compile.h"
#include "core/xla/one_pass.h"
#include "core/xla/run.h"

namespace hloscope {
namespace {

using Outcome = XlaConfirmation::Outcome;

// The pass of XLA's that made a stage. None if XLA cannot be told to leave that out.
std::optional<std::string> XlaPassOf(const Stage& stage) {
  if (stage.passes().size() == 1 && IsXlaPass(stage.passes().front())) {
    return stage.passes().front().substr(kXlaPrefix.size());
  }
  const auto* dump = stage.origin_if<Stage::FromDump>();
  if (dump == nullptr || dump->step.pass == kXlaImport || IsMadeByHloscope(dump->step)) {
    return std::nullopt;
  }
  if (dump->step.kind == DumpStage::Kind::kAfterPass) return dump->step.pass;
  if (dump->step.kind == DumpStage::Kind::kInsidePass) return dump->step.pipeline;
  return std::nullopt;
}

struct ResultElement {
  std::string In(const Literal& result) const {
    return PrintElement(result.Arrays()[output], position);
  }

  size_t output = 0;
  int64_t position = 0;
  double distance = 0;  // Infinite where only one is NaN.
};

// None if the results have no elements.
std::optional<ResultElement> FurthestApart(const Literal& ours, const Literal& theirs) {
  const std::vector<Literal> a = ours.Arrays();
  const std::vector<Literal> b = theirs.Arrays();
  std::optional<ResultElement> furthest;
  for (size_t output = 0; output < a.size(); ++output) {
    for (int64_t position = 0; position < a[output].element_count(); ++position) {
      const std::complex<double> x = a[output].GetComplex(position);
      const std::complex<double> y = b[output].GetComplex(position);
      double distance = x == y ? 0 : std::abs(x - y);
      if (std::isnan(distance)) {
        const bool are_both_nan = std::isnan(std::abs(x)) && std::isnan(std::abs(y));
        distance = are_both_nan ? 0 : std::numeric_limits<double>::infinity();
      }
      if (!furthest || distance > furthest->distance) furthest = {output, position, distance};
    }
  }
  return furthest;
}

// One module on one set of arguments.
struct Trial {
  // By the rules for a result that a snapshot recorded.
  bool IsRight(const Literal& result) const {
    return !Checker(OnTheArguments(result)).DifferenceFromRecordedResults(module);
  }

  // Of the last of them. None if that cannot be evaluated.
  std::optional<bool> IsHloRight(std::vector<ModuleFile> stages) const {
    Checker checker(OnTheArguments());
    const std::shared_ptr<const HloModule> first = checker.AsCompared(module);
    std::shared_ptr<const HloModule> last;
    for (ModuleFile& stage : stages) {
      if (stage.module == nullptr || HasErrors(Verify(*stage.module))) return std::nullopt;
      last = checker.AsCompared(std::move(stage.module));
    }
    if (SignatureDifference(*first, *last)) return std::nullopt;
    std::optional<bool> is_right;
    for (EvalOptions on = check.eval; on.device < DeviceCount(*last); ++on.device) {
      const absl::StatusOr<Literal> result = Evaluate(*last, arguments, on);
      if (!result.ok()) return std::nullopt;
      if (is_right = IsRight(*result); !*is_right) break;
    }
    return is_right;
  }

  // Of results that disagree among themselves, a wrong one.
  std::pair<Literal, bool> Judge(const XlaRun& run) const {
    for (const Literal& result : run.results) {
      if (!IsRight(result)) return {result, false};
    }
    return {run.results.front(), true};
  }

  CheckOptions OnTheArguments(std::optional<Literal> result = {}) const {
    CheckOptions options = check;
    options.work_budget = std::numeric_limits<double>::infinity();
    options.input_count = 0;
    options.inputs = {.source = Inputs::Source::kSnapshot,
                      .given = {{.arguments = arguments, .result = std::move(result)}}};
    return options;
  }

  std::shared_ptr<const HloModule> module;
  std::vector<Literal> arguments;
  const CheckOptions& check;
};

// For XLA's code that is wrong, and not mended by leaving out `pass`.
std::pair<Outcome, std::string> Blame(std::optional<bool> is_hlo_right,
                                      const std::optional<std::string>& pass) {
  if (is_hlo_right == true) {
    return {Outcome::kCodeGeneration,
            "The fault is in code generation: XLA's optimized HLO gives the right result, and its "
            "compiled code does not."};
  }
  return {
      Outcome::kDiffers,
      absl::StrCat("XLA's result differs from hloscope's", pass ? ", also without " : "",
                   pass.value_or(""),
                   is_hlo_right ? ". So does that of its optimized HLO: compile the module with "
                                  "this XLA, and bisect that."
                                : ". Its optimized HLO cannot be evaluated, so the fault may be "
                                  "in a pass or in code generation.")};
}

}  // namespace

std::string XlaConfirmation::Describe() const {
  std::string text =
      absl::StrFormat("%s\nWith jaxlib %s, %s is:", summary, jaxlib_version, element);
  for (const Result& result : results) {
    absl::StrAppendFormat(&text, "\n  %-14s %s%s", result.value, result.of,
                          result.is_right ? "" : " (differs)");
  }
  return text;
}

absl::string_view Spelling(Outcome outcome) {
  constexpr absl::string_view kNames[] = {"agrees", "confirmed", "code_generation", "differs"};
  return kNames[static_cast<size_t>(outcome)];
}

absl::StatusOr<XlaConfirmation> ConfirmWithXla(const Timeline& stages,
                                               const std::optional<Bisection::Culprit>& culprit,
                                               const InputRequest& request,
                                               const CheckOptions& check, XlaOptions options) {
  options.cancellation = check.eval.cancellation;
  HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr first, stages.Load(0));
  if (HasErrors(first->problems)) return Invalid("the first stage does not verify");
  Trial trial{first->module, {}, check};
  std::optional<std::string> pass;
  if (culprit) {
    HLOSCOPE_ASSIGN_OR_RETURN(const StagePtr guilty, stages.Load(culprit->stage));
    pass = XlaPassOf(*guilty);
    if (culprit->witness) trial.arguments = culprit->witness->arguments;
  }
  // Replicas may have a row each.
  std::shared_ptr<const HloModule> whole =
      Checker(trial.OnTheArguments()).AsCompared(first->module);
  if (!FitParameters(trial.arguments, *whole)) {
    HLOSCOPE_ASSIGN_OR_RETURN(const Inputs inputs, stages.ChooseInputs(request, *trial.module, 1));
    HLOSCOPE_ASSIGN_OR_RETURN(trial.arguments, inputs.Arguments(*trial.module, check.eval));
    whole = Checker(trial.OnTheArguments()).AsCompared(first->module);
  }
  const ModuleHeader& header = first->module->header();
  if (IsPartitioned(*first->module) || (header.replica_count == 1 && whole != first->module)) {
    return Invalid(
        "the first stage is written for one partition, and XLA would partition it again");
  }
  const Shape& shape = whole->entry()->root()->shape();
  HLOSCOPE_ASSIGN_OR_RETURN(const Literal ours, Evaluate(*whole, trial.arguments, check.eval));
  HLOSCOPE_ASSIGN_OR_RETURN(XlaRun with,
                            RunWithXla(*trial.module, trial.arguments, shape, options));
  const auto [theirs, is_right] = trial.Judge(with);
  const std::optional<ResultElement> element = FurthestApart(ours, theirs);
  if (!element) return Invalid("the module has no result to compare");

  XlaConfirmation answer{
      .jaxlib_version = with.jaxlib_version,
      .element = absl::StrCat("element ", element->position, " of output ", element->output),
      .results = {{"hloscope", element->In(ours)}, {"XLA", element->In(theirs), is_right}}};
  std::string failure;
  if (pass) {
    options.disabled_passes.push_back(*pass);
    const absl::StatusOr<XlaRun> without =
        RunWithXla(*trial.module, trial.arguments, shape, options);
    if (without.ok()) {
      const auto [result, is_mended] = trial.Judge(*without);
      answer.results.push_back({"XLA without " + *pass, element->In(result), is_mended});
    } else {
      failure =
          absl::StrCat(" Without ", *std::exchange(pass, {}), ", ", without.status().message());
    }
  }
  if (is_right) {
    answer.summary = culprit ? "Not confirmed: this XLA's compiled code gives hloscope's result."
                             : "XLA's compiled code gives hloscope's result.";
  } else if (pass && answer.results.back().is_right) {
    answer.outcome = Outcome::kConfirmed;
    answer.summary = absl::StrCat("Confirmed: XLA's compiled code is wrong with ", *pass,
                                  ", and right without it.");
  } else {
    std::tie(answer.outcome, answer.summary) =
        Blame(trial.IsHloRight(std::move(with.stages)), pass);
  }
  HLOSCOPE_RETURN_IF_ERROR(options.cancellation.Check());
  answer.summary += failure;
  return answer;
}

}  // namespace hloscope
