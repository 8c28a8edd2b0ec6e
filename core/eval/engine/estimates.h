#pragma once

// What a run will cost, from shapes alone. Work is counted in element operations of about a
// nanosecond. Doubles hold the figures, as those of a refused module may be astronomical.

#include "core/eval/engine/plan.h"

namespace hloscope::eval {

// Of a step whose callees are planned, without them if they are interpreted.
double OwnWork(const Step& step);

// Sets the plan's work and peak, given its steps and their last uses.
void EstimateTotals(Plan& plan);

}  // namespace hloscope::eval
