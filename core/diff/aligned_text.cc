#include "core/diff/aligned_text.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "core/base/wording.h"
#include "core/diff/wide_lists.h"
#include "core/io/text/printer.h"

namespace hloscope {
namespace {

using Kind = TextRow::Kind;
using Words = std::vector<absl::string_view>;
using Renames = absl::flat_hash_map<std::string, std::string>;

// Names, numbers and keywords, and each other character on its own.
Words SplitWords(absl::string_view text) {
  const auto in_word = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-' || c == '%' || c >= 0x80;
  };
  Words words;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    ++end;
    while (in_word(text[begin]) && end < text.size() && in_word(text[end])) ++end;
    words.push_back(text.substr(begin, end - begin));
  }
  return words;
}

// Which of `ours` are outside a longest subsequence that both have. Where that would be slow to
// find, as between wide tuples, words are compared by position or else all count as different.
std::vector<bool> FindDifferent(const Words& ours, const Words& theirs) {
  constexpr size_t kMaxCells = 1 << 16;
  size_t head = 0;
  size_t n = ours.size();
  size_t m = theirs.size();
  while (n > 0 && m > 0 && ours[head] == theirs[head]) ++head, --n, --m;
  while (n > 0 && m > 0 && ours[head + n - 1] == theirs[head + m - 1]) --n, --m;
  const auto same = [&](size_t i, size_t j) { return ours[head + i] == theirs[head + j]; };

  std::vector<bool> different(ours.size());
  if (n * m > kMaxCells) {
    for (size_t i = 0; i < n; ++i) different[head + i] = n != m || !same(i, i);
    return different;
  }
  std::vector<int> lengths((n + 1) * (m + 1));
  const auto length = [&](size_t i, size_t j) -> int& { return lengths[i * (m + 1) + j]; };
  for (size_t i = n; i-- > 0;) {
    for (size_t j = m; j-- > 0;) {
      length(i, j) =
          same(i, j) ? length(i + 1, j + 1) + 1 : std::max(length(i + 1, j), length(i, j + 1));
    }
  }
  for (size_t i = 0, j = 0; i < n;) {
    if (j < m && same(i, j)) {
      ++i, ++j;
    } else if (j < m && length(i, j + 1) > length(i + 1, j)) {
      ++j;
    } else {
      different[head + i++] = true;
    }
  }
  return different;
}

// `renames` gives our name for each name of theirs.
TextLine MarkChanges(std::string text, absl::string_view other, const Renames& renames) {
  const Words ours = SplitWords(text);
  Words theirs = SplitWords(other);
  for (absl::string_view& word : theirs) {
    if (const auto found = renames.find(word); found != renames.end()) word = found->second;
  }
  const std::vector<bool> different = FindDifferent(ours, theirs);
  std::vector<TextLine::Range> ranges;
  for (size_t i = 0; i < ours.size(); ++i) {
    if (!different[i]) continue;
    const size_t begin = ours[i].data() - text.data();
    if (i == 0 || !different[i - 1]) ranges.push_back({begin, begin});
    ranges.back().end = begin + ours[i].size();
  }
  return {std::move(text), std::move(ranges)};
}

Renames RenamesOf(const ModuleDiff& diff, const HloInstruction* theirs, Side our_side) {
  Renames renames;
  const auto add = [&](const auto* named) {
    const auto* ours = diff.Of(named).on(our_side);
    renames[named->Ref()] = ours != nullptr ? ours->Ref() : "";
  };
  add(theirs);
  for (const HloInstruction* operand : theirs->operands()) add(operand);
  for (const HloInstruction* predecessor : theirs->control_predecessors()) add(predecessor);
  for (const HloComputation* callee : theirs->callees()) add(callee);
  return renames;
}

// Of an instruction that has changed.
std::string ChangedLine(const ModuleDiff& diff, const InstructionDiff& entry, Side side,
                        const PrintOptions& options) {
  const Op op = entry.on(side);
  const std::optional<std::string> shape = DifferingElements(entry, side);
  const std::optional<std::string> operands = DifferingOperands(diff, entry, side);
  if ((!shape && !operands) || op->opcode() == Opcode::kConstant)
    return PrintInstruction(*op, options);
  std::string line =
      absl::StrCat(op->is_root() ? "ROOT " : "", op->Ref(), " = ",
                   shape ? *shape : op->shape().ToString(), " ", op->opcode_spelling(), "(",
                   op->opcode() == Opcode::kParameter ? absl::StrCat(op->parameter_number())
                   : operands                         ? *operands
                                                      : JoinRefs(op->operands()),
                   ")");
  for (const auto& [key, value] : PrintAttributes(*op, options))
    absl::StrAppend(&line, ", ", key, "=", value);
  return line;
}

TextLine HeaderLine(const FieldChange& change, Side side) {
  const auto line = [&](Side of) {
    const std::string& value = of == Side::kBefore ? change.before : change.after;
    return absl::StrCat(change.field, "=", value.empty() ? "(none)" : value);
  };
  return MarkChanges(line(side), line(Other(side)), {});
}

}  // namespace

AlignedText::AlignedText(std::shared_ptr<const ModuleDiff> diff, int context)
    : diff_(std::move(diff)) {
  for (std::vector<int32_t>& positions : positions_) positions.resize(diff_->instructions.size());
  for (size_t i = 0; i < diff_->header_changes.size(); ++i) {
    all_.push_back({Kind::kRemoved, Side::kBefore});
    all_.push_back({Kind::kAdded, Side::kAfter});
  }
  for (int32_t i = 0; i < std::ssize(diff_->computations); ++i) AddRows(i);
  for (int32_t position = 0; position < std::ssize(all_); ++position) {
    TextRow& row = all_[position];
    row.position = position;
    if (row.instruction < 0) continue;
    if (row.kind != Kind::kAdded) positions_[ToIndex(Side::kBefore)][row.instruction] = position;
    if (row.kind != Kind::kRemoved) positions_[ToIndex(Side::kAfter)][row.instruction] = position;
  }
  Collapse(context);
}

void AlignedText::AddRows(int32_t computation) {
  const ComputationDiff& pair = diff_->computations[computation];
  all_.push_back({Kind::kComputation, pair.after ? Side::kAfter : Side::kBefore, computation});
  for (const int32_t index : pair.instructions) {
    const InstructionDiff& entry = diff_->instructions[index];
    if (entry.state == DiffState::kUnchanged) {
      all_.push_back({Kind::kContext, Side::kAfter, computation, index});
      continue;
    }
    if (pair.Holds(entry, Side::kBefore)) {
      all_.push_back({Kind::kRemoved, Side::kBefore, computation, index});
    }
    if (pair.Holds(entry, Side::kAfter)) {
      all_.push_back({Kind::kAdded, Side::kAfter, computation, index});
    }
  }
}

void AlignedText::Collapse(int context) {
  const int64_t count = std::ssize(all_);
  std::vector<bool> visible(count);
  for (int64_t i = 0; i < count; ++i) {
    const TextRow& row = all_[i];
    if (row.kind == Kind::kComputation) {
      visible[i] = diff_->computations[row.computation].change_count > 0;
    } else if (row.kind != Kind::kContext) {
      for (int64_t j = std::max<int64_t>(i - context, 0); j <= i + context && j < count; ++j) {
        if (all_[j].computation == row.computation) visible[j] = true;
      }
    }
  }
  for (int32_t begin = 0, end = 0; begin < count; begin = end) {
    ++end;
    while (!visible[begin] && end < count && !visible[end]) ++end;
    if (end - begin == 1) {  // Hiding one row would save none.
      rows_.push_back(all_[begin]);
    } else {
      rows_.push_back({.kind = Kind::kCollapsed,
                       .computation = all_[begin].computation,
                       .hidden_count = end - begin,
                       .position = begin});
    }
  }
}

const HloInstruction* AlignedText::InstructionOf(const TextRow& row) const {
  return row.instruction < 0 ? nullptr : diff_->instructions[row.instruction].on(row.side);
}

TextLine AlignedText::LineOf(const TextRow& row) const {
  if (row.kind == Kind::kCollapsed) return {Count(row.hidden_count, "unchanged line")};
  if (row.computation < 0) return HeaderLine(diff_->header_changes[row.position / 2], row.side);
  if (row.kind == Kind::kComputation) {
    return {PrintComputationHeader(*diff_->computations[row.computation].on(row.side))};
  }
  const InstructionDiff& entry = diff_->instructions[row.instruction];
  PrintOptions options = PrintOptions::Brief();
  options.metadata =
      std::ranges::find(entry.changes, "metadata", &FieldChange::field) != entry.changes.end();
  if (entry.changes.empty()) return {PrintInstruction(*entry.on(row.side), options)};
  return MarkChanges(ChangedLine(*diff_, entry, row.side, options),
                     ChangedLine(*diff_, entry, Other(row.side), options),
                     RenamesOf(*diff_, entry.on(Other(row.side)), row.side));
}

std::optional<size_t> AlignedText::Find(const HloInstruction* instruction) const {
  const HloModule* module = instruction->parent()->parent();
  if (module != diff_->before.get() && module != diff_->after.get()) return std::nullopt;
  const size_t side = ToIndex(module == diff_->after.get() ? Side::kAfter : Side::kBefore);
  const int32_t entry = diff_->instruction_index[side][ToIndex(instruction->id())];
  const auto next =
      std::ranges::upper_bound(rows_, positions_[side][entry], {}, &TextRow::position);
  return next - rows_.begin() - 1;
}

void AlignedText::Expand(size_t row) {
  if (rows_[row].kind != Kind::kCollapsed) return;
  const auto first = all_.begin() + rows_[row].position;
  const auto last = first + rows_[row].hidden_count;
  rows_.insert(rows_.erase(rows_.begin() + static_cast<ptrdiff_t>(row)), first, last);
}

}  // namespace hloscope
