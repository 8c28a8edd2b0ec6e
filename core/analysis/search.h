#pragma once

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/cancellation.h"
#include "core/ir/module.h"

namespace hloscope {

// Finds the instructions that match every blank-separated term of `query`, ignoring case:
//
//   dot.3, %dot.3   the name has this text     /^dot\.\d+$/   the name matches this expression
//   op:dot          the opcode is this (or, if none is spelt so, begins so), or the call's target
//   shape:f32[8,    the shape has this text    scope:decoder  the op_name has it
//   src:model.py:4  a frame of its stack does  attr:index=3   one of its attributes does
//
// An instruction of exactly the given name comes first; the rest are in text order, but with the
// entry's first. Fails if an expression is malformed.
absl::StatusOr<Instructions> Search(const HloModule& module, absl::string_view query,
                                    const Cancellation& cancellation = {});

}  // namespace hloscope
