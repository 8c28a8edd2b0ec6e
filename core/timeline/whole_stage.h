#pragma once

#include "core/ir/devices/whole_arrays.h"
#include "core/timeline/stage_sequence.h"

namespace hloscope {

// What is needed to give `module`, which is of one of the stages, whole arrays. If it is
// partitioned, this finds the stages on either side of the partitioner, and reads a few others on
// the way.
WholeArrays WholeArraysOf(const HloModule& module, const StageSequence& stages);

}  // namespace hloscope
