#include "ui/document/navigator.h"

#include <ranges>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "core/analysis/call_path.h"

namespace hloscope {

void Navigator::FollowView(const View& view) {
  Place place{.computation = Follow(place_.computation, view_, view),
              .selection = Follow(place_.selection, view_, view)};
  if (place.selection != nullptr) place.computation = place.selection->parent();
  // If the computation is gone, as after inlining, its nearest caller is the next best place.
  for (const Op caller : std::views::reverse(place_.path)) {
    if (place.computation == nullptr) place.computation = Follow(caller->parent(), view_, view);
  }
  if (place.computation == nullptr) place.computation = view.stage->module->entry();

  const HloComputation* callee = place.computation;
  for (const Op old : std::views::reverse(place_.path)) {
    const HloInstruction* caller = Follow(old, view_, view);
    if (caller == nullptr || !absl::c_linear_search(caller->callees(), callee)) break;
    place.path.insert(place.path.begin(), caller);
    callee = caller->parent();
  }
  if (!callee->is_entry()) place.path = PathTo(place.computation);

  const View old = std::exchange(view_, view);
  place_ = std::move(place);
  back_.clear();
  forward_.clear();
  siblings_.clear();
  notifier_.Notify(Change::kPicture | Change::kPlace);
}

void Navigator::Arrive(Place place, bool reveal) {
  Changes changes = Change::kPlace;
  changes.setFlag(Change::kPicture, !view_.SamePicture(place_.computation, place.computation));
  changes.setFlag(Change::kReveal, reveal);
  place_ = std::move(place);
  notifier_.Notify(changes);
}

void Navigator::Visit(Place place, bool reveal) {
  if (place.computation != place_.computation || place.selection != place_.selection) {
    back_.push_back(place_);
    forward_.clear();
  }
  Arrive(std::move(place), reveal);
}

void Navigator::Travel(std::vector<Place>& from, std::vector<Place>& to) {
  if (from.empty()) return;
  to.push_back(place_);
  Place place = std::move(from.back());
  from.pop_back();
  Arrive(std::move(place), /*reveal=*/true);
}

void Navigator::Select(const HloInstruction* instruction) {
  // What is inside a box that is opened in place is selected without leaving the picture.
  const bool is_here = instruction && view_.SamePicture(instruction->parent(), place_.computation);
  Visit({is_here ? instruction->parent() : place_.computation, place_.path, instruction},
        /*reveal=*/false);
}

void Navigator::GoTo(const HloInstruction* instruction, std::optional<Instructions> path) {
  if (instruction == nullptr) return;
  const HloComputation* home = instruction->parent();
  if (!path) path = view_.SamePicture(home, place_.computation) ? place_.path : PathTo(home);
  Visit({home, *std::move(path), instruction});
}

void Navigator::GoTo(const HloComputation* computation) {
  Visit({computation, PathTo(computation)});
}

void Navigator::Enter(const HloInstruction* caller, const HloComputation* callee) {
  if (caller == nullptr || caller->callees().empty()) return;
  Place inside{callee != nullptr ? callee : MainCallee(caller), place_.path};
  if (!view_.SamePicture(caller->parent(), place_.computation))
    inside.path = PathTo(caller->parent());
  inside.path.push_back(caller);
  Visit(std::move(inside));
}

void Navigator::LeaveTo(size_t depth) {
  if (depth >= place_.path.size()) return;
  GoTo(place_.path[depth], Instructions(place_.path.begin(), place_.path.begin() + depth));
}

void Navigator::Leave() {
  if (!place_.path.empty()) LeaveTo(place_.path.size() - 1);
}

void Navigator::GoToOneOf(Instructions choices) {
  if (choices.empty()) return;
  siblings_ = std::move(choices);
  GoTo(siblings_.front());
}

void Navigator::GoToOperand() {
  if (place_.computation == nullptr) return;
  if (place_.selection == nullptr) return GoTo(place_.computation->root());
  Instructions operands;
  absl::flat_hash_set<const HloInstruction*> seen;
  for (const HloInstruction* operand : place_.selection->operands()) {
    if (seen.insert(operand).second) operands.push_back(operand);
  }
  GoToOneOf(std::move(operands));
}

void Navigator::GoToUser() {
  if (place_.computation == nullptr) return;
  if (place_.selection == nullptr) return GoTo(place_.computation->instructions().front());
  GoToOneOf(place_.selection->Users());
}

void Navigator::GoSideways(int delta) {
  const auto here = absl::c_find(siblings_, place_.selection);
  if (here == siblings_.end()) return;
  const int64_t count = std::ssize(siblings_);
  GoTo(siblings_[(here - siblings_.begin() + delta + count) % count]);
}

void Navigator::GoToChange(int delta) {
  if (view_.diff == nullptr) return;
  // The changes in text order, and how many of them come before the user's place.
  Instructions changes;
  int64_t passed = 0;
  bool on_a_change = false;
  for (const ComputationDiff& pair : view_.diff->computations) {
    const bool is_here = &pair == &view_.diff->Of(place_.computation);
    if (is_here) passed = std::ssize(changes);
    for (const int32_t index : pair.instructions) {
      const InstructionDiff& entry = view_.diff->instructions[index];
      if (is_here && place_.selection != nullptr && &entry == &view_.diff->Of(place_.selection)) {
        passed = std::ssize(changes);
        on_a_change = entry.state != DiffState::kUnchanged;
      }
      if (entry.state == DiffState::kUnchanged) continue;
      changes.push_back(entry.on(pair.SideOf(entry)));
    }
  }
  const int64_t count = std::ssize(changes);
  if (count > 0) GoTo(changes[(passed + (delta < 0 ? -1 : on_a_change) + count) % count]);
}

}  // namespace hloscope
