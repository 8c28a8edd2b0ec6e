#include "core/analysis/map/shared_map.h"

#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/analysis/cost.h"

namespace hloscope {
namespace {

struct MapOfModule {
  std::shared_ptr<const HloModule> module;
  std::once_flag is_made;
  std::optional<ModuleMap> map;
};

std::shared_ptr<MapOfModule> FindOrAddMap(std::shared_ptr<const HloModule> module) {
  static std::mutex mutex;
  static std::vector<std::weak_ptr<MapOfModule>> held;
  const std::scoped_lock lock(mutex);
  std::erase_if(held, [](const auto& each) { return each.expired(); });
  for (const auto& each : held) {
    if (auto entry = each.lock(); entry && entry->module == module) return entry;
  }
  auto entry = std::make_shared<MapOfModule>();
  entry->module = std::move(module);
  held.push_back(entry);
  return entry;
}

}  // namespace

std::shared_ptr<const ModuleMap> SharedMap(std::shared_ptr<const HloModule> module,
                                           const CostAnalysis* costs) {
  const std::shared_ptr<MapOfModule> entry = FindOrAddMap(std::move(module));
  std::call_once(entry->is_made, [&] {
    std::optional<CostAnalysis> own;
    entry->map.emplace(*entry->module, costs != nullptr ? *costs : own.emplace(*entry->module));
  });
  return {entry, &*entry->map};
}

}  // namespace hloscope
