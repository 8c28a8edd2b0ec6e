#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/strings/string_view.h>

#include "core/eval/evaluator.h"
#include "tests/support/hlo.h"

namespace hloscope {

// A verified module whose entry is `body`. It may call `callees`, and also add_f32, add_s32 and
// max_f32.
std::unique_ptr<HloModule> ModuleOf(absl::string_view body, absl::string_view callees = "");

// The real elements of each array, in row-major order: "1 2 3 | true".
std::string Flat(const Literal& value);

// Flat of the result of such a module on seeded arguments, or the error's message.
std::string ResultOf(absl::string_view body, absl::string_view callees = "",
                     const EvalOptions& options = {});

// Small whole numbers, so that their sums are exact in any order.
Literal SmallNumbers(const Shape& shape, int seed);

// Calls `check` with each vector unit of this processor in use, from the baseline up.
void ForEachVectorUnit(absl::FunctionRef<void()> check);

// The result on seeded arguments, which must have the same bits on one, two and five threads.
Literal ResultOnAnyThreads(const HloModule& module);

}  // namespace hloscope
