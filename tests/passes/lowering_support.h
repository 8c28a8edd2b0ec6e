#pragma once

// What the tests of the expanders, the padder and the passes on loops and layouts ask of a result.

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tests/passes/expect.h"

namespace hloscope {

inline int64_t CountOf(const PipelineResult& result, Opcode opcode) {
  int64_t count = 0;
  for (const HloComputation* computation : result.module->computations()) {
    for (const HloInstruction* each : computation->instructions())
      count += each->opcode() == opcode;
  }
  return count;
}

inline std::vector<std::string> RulesOf(const PipelineResult& result) {
  std::vector<std::string> rules;
  for (const Rewrite& rewrite : result.log.rewrites) rules.push_back(rewrite.rule);
  return rules;
}

// From `least` to `most`, the same on every platform.
inline int64_t Between(std::mt19937& random, int64_t least, int64_t most) {
  return least + static_cast<int64_t>(random() % (most - least + 1));
}

inline Dims RandomOrder(std::mt19937& random, int64_t count) {
  Dims order = IotaDims(count);
  for (int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[Between(random, 0, i)]);
  return order;
}

inline Literal RandomIntegers(std::mt19937& random, const Shape& shape, int64_t least,
                              int64_t most) {
  Literal values = Literal::Zeros(shape);
  for (int64_t i = 0; i < shape.element_count(); ++i)
    values.SetInteger(i, Between(random, least, most));
  return values;
}

}  // namespace hloscope
