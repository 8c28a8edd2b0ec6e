#include "core/passes/registry.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/status_macros.h"

namespace hloscope {

#define HLOSCOPE_PASS(function, ...) absl::Status function(Rewriter& rewriter);
#include "core/passes/passes.def"
#undef HLOSCOPE_PASS

const PassRegistry& PassRegistry::Builtin() {
  static const PassRegistry kBuiltin = [] {
    const Pass rows[] = {
#define HLOSCOPE_PASS(function, name, group, summary) {name, group, summary, function},
#include "core/passes/passes.def"
#undef HLOSCOPE_PASS
    };
    PassRegistry registry;
    for (const Pass& pass : rows) {
      [[maybe_unused]] const absl::Status added = registry.Add(pass);
      assert(added.ok());
    }
    return registry;
  }();
  return kBuiltin;
}

absl::Status PassRegistry::Add(Pass pass) {
  if (Find(pass.name) != nullptr) return Invalid("there is already a pass named %s", pass.name);
  const auto group = std::ranges::find(passes_, pass.group, &Pass::group);
  const auto place = std::find_if(group, passes_.end(), [&](const Pass& each) {
    return each.group != pass.group || each.name > pass.name;
  });
  passes_.insert(place, std::move(pass));
  return absl::OkStatus();
}

const Pass* PassRegistry::Find(absl::string_view name) const {
  const auto found = absl::c_find_if(passes_, [&](const Pass& each) { return each.name == name; });
  return found == passes_.end() ? nullptr : &*found;
}

}  // namespace hloscope
