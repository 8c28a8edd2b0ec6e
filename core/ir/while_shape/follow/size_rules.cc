#include "core/ir/while_shape/follow/size_rules.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/ir/while_shape/follow/size_arithmetic.h"

namespace hloscope::while_shape {
namespace {

using RelationKind = DimensionRelation::Kind;

// size * numerator / denominator, if that is whole.
std::optional<int64_t> Scaled(int64_t size, int64_t numerator, int64_t denominator) {
  const Wide product = Wide(size) * numerator;
  if (denominator == 0 || product % denominator != 0) return std::nullopt;
  return Narrowed(product / denominator);
}

Dims Listed(const Sizes& sizes, int64_t Size::* field) {
  Dims list;
  for (const Size& each : sizes) list.push_back(each.*field);
  return list;
}

int64_t StrideOf(const Sizes& sizes, size_t i) {
  return Product(DimSpan(Listed(sizes, &Size::old_size)).subspan(i + 1));
}

RuleOutcome Stuck(std::string obstacle) { return {.obstacle = std::move(obstacle)}; }

RuleOutcome Join(Sizes& parts, Size& whole) {
  Wide sum = 0;
  Wide free = 0;
  for (const Size& part : parts) {
    sum += part.size;
    free += part.is_settled ? 0 : part.size;
  }
  if (!whole.is_settled) whole.size = Narrowed(sum);
  const int64_t extra = Narrowed(whole.size - sum);
  if (extra == 0) return {};

  const auto scaled = [&](const Size& part) {
    return Scaled(part.size, Narrowed(free + extra), Narrowed(free));
  };
  Size* largest = nullptr;
  bool all_scale = true;
  int free_parts = 0;
  for (Size& part : parts) {
    if (part.is_settled) continue;
    ++free_parts;
    all_scale &= part.size > 1 && scaled(part).value_or(0) > 0;
    if (largest == nullptr || part.size > largest->size) largest = &part;
  }
  if (largest == nullptr || largest->size + extra < 1 || (largest->size == 1 && free_parts > 1)) {
    return Stuck(absl::StrFormat(
        "has pieces of %s, which cannot make %d. It would take another number of pieces, from the "
        "program's source",
        absl::StrJoin(Listed(parts, &Size::size), " + "), whole.size));
  }
  if (!all_scale || free_parts == 1) {
    largest->size += extra;
    return {.guess = "The largest piece is taken to make up the difference."};
  }
  for (Size& part : parts) part.size = part.is_settled ? part.size : *scaled(part);
  return {.guess = "The pieces are taken to keep their proportions."};
}

// Carries what changes in `source` over to the dimensions of `target` that count the same elements.
class Regrouping {
 public:
  Regrouping(Sizes& target, RuleOutcome& outcome) : target_(target), outcome_(outcome) {}

  void Carry(const Sizes& source) {
    for (size_t i = 0; i < source.size(); ++i) {
      if (!source[i].is_settled) continue;
      const Factors whole = {{1, source[i].old_size, source[i].size}};
      for (Factor factor : source[i].factors.empty() ? whole : source[i].factors) {
        factor.stride = Product({factor.stride, StrideOf(source, i)});
        Place(factor);
      }
    }
  }

 private:
  // Most major first. A dimension of size 1 lies between two others, and may be merged into either.
  std::vector<size_t> Candidates(const Factor& factor) {
    const int64_t end = Product({factor.stride, factor.old_size});
    std::vector<size_t> overlapping;
    std::vector<size_t> ones;
    std::vector<size_t> beside;
    for (size_t j = 0; j < target_.size(); ++j) {
      const int64_t low = StrideOf(target_, j);
      const int64_t high = Product({low, target_[j].old_size});
      if (low == high) {
        if (low == factor.stride && !target_[j].is_one_place) ones.push_back(j);
      } else if (low < end && factor.stride < high) {
        overlapping.push_back(j);
      } else if (low == end || high == end) {
        beside.insert(beside.begin(), j);
      }
    }
    if (factor.old_size != 1 || !overlapping.empty()) return overlapping;
    if (!ones.empty()) return ones;
    outcome_.guess = "It leaves out a dimension of size 1, which is taken to join its neighbour.";
    return beside;
  }

  void Place(const Factor& factor) {
    std::vector<size_t> candidates = Candidates(factor);
    absl::c_stable_partition(candidates, [&](size_t j) { return !target_[j].has_failed; });
    if (absl::c_any_of(candidates, [&](size_t j) { return target_[j].is_settled; })) return;
    for (const size_t j : candidates) {
      Size& size = target_[j];
      const std::optional<int64_t> scaled = Scaled(size.size, factor.size, factor.old_size);
      if (!scaled) continue;
      const int64_t stride = StrideOf(target_, j);
      const bool lies_within = factor.old_size == 1 || candidates.size() == 1;
      if (lies_within && factor.stride % stride == 0) {
        size.factors.push_back({factor.stride / stride, factor.old_size, factor.size});
      } else {
        size.factors.push_back({1, size.size, *scaled});
      }
      size.size = *scaled;
      if (candidates.size() > 1 && outcome_.guess.empty()) {
        outcome_.guess = "Of those that it is split into, the first that can is taken to change.";
      }
      return;
    }
  }

  Sizes& target_;
  RuleOutcome& outcome_;
};

// JAX writes a broadcast into new dimensions of size 1 as a reshape. These are the ones that grow.
Dims BroadcastDimensions(const Sizes& from, const Sizes& to) {
  Dims grown;
  for (size_t j = 0; j < to.size(); ++j) {
    if (to[j].old_size != 1 || !to[j].is_settled) continue;
    bool has_source = false;
    for (size_t i = 0; i < from.size(); ++i) {
      has_source |= from[i].old_size == 1 && StrideOf(from, i) == StrideOf(to, j);
    }
    if (!has_source) grown.push_back(static_cast<int64_t>(j));
  }
  return grown;
}

RuleOutcome Regroup(Sizes& from, Sizes& to, bool may_broadcast) {
  const auto count = [](const Sizes& sizes) { return Product(Listed(sizes, &Size::size)); };
  RuleOutcome outcome;
  if (count(from) != count(to) && Product(Listed(from, &Size::old_size)) != 0) {
    Regrouping(to, outcome).Carry(from);
    const Dims grown = BroadcastDimensions(from, to);
    if (count(from) != count(to) && may_broadcast && !grown.empty()) {
      Sizes rest = to;
      for (const int64_t j : grown) rest[j] = {1, 1};
      if (count(from) != count(rest)) Regrouping(from, outcome).Carry(rest);
      if (count(from) == count(rest)) {
        return {
            .guess = "It adds a dimension of size 1, and is taken to be a broadcast along that.",
            .broadcasts_along = grown};
      }
    }
    if (count(from) != count(to)) Regrouping(from, outcome).Carry(to);
  }
  if (count(from) == count(to)) return outcome;
  const auto show = [](const Sizes& sizes, int64_t Size::* field) {
    return absl::StrJoin(Listed(sizes, field), ",");
  };
  const bool both_change = absl::c_any_of(from, std::mem_fn(&Size::is_settled)) &&
                           absl::c_any_of(to, std::mem_fn(&Size::is_settled));
  return Stuck(absl::StrFormat(
      "turns [%s] into [%s], and cannot turn [%s] into [%s]. %s", show(from, &Size::old_size),
      show(to, &Size::old_size), show(from, &Size::size), show(to, &Size::size),
      both_change || from.empty() || to.empty()
          ? "The program counts on the old size here, so its source has to change"
          : "Choose a size that divides in the same way"));
}

// JAX writes x[0] as a slice and a squeeze, and leaves the slice out if x has one element. Any
// other reshape to a scalar may be a sum, or NumPy's stretching, and is not taken for it.
bool IsFirstOfOneElement(const HloInstruction& op) {
  if (op.opcode() != Opcode::kReshape || !op.shape().is_scalar()) return false;
  const Opcode maker = op.operand(0)->opcode();
  if (maker == Opcode::kSlice || maker == Opcode::kDynamicSlice || maker == Opcode::kGather) {
    return false;
  }
  const std::string& origin = op.metadata().op_name;
  return origin.empty() ? absl::StartsWith(op.name(), "squeeze")
                        : absl::EndsWith(origin, "squeeze");
}

RuleOutcome Slice(const SliceRange& range, Size& whole, Size& part) {
  const bool stretches = LimitMoves(range, whole.old_size) && !StartMoves(range, whole.old_size);
  if (whole.is_settled && part.is_settled) return {};
  if (whole.is_settled) {
    part.size = LengthOf(MovedRange(range, whole));
  } else {
    const int64_t extra = Narrowed(Wide(part.size - part.old_size) * range.stride);
    if (stretches || range.limit + extra > whole.size) whole.size += extra;
  }
  if (stretches) return {.guess = "It is taken to leave out as much as before, at both ends."};
  return {.guess = StartMoves(range, whole.old_size)
                       ? "It is taken to keep its distance from the end."
                       : "It is taken to keep its distance from the start."};
}

RuleOutcome Pad(const PaddingDimension& padding, Size& bare, Size& padded) {
  if (!padded.is_settled) {
    padded.size = PaddedSize(bare.size, padding);
  } else if (!bare.is_settled && bare.size < padded.size &&
             Wide(padding.low) + padding.high > bare.size) {
    return {};  // It puts a small piece in its place, as the gradient of x[-1] does.
  } else if (!bare.is_settled) {
    bare.size = std::max<int64_t>(
        1, bare.size + (padded.size - padded.old_size) / Narrowed(Wide(padding.interior) + 1));
  }
  return {.needs_other_attributes = PaddedSize(bare.size, padding) != padded.size};
}

RuleOutcome Slide(const WindowDimension& window, Sizes& from, Size& places) {
  Size& base = from[0];
  // Where image and kernel both change, it is a kernel's gradient, whose size has nothing to do
  // with the image's.
  const bool is_gradient = from.size() > 1 && base.is_settled && from[1].is_settled;
  if (!places.is_settled && !is_gradient) {
    places.size = PlacesOf(base.size, ResizedWindow(window, from));
  } else if (!base.is_settled) {
    base.size +=
        Narrowed(Wide(places.size - places.old_size) * window.stride / window.base_dilation);
  }
  return {.needs_other_attributes =
              PlacesOf(base.size, ResizedWindow(window, from)) != places.size};
}

RuleOutcome KeepRatio(Size& a, Size& b) {
  const Size& known = a.is_settled ? a : b;
  Size& other = a.is_settled ? b : a;
  const std::optional<int64_t> scaled = Scaled(other.old_size, known.size, known.old_size);
  if (scaled && (!other.is_settled || other.size == *scaled)) {
    other.size = *scaled;
    return {};
  }
  return Stuck(absl::StrFormat(
      "needs %d and %d to keep their ratio, which %d and %d do not. Choose a multiple of %d",
      known.old_size, other.old_size, known.size, other.size,
      known.old_size / std::max<int64_t>(1, std::gcd(known.old_size, other.old_size))));
}

RuleOutcome Contain(Size& array, const Size& window) {
  if (array.is_settled || window.size <= array.size) return {};
  array.size = Scaled(array.size, window.size, window.old_size).value_or(window.size);
  return {.guess = "The window no longer fits, so the array is taken to grow in proportion."};
}

}  // namespace

RuleOutcome ApplySizeRule(RelationKind kind, const HloInstruction& op,
                          const DimensionRelation& relation, Sizes& from, Sizes& to) {
  switch (kind) {
    case RelationKind::kJoined:
      return Join(from, to[0]);
    case RelationKind::kRegrouped:
      if (IsFirstOfOneElement(op)) {
        return {.guess = "It is taken to be x[0], so it reads none of the new elements.",
                .reads_first_element = true};
      }
      return Regroup(from, to, op.opcode() == Opcode::kReshape);
    case RelationKind::kSliced:
      return Slice(op.attributes<SliceAttributes>().ranges[relation.position], from[0], to[0]);
    case RelationKind::kPadded:
      return Pad(op.attributes<PadAttributes>().padding[relation.position], from[0], to[0]);
    case RelationKind::kWindowed:
      return Slide(WindowOf(op, relation.position), from, to[0]);
    case RelationKind::kScaled:
      return KeepRatio(from[0], to[0]);
    case RelationKind::kIndexed:
      return to.empty() ? RuleOutcome() : Contain(from[0], to[0]);
    default:
      return Stuck(absl::StrFormat(
          "%s this dimension, so its size is the op's own. Another size takes another op, from the "
          "program's source",
          relation.role));
  }
}

Instructions SplitPieces(Op slice, int32_t dimension) {
  const auto range_of = [&](Op each) {
    return each->attributes<SliceAttributes>().ranges[dimension];
  };
  const Shape& whole = slice->operand(0)->shape();
  std::map<int64_t, Op> by_start;
  std::map<int64_t, Op> by_limit;
  for (const Op user : slice->operand(0)->Users()) {
    const auto* other = user->attributes().get_if<SliceAttributes>();
    if (other == nullptr || std::ssize(other->ranges) != whole.rank() ||
        user->shape().rank() != whole.rank()) {
      continue;
    }
    const SliceRange range = range_of(user);
    if (range.stride != 1 || range.limit <= range.start) continue;
    by_start.emplace(range.start, user);
    by_limit.emplace(range.limit, user);
  }
  if (range_of(slice).stride != 1 || range_of(slice).limit <= range_of(slice).start) return {};
  Instructions pieces = {slice};
  for (int64_t at = 0; (at = range_of(pieces.back()).start) > 0; pieces.push_back(by_limit[at])) {
    if (!by_limit.contains(at)) return {};
  }
  absl::c_reverse(pieces);
  for (int64_t at = 0; (at = range_of(pieces.back()).limit) < whole.dimension(dimension);
       pieces.push_back(by_start[at])) {
    if (!by_start.contains(at)) return {};
  }
  return pieces.size() > 1 ? pieces : Instructions();
}

}  // namespace hloscope::while_shape
