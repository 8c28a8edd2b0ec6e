#pragma once

#include <optional>
#include <vector>

#include <QObject>

#include "ui/document/document.h"

namespace hloscope {

// Where the user is in the document's view: a computation, the callers that led there, and the
// selected instruction. In a diff these may be of either side. When the view changes, they follow.
class Navigator final : public QObject {
 public:
  explicit Navigator(Notifier& notifier) : notifier_(notifier) {}

  void FollowView(const View& view);

  // Null only while nothing is open.
  const HloComputation* computation() const { return place_.computation; }
  const Instructions& path() const { return place_.path; }
  const HloInstruction* selection() const { return place_.selection; }
  const View& view() const { return view_; }

  // Selects something that the user can see already, or nothing.
  void Select(const HloInstruction* instruction);
  // Selects it and shows it, wherever it is. `path` is the way there, if it matters which.
  void GoTo(const HloInstruction* instruction, std::optional<Instructions> path = {});
  void GoTo(const HloComputation* computation);

  // Without `callee`, its main one.
  void Enter(const HloInstruction* caller, const HloComputation* callee = nullptr);
  // Goes out to the caller at this depth of the path, and selects it.
  void LeaveTo(size_t depth);
  void Leave();

  void GoToOperand();
  void GoToUser();
  // Among the operands or users that the last of those two moves chose from.
  void GoSideways(int delta);
  void GoToChange(int delta);

  bool can_go_back() const { return !back_.empty(); }
  bool can_go_forward() const { return !forward_.empty(); }
  void Back() { Travel(back_, forward_); }
  void Forward() { Travel(forward_, back_); }

 private:
  struct Place {
    const HloComputation* computation = nullptr;
    Instructions path;
    const HloInstruction* selection = nullptr;
  };

  void Visit(Place place, bool reveal = true);
  void Arrive(Place place, bool reveal);
  void Travel(std::vector<Place>& from, std::vector<Place>& to);
  void GoToOneOf(Instructions choices);

  Notifier& notifier_;
  View view_;  // That the place is in.
  Place place_;
  std::vector<Place> back_;
  std::vector<Place> forward_;
  Instructions siblings_;
};

}  // namespace hloscope
