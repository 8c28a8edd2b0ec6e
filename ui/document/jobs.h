#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <QObject>

#include "core/base/cancellation.h"

namespace hloscope {

// Runs one job at a time off the GUI thread. Starting another, or destroying this, cancels the one
// before and drops its result.
class JobSlot final : public QObject {
  Q_OBJECT

 public:
  // A job that nobody is waiting for gives way to those that draw what the user asked to see.
  enum class Urgency : uint8_t { kAwaited, kBackground };

  explicit JobSlot(Urgency urgency = Urgency::kAwaited) : urgency_(urgency) {}
  ~JobSlot() override;

  // Calls work(cancellation) on another thread, then done(result) on this one. `work` may outlive
  // the slot, so it must own or share all that it reads; `done` may use whatever the slot's owner
  // has.
  template <typename Work, typename Done>
  void Start(Work work, Done done) {
    Launch([work = std::move(work), done = std::move(done)](const Cancellation& cancellation) {
      auto result = std::make_shared<decltype(work(cancellation))>(work(cancellation));
      return std::function<void()>([done, result] { done(std::move(*result)); });
    });
  }

  void set_urgency(Urgency urgency) { urgency_ = urgency; }  // Of the jobs to come.
  void Cancel();
  bool running() const { return current_.has_value(); }

 signals:
  void runningChanged();

 private:
  // The job returns what is to be done with its result.
  void Launch(std::function<std::function<void()>(const Cancellation&)> job);

  Urgency urgency_;
  std::optional<Cancellation> current_;
};

}  // namespace hloscope
