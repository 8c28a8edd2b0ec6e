#pragma once

// How commands give the verdict of --check.

#include <iosfwd>

#include "app/cli/command.h"
#include "core/eval/verdict.h"

namespace hloscope {

Json ToJson(const Verdict::Witness& witness);
Json ToJson(absl::Span<const Verdict::Places::Unchecked> places);
Json ToJson(const Verdict& verdict);
void PrintVerdict(const Verdict& verdict, std::ostream& out);

// A line for each of the first few.
void PrintUnchecked(absl::Span<const Verdict::Places::Unchecked> places, std::ostream& out);

}  // namespace hloscope
