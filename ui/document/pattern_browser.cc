#include "ui/document/pattern_browser.h"

#include <utility>

#include <absl/algorithm/container.h>

#include "core/picture/place_subject.h"
#include "core/timeline/measures/measures.h"

namespace hloscope {
namespace {

// A module with no more instructions than this reads best as a whole graph.
constexpr int64_t kMaxReadWhole = 60;
// A preview has its rewrites to guide the reader.
constexpr int64_t kMaxPreviewReadWhole = 300;
// Of a larger diff the patterns are shown first, and their further amounts follow.
constexpr int64_t kMaxMeasuredAtOnce = 2'000;

DiffReports ReportsOfSides(const View& view) {
  return {ReportsOf(*view.before), ReportsOf(*view.stage)};
}

}  // namespace

PatternBrowser::PatternBrowser(Navigator& navigator, Notifier& notifier, Activity& activity)
    : navigator_(navigator), notifier_(notifier) {
  activity.Watch(finding_);
  activity.Watch(measuring_);
}

void PatternBrowser::Begin(bool may_move) {
  const View& view = navigator_.view();
  const bool follows_nothing = navigator_.selection() == nullptr || is_on_place_as_a_whole();
  patterns_ = nullptr;
  position_.reset();
  subject_.reset();
  is_opening_ = false;
  finding_.Cancel();
  measuring_.Cancel();
  notifier_.Notify(Change::kReview);
  if (view.diff == nullptr) return;

  const bool has_rewrites = view.log() != nullptr && !view.log()->rewrites.empty();
  const int64_t size = std::ssize(view.diff->instructions);
  const bool is_large = size > (has_rewrites ? kMaxPreviewReadWhole : kMaxReadWhole);
  const bool moves = may_move && (has_rewrites || follows_nothing);
  is_opening_ = moves && is_large;
  if (moves && !is_large && !has_rewrites) navigator_.GoToChange(+1);
  const Further further = size <= kMaxMeasuredAtOnce ? Further::kAll : Further::kNone;
  finding_.Start(
      [view, further](const Cancellation&) {
        return std::make_shared<const DiffPatterns>(
            FindPatterns(*view.diff, ReportsOfSides(view), further));
      },
      [this, further, selection = navigator_.selection(),
       computation = navigator_.computation()](std::shared_ptr<const DiffPatterns> found) {
        patterns_ = std::move(found);
        if (further != Further::kAll) MeasureFurther();
        const bool has_stayed =
            navigator_.selection() == selection && navigator_.computation() == computation;
        if (std::exchange(is_opening_, false) && has_stayed && !patterns_->patterns.empty())
          return GoTo({});
        notifier_.Notify(Change::kReview);
      });
}

void PatternBrowser::MeasureFurther() {
  measuring_.Start(
      [view = navigator_.view(), found = patterns_](const Cancellation&) {
        return std::make_shared<const DiffPatterns>(
            WithAllAmounts(*view.diff, ReportsOfSides(view), *found));
      },
      [this](std::shared_ptr<const DiffPatterns> measured) {
        patterns_ = std::move(measured);
        notifier_.Notify(Change::kReview);
      });
}

void PatternBrowser::FollowNavigator(bool reveals) {
  if (!position_) return;
  const ModuleDiff& diff = *subject_->diff;
  const Op selection = navigator_.selection();
  inspects_ = selection != nullptr;
  const auto is_selected = [&](InstructionRef anchor) {
    return diff.IndexOf(navigator_.view().Find(anchor)) == diff.IndexOf(selection);
  };
  const bool is_in_sight =
      &diff.Of(navigator_.computation()) == subject_->pair &&
      (!reveals || (selection != nullptr && absl::c_any_of(subject_->focus->anchors, is_selected)));
  if (!is_in_sight) Leave();
}

const Pattern* PatternBrowser::pattern() const {
  return position_ ? &patterns_->patterns[position_->pattern] : nullptr;
}

const Place* PatternBrowser::place() const {
  return position_ ? &patterns_->places[pattern()->places[position_->place]] : nullptr;
}

void PatternBrowser::GoTo(Position position) {
  position_ = position;
  subject_ = SubjectOf(navigator_.view().diff, *place());
  navigator_.GoTo(navigator_.view().Find(subject_->focus->anchors.front()));
  inspects_ = false;
  notifier_.Notify(Change::kReview);
}

std::optional<PatternBrowser::Position> PatternBrowser::Neighbour(int delta) const {
  if (!position_) return std::nullopt;
  const auto size_of = [&](int pattern) {
    return static_cast<int>(patterns_->patterns[pattern].places.size());
  };
  const auto [pattern, place] = *position_;
  if (place + delta >= 0 && place + delta < size_of(pattern))
    return Position{pattern, place + delta};
  if (pattern + delta < 0 || pattern + delta >= std::ssize(patterns_->patterns))
    return std::nullopt;
  return Position{pattern + delta, delta > 0 ? 0 : size_of(pattern + delta) - 1};
}

void PatternBrowser::Step(int delta) {
  if (const std::optional<Position> next = Neighbour(delta)) GoTo(*next);
}

void PatternBrowser::Leave() {
  if (!std::exchange(position_, std::nullopt)) return;
  subject_.reset();
  notifier_.Notify(Change::kReview | Change::kReveal);
}

}  // namespace hloscope
