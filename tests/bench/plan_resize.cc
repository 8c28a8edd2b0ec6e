// Plans twice the size for dimensions of a module's entry parameters, and prints the slowest plan
// as JSON. Of parameters that have one shape it takes the first. plan_resize.py runs this.

#include <algorithm>
#include <ctime>
#include <iostream>
#include <limits>

#include <absl/container/flat_hash_set.h>
#include <nlohmann/json.hpp>

#include "core/io/module_file.h"
#include "core/ir/while_shape/resize.h"

int main(int argc, char** argv) {
  using namespace hloscope;
  constexpr int kRuns = 3;
  const ModuleFile file = argc == 2 ? ReadModuleFile(argv[1]) : ModuleFile();
  if (file.module == nullptr) {
    std::cerr << "usage: plan_resize FILE\n";
    return 2;
  }
  nlohmann::json slowest = {{"seconds", 0.0}};
  absl::flat_hash_set<Shape> seen;
  for (const Op parameter : file.module->entry()->parameters()) {
    if (!seen.insert(parameter->shape()).second) continue;
    for (int64_t d = 0; d < parameter->shape().rank(); ++d) {
      const ResizeRequest request{{parameter->id(), {}, d}, 2 * parameter->shape().dimension(d)};
      double seconds = std::numeric_limits<double>::infinity();
      size_t steps = 0;
      for (int run = 0; run < kRuns && seconds > slowest["seconds"]; ++run) {
        const std::clock_t start = std::clock();
        const absl::StatusOr<WhileShapePlan> plan = PlanResize(*file.module, request);
        seconds = std::min(seconds, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
        steps = plan.ok() ? plan->steps.size() : 0;
      }
      if (seconds <= slowest["seconds"]) continue;
      slowest = {{"seconds", seconds},
                 {"instruction", parameter->name()},
                 {"dimension", d},
                 {"steps", steps}};
    }
  }
  std::cout << slowest << '\n';
}
