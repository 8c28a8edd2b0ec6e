#pragma once

// Private to this folder.

#include <string>

#include "core/analysis/loops/loop_slots.h"
#include "core/ir/flow/value_tracer.h"

namespace hloscope {

// What the program's author would call a slot: "params['wq']" after the entry parameter that it
// starts from, or else "attn, model.py:13" after the place that writes or first reads it.
std::string NameOfSlot(const HloInstruction& loop, const LoopSlot& slot, ValueTracer& tracer);

}  // namespace hloscope
