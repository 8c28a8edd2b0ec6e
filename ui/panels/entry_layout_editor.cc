#include "ui/panels/entry_layout_editor.h"

#include "core/io/text/parser.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {

using Action = EntryLayoutEdit::Action;

EntryLayoutEditor::EntryLayoutEditor(Workspace& workspace) : workspace_(workspace) {
  layout_->setFont(CodeFont());
  layout_->setAccessibleName(tr("Layout"));
  QHBoxLayout* buttons = NewRow(nullptr, {}, 6);
  buttons->addWidget(NewButton(tr("Set"), "set-layout", [this] { Preview(Action::kSet); }));
  buttons->addWidget(
      NewButton(tr("Default"), "default-layout", [this] { Preview(Action::kSetToDefault); }));
  buttons->addWidget(NewButton(tr("Clear"), "clear-layout", [this] { Preview(Action::kClear); }));
  QVBoxLayout* column = NewColumn(this, {15, 10, 15, 10}, 6);
  AddWidgets(column, {NewHeading(tr("Entry layout")), part_, layout_, note_});
  column->addLayout(buttons);

  connect(part_, &QComboBox::activated, this, &EntryLayoutEditor::ShowPart);
  connect(layout_, &QLineEdit::returnPressed, this, [this] { Preview(Action::kSet); });
  workspace.notifier.Listen(this, Change::kPlace | Change::kProposal,
                            [this] { FollowSelection(); });
  hide();
}

void EntryLayoutEditor::FollowSelection() {
  const HloInstruction* selection = workspace_.navigator.selection();
  parts_.clear();
  part_->clear();
  const auto add = [&](std::optional<int64_t> parameter, const ShapeLayout& boundary) {
    boundary.shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& leaf) {
      if (leaf.rank() == 0 || !selection->shape().HasSubshape(index)) return;
      parts_.push_back({parameter, index, leaf, selection->shape().Subshape(index)});
      part_->addItem((parameter ? tr("parameter %1").arg(*parameter) : tr("result")) +
                     (index.empty() ? QString() : Q(" " + Braced(index))) + Q(": ") +
                     Q(leaf.ToStringWithoutLayout()));
    });
  };
  if (selection != nullptr && selection->parent()->is_entry() &&
      workspace_.document.view().is_plain()) {
    const ComputationLayout& layout = selection->parent()->parent()->header().entry_layout;
    if (selection->opcode() == Opcode::kParameter &&
        selection->parameter_number() < layout.parameters.size()) {
      add(selection->parameter_number(), layout.parameters[selection->parameter_number()]);
    }
    if (selection->is_root()) add(std::nullopt, layout.result);
  }
  setVisible(!parts_.empty());
  if (!parts_.empty()) ShowPart();
}

void EntryLayoutEditor::ShowPart() {
  const Part& part = parts_[part_->currentIndex()];
  layout_->setText(part.boundary.layout() ? Q(part.boundary.layout()->ToString()) : QString());
  MarkInvalid(layout_, false);
  if (ShapeLayout(part.boundary).MatchesLayoutInShape(part.inside)) {
    note_->setText(tr("It matches the instruction."));
  } else {
    note_->setText(tr("It differs from the instruction's %1.").arg(Q(part.inside.ToString())));
  }
}

void EntryLayoutEditor::Preview(Action action) {
  const Part& part = parts_[part_->currentIndex()];
  EntryLayoutEdit edit{part.parameter, part.index, action};
  if (action == Action::kSet) {
    const absl::StatusOr<Shape> shape =
        ParseShape(part.boundary.ToStringWithoutLayout() + layout_->text().toStdString());
    if (!shape.ok() || !shape->layout()) {
      MarkInvalid(layout_, true);
      return note_->setText(
          shape.ok()
              ? tr("Type a layout, such as %1.").arg(Q(part.boundary.LayoutOrDefault().ToString()))
              : Q(shape.status().message()));
    }
    edit.layout = *shape->layout();
  }
  workspace_.document.Preview([stage = workspace_.document.current(), edit](const Cancellation&) {
    return PreviewEntryLayout(stage, edit);
  });
}

}  // namespace hloscope
