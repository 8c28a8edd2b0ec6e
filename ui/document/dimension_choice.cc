#include "ui/document/dimension_choice.h"

#include <utility>

namespace hloscope {

DimensionChoice::DimensionChoice(Document& document, Navigator& navigator, Notifier& notifier,
                                 Activity& activity)
    : document_(document), navigator_(navigator), notifier_(notifier) {
  activity.Watch(pointed_.job);
  activity.Watch(chosen_.job);
}

void DimensionChoice::FollowView() {
  Point(std::nullopt);
  Choose(std::nullopt);
}

bool DimensionChoice::CanChoose() const {
  const View& view = document_.view();
  return !view.empty() && view.is_plain();
}

void DimensionChoice::Point(std::optional<DimensionId> dimension) {
  Start(pointed_, std::move(dimension));
}

void DimensionChoice::Choose(std::optional<DimensionId> dimension) {
  Start(chosen_, std::move(dimension));
}

void DimensionChoice::Resize(int64_t size) {
  if (chosen())
    document_.PlanResize({.target = *chosen(), .size = size, .callers = chosen_.callers});
}

void DimensionChoice::Start(Search& search, std::optional<DimensionId> dimension) {
  if (!CanChoose()) dimension.reset();
  if (dimension == search.dimension) return;
  search.job.Cancel();
  search.dimension = std::move(dimension);
  search.tied.clear();
  search.callers.clear();
  if (search.dimension) {
    for (const Op caller : navigator_.path()) search.callers.push_back(caller->id());
    search.job.Start(
        [stage = document_.view().stage, target = *search.dimension,
         callers = search.callers](const Cancellation& cancellation) {
          return TiedDimensions(*stage->module, target, callers, cancellation)
              .value_or(Tied{{target}});
        },
        [this, &search](Tied tied) {
          search.tied = std::move(tied);
          notifier_.Notify(Change::kDimension);
        });
  }
  notifier_.Notify(Change::kDimension);
}

}  // namespace hloscope
