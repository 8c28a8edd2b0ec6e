#include "ui/document/review.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/timeline/stage_check.h"
#include "ui/document/settings.h"

namespace hloscope {
namespace {

// Gives a job its options. Files that were chosen for a module of other parameters are left aside.
auto OptionsFor(const Timeline& timeline, const StagePtr& before, const InputRequest& request) {
  return
      [timeline, before, request, limits = EvaluationLimits()](const Cancellation& cancellation) {
        CheckOptions options = limits;
        options.eval.cancellation = cancellation;
        options.inputs = timeline.ChooseInputs(request, *before->module).value_or(Inputs());
        return options;
      };
}

}  // namespace

Review::Review(const Document& document, Navigator& navigator, const Runner& runner,
               Notifier& notifier, Activity& activity)
    : document_(document),
      navigator_(navigator),
      runner_(runner),
      notifier_(notifier),
      activity_(activity) {
  activity.Watch(checking_, tr("Checking the results"));
  activity.Watch(finding_, tr("Looking for the rewrite at fault"));
  connect(&checking_, &JobSlot::runningChanged, this,
          [this] { notifier_.Notify(Change::kReview); });
}

void Review::Begin() {
  const View& view = document_.view();
  verdict_.reset();
  index_ = rewrite_count() == 1 ? std::optional(0) : std::nullopt;
  finding_.Cancel();
  checking_.Cancel();
  if (view.diff != nullptr) {
    checking_.Start(
        [view, timeline = document_.timeline(),
         options = OptionsFor(document_.timeline(), view.before, runner_.inputs())](
            const Cancellation& cancellation) {
          return CheckStages(*view.before, *view.stage, *view.diff, options(cancellation),
                             &timeline);
        },
        [this](Verdict verdict) { verdict_ = std::move(verdict); });
  }
  if (rewrite_count() > 0) {
    // It opens on a rewrite of the computation that the user is in, if there is one.
    const std::vector<Rewrite>& rewrites = view.log()->rewrites;
    const auto near = absl::c_find_if(rewrites, [&](const Rewrite& rewrite) {
      return rewrite.computation == navigator_.computation()->id();
    });
    navigator_.GoTo(TargetOf(near != rewrites.end() ? *near : rewrites.front()));
  }
  notifier_.Notify(Change::kReview);
}

int Review::rewrite_count() const {
  const RewriteLog* log = document_.view().log();
  return log != nullptr ? static_cast<int>(log->rewrites.size()) : 0;
}

const Rewrite* Review::rewrite() const {
  return index_ && *index_ < rewrite_count() ? &document_.view().log()->rewrites[*index_] : nullptr;
}

const HloInstruction* Review::TargetOf(const Rewrite& rewrite) const {
  // What a rewrite worked on may have been both made and removed between the two sides.
  const View& view = document_.view();
  const HloInstruction* at = view.FindOnEitherSide(rewrite.at);
  // A rewrite of a loop may change nothing but its body.
  if (at != nullptr && view.diff->Of(at->parent()).change_count > 0) return at;
  for (const auto* ids : {&rewrite.added, &rewrite.changed, &rewrite.removed}) {
    for (const InstructionId id : std::views::reverse(*ids)) {
      if (const HloInstruction* found = view.FindOnEitherSide(id)) return found;
    }
  }
  return at;
}

void Review::GoToRewrite(std::optional<int> index) {
  index_ = index;
  if (rewrite() != nullptr) navigator_.GoTo(TargetOf(*rewrite()));
  notifier_.Notify(Change::kReview);
}

void Review::Step(int delta) {
  if (rewrite_count() == 0) return;
  const int next = std::min(index_.value_or(-1) + delta, rewrite_count() - 1);
  GoToRewrite(next >= 0 || rewrite_count() == 1 ? std::optional(std::max(next, 0)) : std::nullopt);
}

bool Review::can_find_fault() const {
  return verdict_ && verdict_->outcome == Verdict::Outcome::kDifferent &&
         (verdict_->first_difference ||
          (rewrite_count() > 0 && !document_.view().stage->passes().empty()));
}

void Review::FindFault() {
  if (!can_find_fault()) return;
  const View& view = document_.view();
  if (rewrite_count() == 0 || view.stage->passes().empty()) {
    return navigator_.GoTo(view.Find({*verdict_->first_difference}));
  }
  finding_.Start(
      [stage = view.stage,
       options = OptionsFor(document_.timeline(), view.before, runner_.inputs())](
          const Cancellation& cancellation) {
        return FindFaultyRewrite(*stage, options(cancellation));
      },
      [this](const absl::StatusOr<int64_t>& index) {
        if (!index.ok()) return activity_.Fail(index.status());
        GoToRewrite(static_cast<int>(*index));
        emit activity_.succeeded(
            tr("Rewrite %1 is the first to change the results").arg(*index + 1));
      });
}

}  // namespace hloscope
