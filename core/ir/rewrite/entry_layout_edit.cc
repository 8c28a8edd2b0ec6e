#include "core/ir/rewrite/entry_layout_edit.h"

#include <string>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/ir/rewrite/rewriter.h"

namespace hloscope {
namespace {

constexpr Rule kEntryLayout{"entry-layout"};

absl::Status Change(const EntryLayoutEdit& change, ShapeLayout& boundary) {
  switch (change.action) {
    case EntryLayoutEdit::Action::kSet:
      return boundary.ResetLayout(change.layout, change.index);
    case EntryLayoutEdit::Action::kSetToDefault:
      return boundary.SetToDefaultLayout(change.index);
    case EntryLayoutEdit::Action::kClear:
      break;
  }
  return boundary.Clear(change.index);
}

}  // namespace

absl::StatusOr<RewriteLog> EditEntryLayout(const EntryLayoutEdit& change, HloModule& module) {
  const HloComputation& entry = *module.entry();
  const ComputationLayout before = module.header().entry_layout;
  const std::optional<int64_t> number = change.parameter;
  if (number &&
      (*number < 0 || *number >= entry.parameter_count() || *number >= before.parameters.size())) {
    return Invalid("%s has no parameter %d", entry.name(), *number);
  }
  ComputationLayout after = before;
  ShapeLayout& boundary = number ? after.parameters[*number] : after.result;
  HLOSCOPE_RETURN_IF_ERROR(Change(change, boundary));
  if (after == before) return RewriteLog();

  const HloInstruction* at = number ? entry.parameter(*number) : entry.root();
  const std::string why = absl::StrFormat(
      "%s%s %s is now %s in the entry layout.",
      change.index.empty() ? "The" : absl::StrCat("Element ", Braced(change.index), " of the"),
      number ? " parameter" : " result", at->Ref(),
      boundary.shape().Subshape(change.index).ToString());
  Rewriter rewriter(module);
  HLOSCOPE_RETURN_IF_ERROR(rewriter.Run(kEntryLayout.name, [&](Rewriter&) {
    return rewriter.Apply(kEntryLayout, at, why, [&](Edit& edit) { edit.SetEntryLayout(after); });
  }));
  return std::move(rewriter).TakeLog();
}

}  // namespace hloscope
