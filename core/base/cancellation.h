#pragma once

#include <atomic>
#include <memory>

#include <absl/status/status.h>

namespace hloscope {

// Lets one thread stop work that runs on another. Copies share their state.
class Cancellation {
 public:
  void Cancel() const { cancelled_->store(true, std::memory_order_relaxed); }
  bool cancelled() const { return cancelled_->load(std::memory_order_relaxed); }

  // Long work polls this, and returns the error.
  absl::Status Check() const {
    return cancelled() ? absl::CancelledError("cancelled") : absl::OkStatus();
  }

 private:
  std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace hloscope
