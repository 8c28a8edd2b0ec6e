#pragma once

// hloscope does not link XLA. It runs worker.py in a Python of the user's that has jaxlib.

#include <functional>
#include <string>

#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/base/json.h"

namespace hloscope {

// HLOSCOPE_PYTHON; else the setting, unless that is empty; else "python3".
std::string XlaPython();
void SetXlaPython(std::string setting);

// Puts a request to a worker, and adds the "version" of jaxlib to its answer. Any thread may call
// this. A worker is kept for the next request; one that is cancelled, or has not answered within
// HLOSCOPE_XLA_TIMEOUT seconds, is killed. `while_waiting` is called every few milliseconds.
//
// Errors have XLA's own words. They are kFailedPrecondition if there is no usable jaxlib,
// kInvalidArgument if XLA refuses, kAborted if it dies, and kDeadlineExceeded if it hangs.
absl::StatusOr<Json> AskXla(const Json& request, const Cancellation& cancellation,
                            const std::function<void()>& while_waiting = nullptr);

}  // namespace hloscope
