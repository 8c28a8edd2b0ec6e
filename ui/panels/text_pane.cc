#include "ui/panels/text_pane.h"

#include <QMouseEvent>
#include <QScrollBar>
#include <absl/algorithm/container.h>

#include "core/io/text/printer.h"
#include "core/picture/dimension_spans.h"
#include "ui/panels/shapes/shape_marks.h"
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

TextPane::TextPane(Workspace& workspace) : workspace_(workspace), navigator_(workspace.navigator) {
  setObjectName(Q("text"));
  setAccessibleName(tr("HLO text"));
  viewport()->setMouseTracking(true);
  constexpr Changes kPlanChanges = Change::kProposal | Change::kStep;
  workspace.notifier.Listen(this, Change::kPlace | kPlanChanges, [=, this](Changes changes) {
    if (changes & Change::kPicture) {
      ShowPicture();
    } else if (changes & kPlanChanges && diff_ == nullptr && !navigator_.view().empty()) {
      ShowComputation();
    }
    FollowSelection();
    if (changes & Change::kStep) ShowAddedLine();
  });
  workspace.notifier.Listen(this, Change::kDimension, [this] { viewport()->update(); });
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
  ShowComputation();
}

void TextPane::ShowComputation() {
  const HloComputation& computation = *navigator_.computation();
  const ShapeChangePtr& change = workspace_.document.view().steps;
  lines_ = InstructionLines(computation, change == nullptr
                                             ? PlanProgress()
                                             : change->ProgressAt(workspace_.stepper.index(),
                                                                  computation, navigator_.path()));
  const CodeLine header{CodeLine::Kind::kHeader, Q(PrintComputationHeader(computation))};
  // The lines may be of the plan's result, which must last as long.
  SetLines(static_cast<int>(lines_.size()) + 1,
           [this, header, change](int row) { return row == 0 ? header : LineOfComputation(row); });
}

CodeLine TextPane::LineOfComputation(int row) const {
  const InstructionLine& source = lines_[row - 1];
  const std::string text = source.Text();
  CodeLine line{source.kind, Q(text)};
  std::vector<DimensionId> lit;
  for (const TiedDimension& each : workspace_.dimensions.lit()) {
    if (each.id.instruction == source.anchor->id()) lit.push_back(each.id);
  }
  if (lit.empty()) return line;
  for (const auto& [id, begin, end] : DimensionSpans(text, *source.anchor)) {
    if (absl::c_linear_search(lit, id)) line.ringed.emplace_back(begin, end);
  }
  return line;
}

std::optional<DimensionId> TextPane::DimensionAt(const QMouseEvent* event) const {
  const int row = RowAt(event);
  if (!workspace_.dimensions.CanChoose() || InstructionAt(row) == nullptr) return std::nullopt;
  const double column = ColumnAt(event);
  for (const auto& [id, begin, end] : DimensionSpans(lines_[row - 1].Text(), *InstructionAt(row))) {
    if (begin - 0.5 <= column && column < end + 0.5) return id;
  }
  return std::nullopt;
}

void TextPane::mouseMoveEvent(QMouseEvent* event) {
  CodeView::mouseMoveEvent(event);
  const std::optional<DimensionId> dimension = DimensionAt(event);
  viewport()->setCursor(dimension ? Qt::PointingHandCursor : Qt::ArrowCursor);
  workspace_.dimensions.Point(dimension);
}

void TextPane::mousePressEvent(QMouseEvent* event) {
  const std::optional<DimensionId> dimension = DimensionAt(event);
  CodeView::mousePressEvent(event);
  if (dimension && event->button() == Qt::LeftButton) workspace_.dimensions.Choose(dimension);
}

void TextPane::leaveEvent(QEvent*) { workspace_.dimensions.Point(std::nullopt); }

void TextPane::ShowDiffRows() {
  SetLines(static_cast<int>(diff_->rows().size()),
           [this](int row) { return LineOf(*diff_, diff_->rows()[row]); });
}

const HloInstruction* TextPane::InstructionAt(int row) const {
  if (row < 0) return nullptr;
  if (diff_ != nullptr) return diff_->InstructionOf(diff_->rows()[row]);
  return row > 0 && row <= std::ssize(lines_) ? lines_[row - 1].anchor : nullptr;
}

void TextPane::FollowSelection() {
  const HloInstruction* selection = navigator_.selection();
  if (selection == InstructionAt(current())) return;
  if (selection == nullptr) return SetCurrent(-1);
  if (diff_ == nullptr) {
    const auto line = absl::c_find_if(lines_, [&](const InstructionLine& each) {
      return each.anchor == selection && each.is_own;
    });
    return SetCurrent(line == lines_.end() ? -1 : static_cast<int>(line - lines_.begin()) + 1);
  }
  std::optional<size_t> row = diff_->Find(selection);
  if (row && diff_->rows()[*row].kind == TextRow::Kind::kCollapsed) {
    diff_->Expand(*row);
    ShowDiffRows();
    row = diff_->Find(selection);
  }
  SetCurrent(row ? static_cast<int>(*row) : -1);
}

void TextPane::ShowAddedLine() {
  const ShapeChangePtr& change = workspace_.document.view().steps;
  if (change == nullptr) return;
  const auto added = AddedByStep(*change, workspace_.stepper.index(), navigator_);
  const auto line = absl::c_find_if(
      lines_, [&](const InstructionLine& each) { return each.printed->id() == added; });
  if (line != lines_.end()) SetCurrent(static_cast<int>(line - lines_.begin()) + 1);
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
    const bool is_planned = diff_ == nullptr && line.kind == CodeLine::Kind::kAdded;
    text +=
        (instruction != nullptr && !is_planned ? Q(PrintInstruction(*instruction)) : line.text) +
        u'\n';
  }
  return text;
}

}  // namespace hloscope
