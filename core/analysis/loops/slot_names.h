#pragma once

#include <string>

#include "core/analysis/loops/loop_slots.h"
#include "core/ir/flow/value_tracer.h"

namespace hloscope {

// What the program's author would call a slot: "params['wq']" after the entry parameter that it
// starts from, or else "attn, model.py:13" after the place that writes or first reads it.
std::string NameOfSlot(const HloInstruction& loop, const LoopSlot& slot, ValueTracer& tracer);

// The part of a parameter's name that tells it from others: "wi_0.kernel" or "cached_key", of a
// long "params['layers']...". A name without such keys stays as it is.
std::string ShortName(absl::string_view name);

}  // namespace hloscope
