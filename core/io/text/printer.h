#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/ir/module.h"

namespace hloscope {

struct PrintOptions {
  // For looking at, not for reading back.
  static PrintOptions Brief() { return {.metadata = false, .max_literal_elements = 16}; }

  bool metadata = true;               // Also `origin`, `statistics` and the stack-frame tables.
  int64_t max_literal_elements = -1;  // A larger constant prints as {...}. -1 is no limit.
};

// XLA's dump style, with the module's own names and order.
std::string PrintModule(const HloModule& module, const PrintOptions& options = {});

// The parts of that, each one line without its indent or newline.
std::string PrintModuleHeader(const HloModule& module);
std::string PrintComputationHeader(const HloComputation& computation);  // Up to its "{".
std::string PrintInstruction(const HloInstruction& instruction, const PrintOptions& options = {});

// What follows an instruction's operands, in printed order: its attributes, callees, control
// predecessors and annotations, each value as text spells it.
std::vector<KeyValue> PrintAttributes(const HloInstruction& instruction,
                                      const PrintOptions& options = {});

// The same for what follows the name of a module.
std::vector<KeyValue> PrintHeaderAttributes(const ModuleHeader& header);

// "{ { 1, 2 }, { 3, 4 } }", and one element of an array by its row-major position.
std::string PrintLiteral(const Literal& literal);
std::string PrintElement(const Literal& array, int64_t position);

}  // namespace hloscope
