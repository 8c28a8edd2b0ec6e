#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <QFlags>
#include <QObject>
#include <QPointer>

namespace hloscope {

// What has changed in a workspace.
enum class Change : uint32_t {
  kOpened = 1 << 0,    // Another timeline is in place.
  kTimeline = 1 << 1,  // That, or a stage was appended or taken off.
  kCurrent = 1 << 2,   // Another stage is current.
  kView = 1 << 3,      // Another stage or diff is shown.
  kProposal = 1 << 4,  // Or whether its steps are shown.
  kSaved = 1 << 5,
  kPicture = 1 << 6,  // The view, or the computation that the user is in.
  kPlace = 1 << 7,    // That, or the path or the selection.
  kReveal = 1 << 8,   // The selection is to be brought into sight.
  kFacts = 1 << 9,
  kPassCounts = 1 << 10,
  kReview = 1 << 11,
  kLoop = 1 << 12,  // The list of loops, or the chosen one.
  kSlot = 1 << 13,  // That, or the chosen slot.
  kStep = 1 << 14,  // Of a plan; or whether it is playing.
  kRun = 1 << 15,
  kValue = 1 << 16,        // Of the selection, in the run.
  kRunFinished = 1 << 17,  // One that the user asked for.
  kSearch = 1 << 18,
  kSummaries = 1 << 19,
  kHistory = 1 << 20,
  kDimension = 1 << 25,     // The one that is pointed at or chosen, or those that are tied to it.
  kMeasurements = 1 << 26,  // Of the stage that is shown, with their advice.
  kAdvice = 1 << 27,
  kProfile = 1 << 28,    // One was opened.
  kTotals = 1 << 29,     // Of the charted metric.
  kMap = 1 << 30,        // Whether it is shown, or what is open or selected on it.
  kVerdicts = 1U << 31,  // Those that a bisection has reached.
};
Q_DECLARE_FLAGS(Changes, Change)
Q_DECLARE_OPERATORS_FOR_FLAGS(Changes)

// Carries changes from the parts of a workspace to its panels, in two phases. First the other parts
// are brought up to date, which may change more. Only then does each listener hear, once, of all
// that changed. So no listener sees a workspace that is half updated, and their order is
// immaterial.
class Notifier {
 public:
  using Handler = std::function<void(Changes)>;

  explicit Notifier(Handler update_parts) : update_parts_(std::move(update_parts)) {}

  // For a part to call once its own state is whole.
  void Notify(Changes changes);

  // While `owner` lives, calls `handler` after any of `wanted`, with all that changed. A handler
  // shows the workspace and must not change it.
  void Listen(const QObject* owner, Changes wanted, Handler handler);
  void Listen(const QObject* owner, Changes wanted, std::function<void()> handler) {
    Listen(owner, wanted, [handler = std::move(handler)](Changes) { handler(); });
  }

  // For tests, to show that the order is immaterial.
  void ShuffleListeners(uint32_t seed);

 private:
  enum class Phase : uint8_t { kIdle, kUpdatingParts, kCallingListeners };
  struct Listener {
    QPointer<const QObject> owner;
    Changes wanted;
    Handler handler;
  };

  Handler update_parts_;
  std::vector<Listener> listeners_;
  Changes pending_;
  Phase phase_ = Phase::kIdle;
};

}  // namespace hloscope
