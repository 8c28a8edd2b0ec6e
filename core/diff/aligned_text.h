#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/diff/module_diff.h"

namespace hloscope {

// One row of a text diff, without its text.
struct TextRow {
  enum class Kind : uint8_t {
    kContext,
    kRemoved,  // A changed or a moved instruction has one row of this kind and one of the next.
    kAdded,
    kComputation,  // The header of a computation.
    kCollapsed,    // Stands for a stretch of unchanged rows.
  };

  Kind kind = Kind::kContext;
  Side side = Side::kAfter;  // Whose text it shows.
  // Indices into ModuleDiff's lists, or -1. A row with neither shows part of the module's header.
  int32_t computation = -1;
  int32_t instruction = -1;
  int32_t hidden_count = 0;  // kCollapsed: how many rows it stands for.
  int32_t position = 0;      // Among all rows when none is collapsed.
};

struct TextLine {
  struct Range {
    size_t begin = 0;  // In bytes.
    size_t end = 0;
    bool operator==(const Range&) const = default;
  };

  std::string text;            // With no indent, sign or newline.
  std::vector<Range> changed;  // The words that differ from the other side's. Names do not.
};

// The text of both modules, aligned by their matching, with unchanged stretches collapsed. Making
// it prints nothing: a row's text is made when it is asked for, with large constants left out, and
// of a wide tuple that changed, the elements that did not.
class AlignedText {
 public:
  // `context` unchanged rows stay visible on each side of a change.
  explicit AlignedText(std::shared_ptr<const ModuleDiff> diff, int context = 3);

  const ModuleDiff& diff() const { return *diff_; }
  const std::vector<TextRow>& rows() const { return rows_; }
  TextLine LineOf(const TextRow& row) const;
  // The instruction that a row shows, or null.
  const HloInstruction* InstructionOf(const TextRow& row) const;

  // The row that shows an instruction of either module, or the collapsed row that hides it.
  std::optional<size_t> Find(const HloInstruction* instruction) const;
  // Replaces a collapsed row with its hidden_count rows.
  void Expand(size_t row);

 private:
  void AddRows(int32_t computation);
  void Collapse(int context);

  std::shared_ptr<const ModuleDiff> diff_;
  std::vector<TextRow> all_;
  std::vector<TextRow> rows_;
  std::vector<int32_t> positions_[2];  // For each side, by index into ModuleDiff::instructions.
};

}  // namespace hloscope
