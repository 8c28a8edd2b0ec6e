#pragma once

#include "core/eval/compare/trial.h"

namespace hloscope::eval {

// Runs both again, and gives the first instruction of the second module whose first value is not
// that of its match in the first. What differs only on a later trip of a loop is put down to the
// loop. If no match differs, it is the instruction that gives the output.
InstructionId FirstDifference(const ProgramPair& pair, int input,
                              const Finding::Difference& difference);

}  // namespace hloscope::eval
