#include "core/passes/loops/loop_config.h"

#include <string>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/functional/function_ref.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/passes/sentence.h"

namespace hloscope {
namespace {

void ChangeConfig(Edit& edit, const HloInstruction* loop, absl::FunctionRef<void(Json&)> change) {
  if (loop->annotations().backend_config.empty()) return;
  const Json before = ParseJsonObject(loop->annotations().backend_config);
  if (!before.is_object()) return;
  Json after = before;
  change(after);
  if (after == before) return;
  for (const auto& [key, value] : before.items()) {
    if (!after.contains(key)) {
      edit.Remark(Sentence("The $0 of $1 is dropped: it no longer holds.", key, loop));
    }
  }
  Annotations annotations = loop->annotations();
  annotations.backend_config = after.dump();
  edit.SetAnnotations(loop, std::move(annotations));
}

// These name slots, and how their values begin.
void DropDynamicVariables(Json& config) {
  for (const char* key : {"dynamic_variables", "dynamic_variable_tuple_indices"}) {
    if (config.contains(key) && !config[key].empty()) config.erase(key);
  }
}

// As protobuf writes an int64: quoted, and left out if it is 0. -1 if it is anything else.
int64_t SlotOf(const Json& variable) {
  if (!variable.contains("tuple_index")) return variable.is_object() ? 0 : -1;
  const Json& index = variable["tuple_index"];
  int64_t slot = 0;
  return absl::SimpleAtoi(index.is_string() ? index.get<std::string>() : index.dump(), &slot) ? slot
                                                                                              : -1;
}

}  // namespace

void RenumberSlotsInConfig(Edit& edit, const HloInstruction* loop,
                           absl::Span<const int64_t> new_slots) {
  if (!absl::c_linear_search(new_slots, -1) && absl::c_is_sorted(new_slots)) return;
  ChangeConfig(edit, loop, [&](Json& config) {
    DropDynamicVariables(config);
    constexpr const char* kVariable = "known_induction_variable";
    if (!config.contains(kVariable)) return;
    const int64_t slot = SlotOf(config[kVariable]);
    if (slot >= 0 && slot < new_slots.size() && new_slots[slot] >= 0) {
      config[kVariable]["tuple_index"] = absl::StrCat(new_slots[slot]);
    } else {
      config.erase(kVariable);
      config.erase("known_init_step");
    }
  });
}

void CountOneTripLessInConfig(Edit& edit, const HloInstruction* loop, int64_t trips_left) {
  ChangeConfig(edit, loop, [&](Json& config) {
    DropDynamicVariables(config);
    config.erase("known_init_step");
    if (config.contains("known_trip_count")) {
      config["known_trip_count"] = Json::object({{"n", absl::StrCat(trips_left)}});
    }
  });
}

}  // namespace hloscope
