#pragma once

#include <memory>
#include <optional>

#include <QObject>

#include "core/diff/patterns.h"
#include "ui/document/navigator.h"

namespace hloscope {

// The patterns of the diff that is shown, found in the background, and the place of one of them
// that is drawn alone.
class PatternBrowser final : public QObject {
 public:
  struct Position {
    int pattern = 0;
    int place = 0;  // Among those of the pattern.

    bool operator==(const Position&) const = default;
  };

  PatternBrowser(Navigator& navigator, Notifier& notifier, Activity& activity);

  // Starts on the navigator's view. A diff that is too large to take in opens on the first place of
  // its first pattern, unless the user is following an instruction.
  void Begin(bool may_move);
  // Going to an instruction that is not drawn leaves the place.
  void FollowNavigator(bool reveals);

  // Null until they are found.
  const std::shared_ptr<const DiffPatterns>& get() const { return patterns_; }
  // Whether it will go to a place once they are, so that the whole graph is not worth laying out.
  bool is_opening() const { return is_opening_; }
  // These are empty, or null, while the whole graph is shown.
  std::optional<Position> position() const { return position_; }
  const Pattern* pattern() const;
  const Place* place() const;
  const std::optional<Subject>& subject() const { return subject_; }
  // Whether the user has selected nothing since coming to the place.
  bool is_on_place_as_a_whole() const { return position_ && !inspects_; }

  void GoTo(Position position);
  // After a pattern's last place comes the next pattern's first.
  bool CanStep(int delta) const { return Neighbour(delta).has_value(); }
  void Step(int delta);
  // Shows the whole graph again, around the selection.
  void Leave();

 private:
  void MeasureFurther();
  std::optional<Position> Neighbour(int delta) const;

  Navigator& navigator_;
  Notifier& notifier_;
  std::shared_ptr<const DiffPatterns> patterns_;
  std::optional<Position> position_;
  std::optional<Subject> subject_;
  bool is_opening_ = false;
  bool inspects_ = false;
  JobSlot finding_;
  JobSlot measuring_{JobSlot::Urgency::kBackground};
};

}  // namespace hloscope
