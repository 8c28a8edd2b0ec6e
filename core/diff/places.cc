#include "core/diff/places.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/base/disjoint_sets.h"
#include "core/diff/comparison.h"
#include "core/diff/place_boundary.h"

namespace hloscope {
namespace {

// A piece with more entries than this is cut.
constexpr int32_t kMaxUncutEntries = 24;

// Whether it is at most a few steps, each of one operand, from something that `is_start`.
template <typename IsStart>
bool IsShortChain(Op op, const IsStart& is_start) {
  for (int step = 0; step < 4; ++step, op = op->operand(0)) {
    if (is_start(op)) return true;
    if (op->operand_count() != 1 || !op->callees().empty()) break;
  }
  return false;
}

class PlaceFinder {
 public:
  PlaceFinder(const ModuleDiff& diff, Slots slots)
      : diff_(diff),
        slots_(slots),
        is_member_(diff.instructions.size()),
        is_cut_(diff.instructions.size()) {}

  std::vector<Place> Run() {
    FindMembers();
    FindHandovers();
    DisjointSets pieces = Connect();
    if (CutLargePieces(pieces)) pieces = Connect();
    return Gather(pieces);
  }

 private:
  // A value that a place gives to an instruction outside it, or as the root.
  struct Handover {
    SharedValue value;
    std::vector<int32_t> readers;
  };

  int32_t IndexOf(Op op) const { return diff_.IndexOf(op); }
  bool IsMember(Op op) const { return is_member_[IndexOf(op)]; }
  bool AreMatched(Op before, Op after) const { return diff_.Of(before).after == after; }

  // Whether it does the same as before, to values of the same kind.
  bool IsOutside(const InstructionDiff& entry) const {
    if (entry.state != DiffState::kUnchanged && entry.state != DiffState::kChanged) return false;
    for (const FieldChange& change : entry.changes) {
      if (change.field != "operands" && change.field != "root") return false;
    }
    const InstructionSpan before = entry.before->operands();
    const InstructionSpan after = entry.after->operands();
    if (before.size() != after.size()) return false;
    for (size_t i = 0; i < before.size(); ++i) {
      if (!LookCompatible(before[i]->shape(), after[i]->shape())) return false;
    }
    const bool are_swapped = before.size() == 2 && before[0] != before[1] &&
                             AreMatched(before[0], after[1]) && AreMatched(before[1], after[0]);
    return !are_swapped;
  }

  bool HasNewSignature(const ComputationDiff& pair) const {
    return !LookCompatible(pair.before->root()->shape(), pair.after->root()->shape()) ||
           !absl::c_equal(pair.before->parameters(), pair.after->parameters(), [&](Op a, Op b) {
             return AreMatched(a, b) && LookCompatible(a->shape(), b->shape());
           });
  }

  void FindMembers() {
    for (size_t i = 0; i < is_member_.size(); ++i)
      is_member_[i] = !IsOutside(diff_.instructions[i]);
    // Callers come last, and their own state bears on what they call.
    owners_.assign(diff_.computations.size(), -1);
    is_inside_.resize(diff_.computations.size());
    for (size_t i = diff_.computations.size(); i-- > 0;) {
      const ComputationDiff& pair = diff_.computations[i];
      if (pair.change_count == 0) continue;
      const Instructions& callers = pair.latest()->callers();
      if (pair.before == nullptr || pair.after == nullptr) {
        is_inside_[i] = true;
        owners_[i] = IndexOf(callers.empty() ? pair.latest()->root() : callers[0]);
      } else if (callers.size() == 1 && HasNewSignature(pair)) {
        // The body of a loop or a call has places of its own.
        is_inside_[i] = !IsControlFlow(callers[0]);
        owners_[i] = IndexOf(callers[0]);
      }
      if (owners_[i] >= 0) is_member_[owners_[i]] = true;
    }
  }

  bool IsInside(Op op) const { return is_inside_[diff_.IndexOf(op->parent())]; }

  void FindHandovers() {
    absl::flat_hash_map<std::pair<Op, Op>, size_t> positions;
    const auto add = [&](Op before, Op after) -> Handover* {
      if (AreMatched(before, after) && !IsMember(before)) return nullptr;
      const auto [position, is_new] = positions.try_emplace({before, after}, handovers_.size());
      if (is_new) handovers_.push_back({{before, after}, {}});
      return &handovers_[position->second];
    };
    for (const ComputationDiff& pair : diff_.computations) {
      if (pair.before == nullptr || pair.after == nullptr) continue;
      for (const int32_t index : pair.instructions) {
        if (is_member_[index]) continue;
        const InstructionDiff& entry = diff_.instructions[index];
        for (int64_t i = 0; i < entry.before->operand_count(); ++i) {
          Handover* handover = add(entry.before->operand(i), entry.after->operand(i));
          if (handover != nullptr && !AreMatched(handover->value.before, handover->value.after)) {
            handover->readers.push_back(index);
          }
        }
      }
      if (Handover* root = add(pair.before->root(), pair.after->root())) {
        root->readers = {IndexOf(root->value.before), IndexOf(root->value.after)};
      }
    }
  }

  int32_t NodeOfHandover(size_t index) const {
    return static_cast<int32_t>(diff_.instructions.size() + index);
  }

  // Whether the places that read it each take a copy, rather than becoming one place through it.
  bool IsBorrowed(Op op) const {
    const auto is_source = [](Op each) { return each->operands().empty(); };
    if (op->opcode() == Opcode::kParameter) return false;
    if (IsShortChain(op, is_source) && IsFromNothingOrState(op)) return true;
    if (!is_cut_[IndexOf(op)] || op->uses().size() < 2) return false;
    return diff_.Of(op).state == DiffState::kMoved ||
           IsShortChain(op, [&](Op each) { return !IsMember(each) || partners_.contains(each); });
  }

  // A constant, perhaps spread out, or a slot of a loop's state.
  static bool IsFromNothingOrState(Op op) {
    if (op->opcode() == Opcode::kGetTupleElement) return true;
    while (!op->operands().empty()) op = op->operand(0);
    return op->opcode() != Opcode::kParameter;
  }

  // Whether it is a tuple, or what gives one, with other elements than it had.
  bool HasOtherSlots(Op op) const {
    const InstructionDiff& entry = diff_.Of(op);
    return op->shape().is_tuple() && entry.before != nullptr && entry.after != nullptr &&
           !LookCompatible(entry.before->shape(), entry.after->shape());
  }

  // Whether it is a value that comes in through such a tuple, or through new parameters.
  bool IsDividingSlot(Op op) const {
    if (slots_ == Slots::kJoin || op->shape().is_tuple() || IsInside(op)) return false;
    if (op->opcode() == Opcode::kParameter) return owners_[diff_.IndexOf(op->parent())] >= 0;
    return op->opcode() == Opcode::kGetTupleElement && op->operand_count() == 1 &&
           HasOtherSlots(op->operand(0));
  }

  DisjointSets Connect() const {
    DisjointSets sets(diff_.instructions.size() + handovers_.size());
    // Each goes to the first place that reads it.
    std::vector<bool> is_taken(diff_.instructions.size());
    const auto read = [&](int32_t reader, Op op) {
      const int32_t index = IndexOf(op);
      if (!is_member_[index] || IsDividingSlot(op)) return;
      if (IsBorrowed(op)) {
        const InstructionDiff& entry = diff_.instructions[index];
        if (is_taken[index] || (entry.before != nullptr && entry.after != nullptr)) return;
        is_taken[index] = true;
      }
      sets.Join(reader, index);
    };
    std::vector<bool> is_handed_over(diff_.instructions.size());
    for (size_t i = 0; i < handovers_.size(); ++i) {
      const auto [before, after] = handovers_[i].value;
      if (!handovers_[i].readers.empty()) {
        is_handed_over[IndexOf(before)] = is_handed_over[IndexOf(after)] = true;
      }
      const auto partner = partners_.find(before);
      const bool is_pair = partner != partners_.end() && partner->second == after;
      for (const Op op : {before, after}) {
        if (is_pair || AreMatched(before, after)) {
          sets.Join(NodeOfHandover(i), IndexOf(op));
        } else if (!partners_.contains(op)) {
          read(NodeOfHandover(i), op);
        }
      }
    }
    for (const auto& [op, partner] : partners_) sets.Join(IndexOf(op), IndexOf(partner));
    for (size_t i = 0; i < diff_.computations.size(); ++i) {
      const ComputationDiff& pair = diff_.computations[i];
      for (const int32_t index : pair.instructions) {
        if (!is_member_[index]) continue;
        for (const Side side : kSides) {
          const Op op = pair.Holds(diff_.instructions[index], side);
          if (op == nullptr) continue;
          if (owners_[i] >= 0 && GoesWithCaller(op)) sets.Join(index, owners_[i]);
          if (is_inside_[i]) continue;
          const bool divides =
              slots_ == Slots::kDivide && op->opcode() == Opcode::kTuple && HasOtherSlots(op);
          for (const Op operand : op->operands()) {
            if (divides && is_handed_over[IndexOf(operand)]) continue;
            if (!partners_.contains(operand)) read(index, operand);
          }
        }
      }
    }
    for (size_t i = 0; i < handovers_.size(); ++i) {
      const Op op = handovers_[i].value.after;
      if (IsInside(op)) sets.Join(NodeOfHandover(i), owners_[diff_.IndexOf(op->parent())]);
    }
    return sets;
  }

  bool GoesWithCaller(Op op) const {
    if (!IsInside(op)) return op->opcode() == Opcode::kParameter || op->is_root();
    // What was inlined from a computation with many callers need not have come from the first.
    return diff_.Of(op).state != DiffState::kMoved || op->parent()->callers().size() == 1;
  }

  // The instruction outside that gives the value of `op`, which may be the root of a fusion or
  // call.
  Op SeenFromOutside(Op op) const {
    if (!IsInside(op)) return op;
    const Instructions& callers = op->parent()->callers();
    const bool gives_it = op->is_root() && callers.size() == 1 && !IsInside(callers[0]) &&
                          (op->parent()->IsFusionBody() || callers[0]->opcode() == Opcode::kCall);
    return gives_it ? callers[0] : nullptr;
  }

  void AddPartners(Op before, Op after) {
    if (before == nullptr || after == nullptr || !IsMember(before) || !IsMember(after)) return;
    if (!is_cut_[IndexOf(before)] || diff_.Of(before->parent()).after != after->parent()) return;
    if (!before->shape().is_array() || !after->shape().is_array() ||
        before->shape().dimensions() != after->shape().dimensions()) {
      return;
    }
    if (partners_.contains(before) || partners_.contains(after)) return;
    partners_[before] = after;
    partners_[after] = before;
  }

  // Says whether there were any.
  bool CutLargePieces(DisjointSets& pieces) {
    const auto count = static_cast<int32_t>(diff_.instructions.size());
    std::vector<int32_t> sizes(count + handovers_.size());
    for (int32_t i = 0; i < count; ++i) sizes[pieces.Find(i)] += is_member_[i];
    for (int32_t i = 0; i < count; ++i) is_cut_[i] = sizes[pieces.Find(i)] > kMaxUncutEntries;
    for (int32_t i = 0; i < count; ++i) {
      const InstructionDiff& entry = diff_.instructions[i];
      if (!is_cut_[i] || entry.before == nullptr || entry.after == nullptr) continue;
      AddPartners(SeenFromOutside(entry.before), SeenFromOutside(entry.after));
    }
    for (const Handover& each : handovers_) AddPartners(each.value.before, each.value.after);
    return absl::c_linear_search(is_cut_, true);
  }

  std::vector<Place> Gather(DisjointSets& pieces) const {
    std::vector<Place> places;
    std::vector<int32_t> place_of(diff_.instructions.size() + handovers_.size(), -1);
    const auto place_for = [&](int32_t node, Op op) -> Place& {
      int32_t& number = place_of[pieces.Find(node)];
      if (number < 0) {
        number = static_cast<int32_t>(places.size());
        places.emplace_back();
      }
      Place& place = places[number];
      place.computation = std::max(place.computation, diff_.IndexOf(op->parent()));
      return place;
    };
    for (int32_t i = 0; i < std::ssize(diff_.instructions); ++i) {
      if (!is_member_[i]) continue;
      const InstructionDiff& entry = diff_.instructions[i];
      for (const Side side : kSides) {
        const Op op = entry.on(side);
        if (op == nullptr) continue;
        Place& place = place_for(i, op);
        (side == Side::kBefore ? place.before : place.after).push_back(op);
      }
      if (entry.state != DiffState::kUnchanged)
        places[place_of[pieces.Find(i)]].entries.push_back(i);
    }
    std::vector<bool> is_given = is_member_;
    for (size_t i = 0; i < handovers_.size(); ++i) {
      Place& place = place_for(NodeOfHandover(i), handovers_[i].value.after);
      place.outputs.push_back(handovers_[i].value);
      for (const int32_t reader : handovers_[i].readers) {
        if (is_given[reader] || diff_.instructions[reader].state == DiffState::kUnchanged) continue;
        is_given[reader] = true;
        place.rewired.push_back(reader);
      }
    }
    // A value at which a piece was cut is an output, whoever reads it.
    for (Place& place : places) {
      for (const Op op : place.before) {
        const auto partner = partners_.find(op);
        if (partner == partners_.end() || op->uses().empty()) continue;
        const SharedValue value{op, partner->second};
        if (!absl::c_linear_search(place.outputs, value)) place.outputs.push_back(value);
      }
    }
    std::erase_if(places, [](auto& each) { return each.entries.empty() && each.rewired.empty(); });
    const auto partner_of = [&](Side side, Op op) -> Op {
      if (!IsMember(op) || op->opcode() == Opcode::kParameter) return diff_.Of(op).on(Other(side));
      if (slots_ == Slots::kDivide && HasOtherSlots(op)) return diff_.Of(op).on(Other(side));
      const auto partner = partners_.find(op);
      return partner == partners_.end() ? nullptr : partner->second;
    };
    CloseBoundaries(diff_, partner_of, places);
    std::ranges::stable_sort(places, {}, [](const Place& place) {
      return place.entries.empty() ? place.rewired.front() : place.entries.back();
    });
    return places;
  }

  const ModuleDiff& diff_;
  Slots slots_;
  std::vector<bool> is_member_;  // Both by entry.
  std::vector<bool> is_cut_;
  // Both by computation. The entry of the caller with which its signature changes, or -1; and
  // whether all of it goes with that caller.
  std::vector<int32_t> owners_;
  std::vector<bool> is_inside_;
  std::vector<Handover> handovers_;
  absl::flat_hash_map<Op, Op> partners_;  // The values at which pieces are cut, both ways.
};

}  // namespace

std::vector<Place> FindPlaces(const ModuleDiff& diff, Slots slots) {
  return PlaceFinder(diff, slots).Run();
}

}  // namespace hloscope
