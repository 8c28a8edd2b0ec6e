// Cutting and joining: slice, dynamic-slice, dynamic-update-slice, pad and concatenate.

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>

#include "core/passes/algsimp/rules.h"

namespace hloscope::peephole {
namespace {

constexpr Rule kSliceWhole = {"slice-whole"};
constexpr Rule kSliceOfSlice = {"slice-of-slice"};
constexpr Rule kSliceOfBroadcast = {"slice-of-broadcast"};
constexpr Rule kSliceOfConcatenate = {"slice-of-concatenate"};
constexpr Rule kSliceOfPad = {"slice-of-pad"};
constexpr Rule kConstantStarts = {"constant-starts"};
constexpr Rule kUpdateWhole = {"update-whole"};
constexpr Rule kPadNothing = {"pad-nothing"};
constexpr Rule kPadOnlyCrops = {"pad-only-crops"};
constexpr Rule kPadOfPad = {"pad-of-pad"};
constexpr Rule kConcatenateOne = {"concatenate-one"};
constexpr Rule kConcatenateEmpty = {"concatenate-empty"};
constexpr Rule kConcatenateNested = {"concatenate-nested"};
constexpr Rule kConcatenateSlices = {"concatenate-slices"};

// Rules read through no wider concatenate, since each of its many users would search it again.
constexpr int64_t kMaxPieces = 256;

using Ranges = std::vector<SliceRange>;

const Ranges& RangesOf(Op slice) { return slice->attributes<SliceAttributes>().ranges; }
const std::vector<PaddingDimension>& PaddingOf(Op pad) {
  return pad->attributes<PadAttributes>().padding;
}
int64_t AxisOf(Op concatenate) { return concatenate->attributes<DimensionAttributes>().dimension; }
bool IsEmpty(Op op) { return op->shape().element_count() == 0; }

bool IsNarrowConcatenate(const Simplifier& s, Op op) {
  return op->operand_count() <= kMaxPieces && s.Is(op, Opcode::kConcatenate);
}

// `count` elements, at least one, with the limit just after the last.
SliceRange Taking(int64_t count, int64_t start, int64_t stride) {
  return {start, start + (count - 1) * stride + 1, count == 1 ? 1 : stride};
}

// The range of a slice in one dimension, counted from `origin`.
SliceRange Shifted(Op slice, int64_t dimension, int64_t origin) {
  const SliceRange& range = RangesOf(slice)[dimension];
  return Taking(slice->shape().dimension(dimension), range.start - origin, range.stride);
}

bool Fits(const SliceRange& range, Op op, int64_t dimension) {
  return range.start >= 0 && range.limit <= op->shape().dimension(dimension);
}

// Also of a dynamic-slice, whose start is clamped to 0.
bool SliceWhole(Simplifier& s, Op slice) {
  const Op x = slice->operand(0);
  return x->shape().dimensions() == slice->shape().dimensions() &&
         s.Forward({kSliceWhole, slice}, x, Sentence("$0 takes all of $1.", slice, x));
}

bool SliceOfSlice(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  if (!s.Is(inner, Opcode::kSlice)) return false;
  Ranges ranges;
  for (int64_t i = 0; i < outer->shape().rank(); ++i) {
    const SliceRange& first = RangesOf(inner)[i];
    const SliceRange second = Shifted(outer, i, 0);
    ranges.push_back(Taking(outer->shape().dimension(i), first.start + second.start * first.stride,
                            first.stride * second.stride));
  }
  return s.Reroute(
      {kSliceOfSlice, outer, {inner}}, {inner->operand(0)}, SliceAttributes{std::move(ranges)},
      Sentence("$0 is a part of $1, which is a part of $2, so it can be cut from $2 directly.",
               outer, inner, inner->operand(0)));
}

// Also of a dynamic-slice: it does not matter which repeats are taken.
bool SliceOfBroadcast(Simplifier& s, Op slice) {
  const Op broadcast = slice->operand(0);
  if (!s.Is(broadcast, Opcode::kBroadcast)) return false;
  const Op x = broadcast->operand(0);
  const Dims& sizes = slice->shape().dimensions();
  return SelectDims(sizes, broadcast->dimensions()) == x->shape().dimensions() &&
         s.Rebuild(
             {kSliceOfBroadcast, slice, {broadcast}},
             Sentence("$0 only drops some of the repeats that $1 makes of $2, so it is a smaller "
                      "broadcast.",
                      slice, broadcast, x),
             [&](HloBuilder& b) { return b.Broadcast(x, sizes, broadcast->dimensions()); });
}

bool SliceOfConcatenate(Simplifier& s, Op slice) {
  const Op joined = slice->operand(0);
  if (!IsNarrowConcatenate(s, joined)) return false;
  const int64_t axis = AxisOf(joined);
  int64_t origin = 0;
  for (const Op piece : joined->operands()) {
    if (const SliceRange range = Shifted(slice, axis, origin); Fits(range, piece, axis)) {
      Ranges ranges = RangesOf(slice);
      ranges[axis] = range;
      return s.Reroute(
          {kSliceOfConcatenate, slice, {joined}}, {piece}, SliceAttributes{std::move(ranges)},
          Sentence("All that $0 takes from $1 lies in the piece $2, so it can be cut from that.",
                   slice, joined, piece));
    }
    origin += piece->shape().dimension(axis);
  }
  return false;
}

bool SliceOfPad(Simplifier& s, Op slice) {
  const Op pad = slice->operand(0);
  if (!s.Is(pad, Opcode::kPad)) return false;
  const Op x = pad->operand(0);
  Ranges ranges;
  for (int64_t i = 0; i < slice->shape().rank(); ++i) {
    ranges.push_back(Shifted(slice, i, PaddingOf(pad)[i].low));
    if (PaddingOf(pad)[i].interior != 0 || !Fits(ranges.back(), x, i)) return false;
  }
  return s.Reroute(
      {kSliceOfPad, slice, {pad}}, {x}, SliceAttributes{std::move(ranges)},
      Sentence("$0 takes none of the padding of $1, so it can be cut from $2.", slice, pad, x));
}

// dynamic-slice(x, constants) => slice(x)
bool ConstantStarts(Simplifier& s, Op slice) {
  const Op x = slice->operand(0);
  if (slice->operand_count() != 1 + x->shape().rank()) return false;
  Ranges ranges;
  Dims starts;
  for (int64_t i = 0; i < x->shape().rank(); ++i) {
    const Literal* start = s.Splat(slice->operand(1 + i));
    if (start == nullptr) return false;
    const int64_t size = slice->shape().dimension(i);
    const int64_t last = x->shape().dimension(i) - size;
    const bool is_huge = IsUnsignedInteger(start->element_type()) && start->GetInteger(0) < 0;
    starts.push_back(is_huge ? last : std::clamp<int64_t>(start->GetInteger(0), 0, last));
    ranges.push_back({starts.back(), starts.back() + size});
  }
  return s.Rebuild({kConstantStarts, slice},
                   Sentence("The starts of $0 are constants, $1 once clamped to fit $2, so it is a "
                            "plain slice.",
                            slice, starts, x),
                   [&](HloBuilder& b) { return b.Slice(x, std::move(ranges)); });
}

bool UpdateWhole(Simplifier& s, Op op) {
  const Op update = op->operand(1);
  return update->shape().dimensions() == op->shape().dimensions() &&
         s.Forward({kUpdateWhole, op}, update,
                   Sentence("$0 overwrites all of $1 with $2.", op, op->operand(0), update));
}

bool PadNothing(Simplifier& s, Op pad) {
  return absl::c_count(PaddingOf(pad), PaddingDimension{}) == pad->shape().rank() &&
         s.Forward({kPadNothing, pad}, pad->operand(0),
                   Sentence("$0 puts no padding around $1.", pad, pad->operand(0)));
}

bool PadOnlyCrops(Simplifier& s, Op pad) {
  const Op x = pad->operand(0);
  if (x->shape().dimensions() == pad->shape().dimensions()) return false;
  Ranges ranges;
  for (int64_t i = 0; i < x->shape().rank(); ++i) {
    const auto& [low, high, interior] = PaddingOf(pad)[i];
    if (low > 0 || high > 0 || interior != 0) return false;
    ranges.push_back({-low, x->shape().dimension(i) + high});
  }
  return s.Rebuild(
      {kPadOnlyCrops, pad},
      Sentence("$0 has only negative padding, which crops $1, so it is a slice.", pad, x),
      [&](HloBuilder& b) { return b.Slice(x, std::move(ranges)); });
}

bool PadOfPad(Simplifier& s, Op outer) {
  const Op inner = outer->operand(0);
  if (!s.Is(inner, Opcode::kPad)) return false;
  const auto decline = [&](absl::string_view why) {
    return s.Decline(kPadOfPad, outer, Sentence(why, outer, inner));
  };
  const Op value = outer->operand(1);
  const Literal* ours = s.Splat(value);
  const Literal* theirs = s.Splat(inner->operand(1));
  if (value != inner->operand(1) && (ours == nullptr || theirs == nullptr || *ours != *theirs)) {
    return decline("$1 and $0 may pad with different values.");
  }
  std::vector<PaddingDimension> padding = PaddingOf(inner);
  for (size_t i = 0; i < padding.size(); ++i) {
    const PaddingDimension& more = PaddingOf(outer)[i];
    if (padding[i].low < 0 || padding[i].high < 0) {
      return decline(
          "$1 crops, and one pad in place of it and $0 could bring the cropped elements back.");
    }
    if (more.interior != 0) return decline("$0 also pads between the elements that $1 added.");
    padding[i].low += more.low;
    padding[i].high += more.high;
  }
  return s.Reroute({kPadOfPad, outer, {inner}}, {inner->operand(0), value},
                   PadAttributes{std::move(padding)},
                   Sentence("$1 and $0 pad $2 with the same value, so their widths add up.", outer,
                            inner, inner->operand(0)));
}

bool ConcatenateOne(Simplifier& s, Op joined) {
  return joined->operand_count() == 1 &&
         s.Forward({kConcatenateOne, joined}, joined->operand(0),
                   Sentence("$0 has only the one piece $1.", joined, joined->operand(0)));
}

bool ConcatenateEmpty(Simplifier& s, Op joined) {
  const auto empty = std::find_if(joined->operands().begin(), joined->operands().end(), IsEmpty);
  if (empty == joined->operands().end()) return false;
  Instructions pieces(joined->operands().begin(), joined->operands().end());
  std::erase_if(pieces, IsEmpty);
  return s.Reroute(
      {kConcatenateEmpty, joined}, pieces, joined->attributes(),
      Sentence("Pieces with no elements, like $1, add nothing to $0.", joined, *empty));
}

bool ConcatenateNested(Simplifier& s, Op joined) {
  if (joined->operand_count() > kMaxPieces) return false;
  Instructions pieces;
  Instructions nested;
  for (const Op piece : joined->operands()) {
    if (piece->uses().size() == 1 && IsNarrowConcatenate(s, piece) &&
        AxisOf(piece) == AxisOf(joined)) {
      nested.push_back(piece);
      absl::c_copy(piece->operands(), std::back_inserter(pieces));
    } else {
      pieces.push_back(piece);
    }
  }
  return !nested.empty() &&
         s.Reroute(
             {kConcatenateNested, joined, nested}, pieces, joined->attributes(),
             Sentence(
                 "$1 joins along the same dimension as $0, which can take its pieces directly.",
                 joined, nested.front()));
}

// concatenate(x[0:2], x[2:5]) => x[0:5]
bool ConcatenateSlices(Simplifier& s, Op joined) {
  const auto is_slice = [&](Op each) { return s.Is(each, Opcode::kSlice); };
  if (!absl::c_all_of(joined->operands(), is_slice)) return false;
  const int64_t axis = AxisOf(joined);
  const Op x = joined->operand(0)->operand(0);
  Ranges whole = RangesOf(joined->operand(0));
  whole[axis].limit = whole[axis].start;
  for (const Op piece : joined->operands()) {
    Ranges next = whole;
    next[axis] = {whole[axis].limit, RangesOf(piece)[axis].limit};
    if (piece->operand(0) != x || RangesOf(piece) != next) return false;
    whole[axis].limit = next[axis].limit;
  }
  return s.Rebuild(
      {kConcatenateSlices, joined,
       Instructions(joined->operands().begin(), joined->operands().end())},
      Sentence("$0 joins neighbouring slices of $1 in their order, so it is one slice.", joined, x),
      [&](HloBuilder& b) { return b.Slice(x, std::move(whole)); });
}

}  // namespace

bool SimplifySlicing(Simplifier& s, Op op) {
  if (IsEmpty(op)) return false;  // Those are for zero_sized_hlo_elimination.
  switch (op->opcode()) {
    case Opcode::kSlice:
      return SliceWhole(s, op) || SliceOfSlice(s, op) || SliceOfBroadcast(s, op) ||
             SliceOfConcatenate(s, op) || SliceOfPad(s, op);
    case Opcode::kDynamicSlice:
      return SliceWhole(s, op) || SliceOfBroadcast(s, op) || ConstantStarts(s, op);
    case Opcode::kDynamicUpdateSlice:
      return UpdateWhole(s, op);
    case Opcode::kPad:
      return PadNothing(s, op) || PadOnlyCrops(s, op) || PadOfPad(s, op);
    case Opcode::kConcatenate:
      return ConcatenateOne(s, op) || ConcatenateEmpty(s, op) || ConcatenateNested(s, op) ||
             ConcatenateSlices(s, op);
    default:
      return false;
  }
}

}  // namespace hloscope::peephole
