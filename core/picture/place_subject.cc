#include "core/picture/place_subject.h"

#include <ranges>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>

#include "core/diff/patterns.h"
#include "core/ir/flow/value_flow.h"
#include "core/picture/graph.h"

namespace hloscope {
namespace {

constexpr size_t kMaxOwnBoxes = 14;
constexpr size_t kMaxOwnBoxesOfALoop = 4;  // Its slots stand side by side, which takes width.
constexpr size_t kMaxReaders = 2;
constexpr size_t kMaxBoxes = 20;
constexpr int64_t kMaxOperandsAsContext = 4;
constexpr int64_t kMaxOpenedSize = 16;

// A constant, or a scalar one spread out. It needs no box: it is written on its user.
bool IsWrittenOnItsUser(Op op) {
  return (IsSpreadScalar(op) ? op->operand(0) : op)->opcode() == Opcode::kConstant;
}

class BoxChooser {
 public:
  BoxChooser(const ModuleDiff& diff, const Place& place)
      : diff_(diff), place_(place), home_(diff.computations[place.computation]) {}

  // As indices into the diff's instructions, the lead first.
  std::vector<int32_t> Run() && {
    AddOwn();
    const size_t own = chosen_.size();
    for (size_t i = 0; i < own; ++i) AddOperands(chosen_[i]);
    AddReaders();
    return std::move(chosen_);
  }

 private:
  Op At(int32_t index, Side side) const { return home_.Holds(diff_.instructions[index], side); }

  void Add(int32_t index, size_t limit = kMaxBoxes) {
    const bool is_here = At(index, Side::kBefore) != nullptr || At(index, Side::kAfter) != nullptr;
    if (is_here && chosen_.size() < limit && !absl::c_linear_search(chosen_, index)) {
      chosen_.push_back(index);
    }
  }

  bool IsRenumbered(Op op) const {
    return op->opcode() == Opcode::kGetTupleElement && diff_.Of(op).state == DiffState::kChanged;
  }

  // Outwards from the lead, so that what is left out is far from it.
  void AddOwn() {
    if (place_.entries.empty()) return;
    const Op lead = LeadOf(diff_, place_);
    const bool is_loop = lead->opcode() == Opcode::kWhile;
    const size_t limit = is_loop ? kMaxOwnBoxesOfALoop : kMaxOwnBoxes;
    const absl::flat_hash_set<int32_t> own(place_.entries.begin(), place_.entries.end());
    const auto add = [&](Op op) {
      if (!own.contains(diff_.IndexOf(op))) return;
      if (is_loop && (IsRenumbered(op) || op->opcode() == Opcode::kConstant)) return;
      Add(diff_.IndexOf(op), limit);
    };
    add(lead);
    for (size_t next = 0; next < chosen_.size(); ++next) {
      for (const Side side : kSides) {
        const Op op = At(chosen_[next], side);
        if (op == nullptr) continue;
        absl::c_for_each(op->operands(), add);
        if (is_loop) continue;
        for (const HloInstruction::Use& use : op->uses()) add(use.user);
      }
    }
    if (is_loop) return;
    for (const int32_t index : std::views::reverse(place_.entries)) Add(index, limit);
  }

  void AddOperands(int32_t index) {
    for (const Side side : kSides) {
      const Op op = At(index, side);
      if (op == nullptr || op->operand_count() > kMaxOperandsAsContext) continue;
      for (const Op operand : op->operands()) {
        if (!IsWrittenOnItsUser(operand)) Add(diff_.IndexOf(operand));
      }
    }
  }

  // With what they read on each side, which on one may be no more than an input.
  void AddReaders() {
    size_t count = 0;
    for (const SharedValue& output : place_.outputs) {
      const auto is_drawn = [&](Op op) {
        return absl::c_linear_search(chosen_, diff_.IndexOf(op));
      };
      if (!place_.entries.empty() && !is_drawn(output.before) && !is_drawn(output.after)) continue;
      const Op reader = ReaderOf(output);
      if (reader == nullptr || output.after->shape().is_tuple()) continue;
      for (const Op op : {output.before, output.after, reader}) Add(diff_.IndexOf(op));
      if (++count == kMaxReaders) break;
    }
    if (chosen_.empty()) Add(diff_.IndexOf(LeadOf(diff_, place_)));
  }

  // One that both sides have.
  Op ReaderOf(const SharedValue& output) const {
    for (const auto [user, index] : output.before->uses()) {
      const Op match = diff_.Of(user).after;
      if (match != nullptr && index < match->operand_count() &&
          match->operand(index) == output.after &&
          !absl::c_binary_search(place_.entries, diff_.IndexOf(user))) {
        return user;
      }
    }
    return nullptr;
  }

  const ModuleDiff& diff_;
  const Place& place_;
  const ComputationDiff& home_;
  std::vector<int32_t> chosen_;
};

}  // namespace

Subject SubjectOf(std::shared_ptr<const ModuleDiff> diff, const Place& place) {
  const ComputationDiff& home = diff->computations[place.computation];
  Subject subject = Subject::Of(diff, home);
  Focus& focus = subject.focus.emplace(Focus{.kind = Focus::Kind::kPlace});
  for (const int32_t index : BoxChooser(*diff, place).Run()) {
    const InstructionDiff& entry = diff->instructions[index];
    const Side side = home.SideOf(entry);
    const Op op = entry.on(side);
    focus.anchors.push_back({op->id(), side});
    const bool came_or_went = (entry.before == nullptr || entry.after == nullptr) &&
                              absl::c_binary_search(place.entries, index);
    if (came_or_went && CanOpenInPlace(*op) &&
        op->callee()->instruction_count() <= kMaxOpenedSize && subject.opened.empty()) {
      subject.opened.insert(focus.anchors.back());
    }
  }
  return subject;
}

int64_t LeftOutOf(const Subject& subject, const Place& place) {
  const ModuleDiff& diff = *subject.diff;
  absl::flat_hash_set<int32_t> drawn;
  for (const InstructionRef anchor : subject.focus->anchors) {
    const Op op = diff.module(anchor.side).Find(anchor.id);
    drawn.insert(diff.IndexOf(op));
    if (!subject.opened.contains(anchor)) continue;
    for (const Op inside : op->callee()->instructions()) drawn.insert(diff.IndexOf(inside));
  }
  return absl::c_count_if(place.entries, [&](int32_t index) { return !drawn.contains(index); });
}

}  // namespace hloscope
