#pragma once

// From what each input showed to one verdict, in words.

#include <absl/status/status.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/eval/compare/trial.h"

namespace hloscope::eval {

// `findings` are those of the first inputs of the pair. The rest did not fit the budget.
Verdict Report(const ProgramPair& pair, absl::Span<const Finding> findings);

// `why` is a clause.
Verdict NotChecked(absl::string_view reason, absl::string_view why);
Verdict NotChecked(const absl::Status& refusal);

}  // namespace hloscope::eval
