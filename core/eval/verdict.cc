#include "core/eval/verdict.h"

#include <memory>

#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/eval/compare/comparer.h"

namespace hloscope {

absl::string_view Spelling(Verdict::Outcome outcome) {
  constexpr absl::string_view kSpellings[] = {
      "same", "same_within_rounding", "different", "not_checked", "less_precise", "partly_checked"};
  return kSpellings[static_cast<size_t>(outcome)];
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

Verdict CheckSameResults(const HloModule& before, const HloModule& after,
                         const CheckOptions& options) {
  const auto borrowed = [](const HloModule& module) {
    return std::shared_ptr<const HloModule>(&module, [](const HloModule*) {});
  };
  return eval::Comparer().Compare(borrowed(before), borrowed(after), options);
}

}  // namespace hloscope
