#include "core/ir/rewrite/entry_layout_edit.h"

#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/status_macros.h"
#include "core/ir/inference/shape_agreement.h"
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

bool LieAlike(const InputOutputAlias& alias, const ComputationLayout& layout) {
  if (alias.parameter < 0 || alias.parameter >= layout.parameters.size()) return false;
  const Shape& input = layout.parameters[alias.parameter].shape();
  const Shape& output = layout.result.shape();
  return input.HasSubshape(alias.parameter_index) && output.HasSubshape(alias.output_index) &&
         EqualInMemory(input.Subshape(alias.parameter_index), output.Subshape(alias.output_index));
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
    return rewriter.Apply(kEntryLayout, at, why, [&](Edit& edit) {
      edit.header().entry_layout = after;
      std::erase_if(edit.header().input_output_aliases, [&](const InputOutputAlias& alias) {
        if (LieAlike(alias, after) || !LieAlike(alias, before)) return false;
        edit.Remark(
            absl::StrFormat("Output %s no longer aliases parameter %d: their layouts differ.",
                            Braced(alias.output_index), alias.parameter));
        return true;
      });
    });
  }));
  return std::move(rewriter).TakeLog();
}

}  // namespace hloscope
