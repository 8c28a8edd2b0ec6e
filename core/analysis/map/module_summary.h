#pragma once

// What a module is made of, in a few lines.

#include <cstdint>
#include <string>
#include <vector>

#include "core/ir/module.h"

namespace hloscope {

struct ModuleSummary {
  struct Row {
    std::string name;
    Op first = nullptr;
    int64_t count = 0;
    double bytes = 0;  // Of their results.
  };
  using Rows = std::vector<Row>;  // The most bytes first.

  // By the beginnings of their names, as finely as fits a dozen rows; without names, by shape.
  Rows parameters;
  double parameter_elements = 0;
  Rows types;  // Of the arrays that instructions give.
  Rows collectives;
  Rows library_calls;
  Instructions loops;  // The entry's first.
};

ModuleSummary SummarizeModule(const HloModule& module);

}  // namespace hloscope
