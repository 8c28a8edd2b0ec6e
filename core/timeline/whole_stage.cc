#include "core/timeline/whole_stage.h"

#include <utility>

namespace hloscope {
namespace {

// The first from `index` on, and before `end`, that verifies; or null.
StagePtr NextValid(const StageSequence& stages, int& index, int end) {
  for (; index < end; ++index) {
    const absl::StatusOr<StagePtr> stage = stages.Load(index);
    if (stage.ok() && !HasErrors((*stage)->problems)) return *stage;
  }
  return nullptr;
}

}  // namespace

WholeArrays WholeArraysOf(const HloModule& module, const StageSequence& stages) {
  StagePtr last_whole;
  StagePtr first_partitioned;
  for (int begin = 0, end = IsPartitioned(module) ? stages.size() : 0; begin < end;) {
    const int middle = (begin + end) / 2;
    int index = middle;
    StagePtr stage = NextValid(stages, index, end);
    if (stage != nullptr && !IsPartitioned(*stage->module)) {
      last_whole = std::move(stage);
      begin = index + 1;
    } else {
      if (stage != nullptr) first_partitioned = std::move(stage);
      end = middle;
    }
  }
  WholeArrays arrays;
  for (const StagePtr& stage : {last_whole, first_partitioned}) {
    if (stage != nullptr && stage->module->name() == module.name()) arrays.Learn(*stage->module);
  }
  arrays.Learn(module);
  return arrays;
}

}  // namespace hloscope
