#pragma once

// How commands give the verdict of --check.

#include <iosfwd>

#include "app/cli/command.h"
#include "core/eval/verdict.h"

namespace hloscope {

Json ToJson(const Verdict::Witness& witness);
Json ToJson(const Verdict& verdict);
void PrintVerdict(const Verdict& verdict, std::ostream& out);

}  // namespace hloscope
