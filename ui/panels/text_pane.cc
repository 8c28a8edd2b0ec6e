#include "ui/panels/text_pane.h"

#include <QScrollBar>
#include <absl/algorithm/container.h>

#include "core/base/wording.h"
#include "core/io/text/printer.h"
#include "ui/text.h"

namespace hloscope {
namespace {

CodeLine LineOf(const AlignedText& diff, const TextRow& row) {
  using enum CodeLine::Kind;
  constexpr CodeLine::Kind kKinds[] = {kPlain, kRemoved, kAdded, kHeader};
  const TextLine source = diff.LineOf(row);
  if (row.kind == TextRow::Kind::kCollapsed) return {kNote, Q("··· " + source.text)};
  CodeLine line{kKinds[static_cast<int>(row.kind)], Q(source.text)};
  const auto column_of = [&](size_t byte) {
    const bool is_ascii = line.text.size() == source.text.size();
    return static_cast<int>(is_ascii ? byte
                                     : Q(absl::string_view(source.text.data(), byte)).size());
  };
  for (const auto& [begin, end] : source.changed)
    line.marked.emplace_back(column_of(begin), column_of(end));
  return line;
}

}  // namespace

TextPane::TextPane(Navigator& navigator, Notifier& notifier) : navigator_(navigator) {
  setObjectName(Q("text"));
  setAccessibleName(tr("HLO text"));
  notifier.Listen(this, Change::kPlace, [this](Changes changes) {
    if (changes & Change::kPicture) ShowPicture();
    FollowSelection();
  });
  connect(this, &CodeView::chosen, this, &TextPane::Choose);
  connect(this, &CodeView::activated, this,
          [this](int row) { navigator_.Enter(InstructionAt(row)); });
}

void TextPane::ShowPicture() {
  const View& view = navigator_.view();
  if (diff_ != nullptr && &diff_->diff() == view.diff.get()) return;
  verticalScrollBar()->setValue(0);
  if (view.diff != nullptr) {
    diff_ = std::make_unique<AlignedText>(view.diff);
    return ShowDiffRows();
  }
  diff_ = nullptr;
  const HloComputation* computation = navigator_.computation();
  instructions_.assign(computation->instructions().begin(), computation->instructions().end());
  const CodeLine header{CodeLine::Kind::kHeader, Q(PrintComputationHeader(*computation))};
  SetLines(static_cast<int>(instructions_.size()) + 1, [this, header](int row) {
    if (row == 0) return header;
    return CodeLine{.text = Q(PrintInstruction(*InstructionAt(row), PrintOptions::Brief()))};
  });
}

void TextPane::ShowDiffRows() {
  SetLines(static_cast<int>(diff_->rows().size()),
           [this](int row) { return LineOf(*diff_, diff_->rows()[row]); });
}

const HloInstruction* TextPane::InstructionAt(int row) const {
  if (row < 0) return nullptr;
  if (diff_ != nullptr) return diff_->InstructionOf(diff_->rows()[row]);
  return row > 0 ? instructions_[row - 1] : nullptr;
}

void TextPane::FollowSelection() {
  const HloInstruction* selection = navigator_.selection();
  if (selection == InstructionAt(current())) return;
  if (selection == nullptr) return SetCurrent(-1);
  if (diff_ == nullptr) {
    return SetCurrent(
        static_cast<int>(absl::c_find(instructions_, selection) - instructions_.begin()) + 1);
  }
  std::optional<size_t> row = diff_->Find(selection);
  if (row && diff_->rows()[*row].kind == TextRow::Kind::kCollapsed) {
    diff_->Expand(*row);
    ShowDiffRows();
    row = diff_->Find(selection);
  }
  SetCurrent(row ? static_cast<int>(*row) : -1);
}

void TextPane::Choose(int row) {
  if (diff_ != nullptr && diff_->rows()[row].kind == TextRow::Kind::kCollapsed) {
    diff_->Expand(row);
    ShowDiffRows();
    SetCurrent(row);
  }
  navigator_.GoTo(InstructionAt(row));
}

QString TextPane::SelectedText() const {
  QString text;
  const auto [first, last] = SelectedRange();
  for (int row = first; row >= 0 && row <= last; ++row) {
    const CodeLine line = LineAt(row);
    if (first != last && line.kind == CodeLine::Kind::kRemoved) text += Q("- ");
    if (first != last && line.kind == CodeLine::Kind::kAdded) text += Q("+ ");
    const HloInstruction* instruction = InstructionAt(row);
    text += (instruction != nullptr ? Q(PrintInstruction(*instruction)) : line.text) + u'\n';
  }
  return text;
}

}  // namespace hloscope
