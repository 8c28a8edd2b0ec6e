#include "core/analysis/shared.h"

#include <mutex>
#include <optional>
#include <vector>

namespace hloscope {
namespace {

template <typename Analysis>
struct OfModule {
  std::shared_ptr<const HloModule> module;
  std::once_flag is_made;
  std::optional<Analysis> analysis;
};

template <typename Analysis>
std::shared_ptr<OfModule<Analysis>> FindOrAdd(const std::shared_ptr<const HloModule>& module) {
  static std::mutex mutex;
  static std::vector<std::weak_ptr<OfModule<Analysis>>> held;
  const std::scoped_lock lock(mutex);
  std::erase_if(held, [](const auto& each) { return each.expired(); });
  for (const auto& each : held) {
    if (auto entry = each.lock(); entry && entry->module == module) return entry;
  }
  auto entry = std::make_shared<OfModule<Analysis>>();
  entry->module = module;
  held.push_back(entry);
  return entry;
}

}  // namespace

std::shared_ptr<const CostAnalysis> SharedCosts(const std::shared_ptr<const HloModule>& module) {
  const auto entry = FindOrAdd<CostAnalysis>(module);
  std::call_once(entry->is_made, [&] { entry->analysis.emplace(*module); });
  return {entry, &*entry->analysis};
}

std::shared_ptr<const ModuleMap> SharedMap(const std::shared_ptr<const HloModule>& module) {
  const auto entry = FindOrAdd<ModuleMap>(module);
  std::call_once(entry->is_made, [&] {
    std::shared_ptr<const CostAnalysis> costs;
    entry->analysis.emplace(
        *module, [&]() -> const CostAnalysis& { return *(costs = SharedCosts(module)); });
  });
  return {entry, &*entry->analysis};
}

}  // namespace hloscope
