#include "ui/document/notifier.h"

#include <algorithm>
#include <cassert>
#include <random>

namespace hloscope {

void Notifier::Notify(Changes changes) {
  assert(phase_ != Phase::kCallingListeners);
  pending_ |= changes;
  if (phase_ != Phase::kIdle) return;
  while (pending_) {
    phase_ = Phase::kUpdatingParts;
    Changes all;
    while (pending_) {
      all |= pending_;
      update_parts_(std::exchange(pending_, {}));
    }
    phase_ = Phase::kCallingListeners;
    for (const Listener& listener : std::vector(listeners_)) {
      if (listener.owner != nullptr && listener.wanted & all) listener.handler(all);
    }
  }
  phase_ = Phase::kIdle;
}

void Notifier::Listen(const QObject* owner, Changes wanted, Handler handler) {
  std::erase_if(listeners_, [](const Listener& each) { return each.owner == nullptr; });
  listeners_.push_back({owner, wanted, std::move(handler)});
}

void Notifier::ShuffleListeners(uint32_t seed) {
  std::ranges::shuffle(listeners_, std::mt19937(seed));
}

}  // namespace hloscope
