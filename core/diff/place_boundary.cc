#include "core/diff/place_boundary.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace hloscope {
namespace {

// A known constant or an iota, perhaps spread out: a rule may rely on its value.
bool IsKnownValue(Op op) {
  for (int step = 0; step < 3 && op->operand_count() == 1; ++step) {
    if (op->opcode() != Opcode::kBroadcast && op->opcode() != Opcode::kReshape &&
        op->opcode() != Opcode::kConvert) {
      return false;
    }
    op = op->operand(0);
  }
  return op->literal() != nullptr || op->opcode() == Opcode::kIota;
}

class BoundaryCloser {
 public:
  BoundaryCloser(const ModuleDiff& diff, PartnerOf partner_of)
      : diff_(diff), partner_of_(partner_of) {
    for (const Side side : kSides) {
      std::vector<Mark>& marks = marks_[ToIndex(side)];
      marks.resize(diff.module(side).instruction_id_limit());
      int32_t position = 0;
      for (const Op op : diff.module(side).instructions()) MarkOf(side, op).position = position++;
    }
  }

  void Close(Place& place) {
    ++turn_;
    const ComputationDiff& home = diff_.computations[place.computation];
    std::erase_if(place.outputs, [&](auto& value) { return value.after->parent() != home.after; });
    for (const Side side : kSides) {
      held_[ToIndex(side)].clear();
      read_[ToIndex(side)].clear();
      for (const Op op : place.on(side)) {
        if (op->parent() == home.on(side) && op->opcode() != Opcode::kParameter) Hold(side, op);
      }
      for (const SharedValue& value : place.outputs) Read(side, value.on(side));
      ReadOperands(side, 0);
    }
    for (const Side side : kSides) ReachPast(side);

    for (const Side side : kSides) {
      Instructions& held = held_[ToIndex(side)];
      std::ranges::sort(held, {}, [&](Op op) { return MarkOf(side, op).position; });
      (side == Side::kBefore ? place.before : place.after) = held;
      for (const Op op : read_[ToIndex(side)]) {
        if (IsHeld(side, op)) continue;
        const Op partner = partner_of_(side, op);
        if (side == Side::kBefore) {
          place.inputs.push_back({op, partner});
        } else if (partner == nullptr || !IsInput(Side::kBefore, partner)) {
          place.inputs.push_back({partner, op});
        }
      }
    }
  }

 private:
  struct Mark {
    int32_t position = 0;  // In the text.
    int32_t held_in = 0;   // The last turn in which it was held, and read.
    int32_t read_in = 0;
  };

  Mark& MarkOf(Side side, Op op) { return marks_[ToIndex(side)][ToIndex(op->id())]; }
  bool IsHeld(Side side, Op op) { return MarkOf(side, op).held_in == turn_; }
  bool IsInput(Side side, Op op) { return MarkOf(side, op).read_in == turn_ && !IsHeld(side, op); }

  void Hold(Side side, Op op) {
    if (std::exchange(MarkOf(side, op).held_in, turn_) != turn_) held_[ToIndex(side)].push_back(op);
  }

  void Read(Side side, Op op) {
    if (IsHeld(side, op)) return;
    if (op->opcode() != Opcode::kParameter &&
        (partner_of_(side, op) == nullptr || IsKnownValue(op))) {
      return Hold(side, op);
    }
    if (std::exchange(MarkOf(side, op).read_in, turn_) != turn_) read_[ToIndex(side)].push_back(op);
  }

  // Of what is held from that position on, which grows meanwhile.
  void ReadOperands(Side side, size_t first) {
    for (size_t i = first; i < held_[ToIndex(side)].size(); ++i) {
      for (const Op operand : held_[ToIndex(side)][i]->operands()) Read(side, operand);
    }
  }

  bool IsKnownToOther(Side side, Op op) {
    const Op partner = partner_of_(side, op);
    return partner != nullptr && (IsInput(Other(side), partner) || IsHeld(Other(side), partner));
  }

  // Holds the instructions on the ways from `op` back to an input of the other side.
  bool HoldWayBack(Side side, Op op, int& budget, int depth) {
    constexpr int kMaxDepth = 4;
    if (depth == kMaxDepth || !op->callees().empty() || op->HasOwnSideEffect()) return false;
    bool leads_back = false;
    for (const Op operand : op->operands()) {
      if (--budget < 0) break;
      leads_back |= IsKnownToOther(side, operand) || HoldWayBack(side, operand, budget, depth + 1);
    }
    if (leads_back) Hold(side, op);
    return leads_back;
  }

  // In f(g(a)) → h(a), g may live on for another user. It is part of the place all the same.
  void ReachPast(Side side) {
    const size_t first_new = held_[ToIndex(side)].size();
    for (const Op op : read_[ToIndex(side)]) {
      const Op partner = partner_of_(side, op);
      if (partner == nullptr || IsInput(Other(side), partner)) continue;
      // The other side computes it, so this one must too.
      if (IsHeld(Other(side), partner)) Hold(side, op);
      int budget = 24;
      HoldWayBack(side, op, budget, 0);
    }
    ReadOperands(side, first_new);
  }

  const ModuleDiff& diff_;
  PartnerOf partner_of_;
  std::vector<Mark> marks_[2];  // By id.
  int32_t turn_ = 0;            // Counts the places.
  Instructions held_[2];
  Instructions read_[2];
};

}  // namespace

void CloseBoundaries(const ModuleDiff& diff, PartnerOf partner_of, std::vector<Place>& places) {
  if (places.empty()) return;
  BoundaryCloser closer(diff, partner_of);
  for (Place& place : places) closer.Close(place);
}

}  // namespace hloscope
