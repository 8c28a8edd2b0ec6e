#include "core/diff/wide_lists.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace hloscope {
namespace {

constexpr int64_t kMaxPrintedWhole = 6;

// Of lists of one length, those that differ in place. Otherwise, all between what they both begin
// with and what they both end with.
std::string OwnItems(int64_t ours, int64_t theirs,
                     absl::FunctionRef<bool(int64_t, int64_t)> are_same,
                     absl::FunctionRef<std::string(int64_t)> text_of) {
  const int64_t shorter = std::min(ours, theirs);
  int64_t head = 0;
  int64_t tail = 0;
  while (head < shorter && are_same(head, head)) ++head;
  while (head + tail < shorter && are_same(ours - 1 - tail, theirs - 1 - tail)) ++tail;
  std::vector<std::string> items;
  int64_t next = 0;
  for (int64_t i = head; i < ours - tail; ++i) {
    if (ours == theirs && are_same(i, i)) continue;
    items.push_back(i == next ? text_of(i) : absl::StrCat("…, /*index=", i, "*/", text_of(i)));
    next = i + 1;
  }
  if (next < ours) items.emplace_back("…");
  return absl::StrJoin(items, ", ");
}

}  // namespace

std::optional<std::string> DifferingElements(const InstructionDiff& entry, Side side) {
  const Shape& ours = entry.on(side)->shape();
  const Shape& theirs = entry.on(Other(side))->shape();
  if (!ours.is_tuple() || !theirs.is_tuple() ||
      std::max(ours.tuple_size(), theirs.tuple_size()) <= kMaxPrintedWhole) {
    return std::nullopt;
  }
  const auto are_same = [&](int64_t i, int64_t j) {
    return EqualInMemory(ours.element(i), theirs.element(j));
  };
  const auto text_of = [&](int64_t i) { return ours.element(i).ToString(); };
  return absl::StrCat("(", OwnItems(ours.tuple_size(), theirs.tuple_size(), are_same, text_of),
                      ")");
}

std::optional<std::string> DifferingOperands(const ModuleDiff& diff, const InstructionDiff& entry,
                                             Side side) {
  const Op ours = entry.on(side);
  const Op theirs = entry.on(Other(side));
  if (std::max(ours->operand_count(), theirs->operand_count()) <= kMaxPrintedWhole)
    return std::nullopt;
  const auto are_same = [&](int64_t i, int64_t j) {
    return diff.IndexOf(ours->operand(i)) == diff.IndexOf(theirs->operand(j));
  };
  return OwnItems(ours->operand_count(), theirs->operand_count(), are_same,
                  [&](int64_t i) { return ours->operand(i)->Ref(); });
}

FieldChange Abridged(const ModuleDiff& diff, const InstructionDiff& entry, FieldChange change) {
  for (const Side side : kSides) {
    std::optional<std::string> text;
    if (change.field == "shape") text = DifferingElements(entry, side);
    if (change.field == "operands") text = DifferingOperands(diff, entry, side);
    if (text) (side == Side::kBefore ? change.before : change.after) = *std::move(text);
  }
  return change;
}

}  // namespace hloscope
