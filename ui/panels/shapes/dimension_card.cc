#include "ui/panels/shapes/dimension_card.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/analysis/loops/slot_names.h"
#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr size_t kParametersShown = 5;

// "f32[2,‹8›,8]".
QString WithDimensionMarked(const Shape& array, int64_t dimension) {
  QStringList sizes;
  for (const int64_t size : array.dimensions()) {
    sizes << (size == Shape::kUnbounded ? Q("?") : QString::number(size));
  }
  sizes[dimension] = Q("‹%1›").arg(sizes[dimension]);
  return Q("%1[%2]").arg(Q(Spelling(array.element_type())), sizes.join(u','));
}

}  // namespace

DimensionCard::DimensionCard(Workspace& workspace) : workspace_(workspace) {
  page_->document()->setDocumentMargin(11);
  page_->FitHeightUpTo(300);
  QFrame* card = NewFrame("lesson");
  NewColumn(this, {12, 12, 12, 0})->addWidget(card);
  QHBoxLayout* row = NewRow(nullptr, {11, 2, 11, 11}, 8);
  row->addWidget(size_, 1);
  row->addWidget(resize_);
  row->addWidget(NewButton(
      tr("Close"), "close-dimension", [&workspace] { workspace.dimensions.Choose(std::nullopt); },
      "link"));
  QVBoxLayout* column = NewColumn(card);
  column->addWidget(page_);
  column->addLayout(row);

  connect(size_, &QLineEdit::returnPressed, this, &DimensionCard::Resize);
  connect(size_, &QLineEdit::textChanged, this, [this](const QString& text) {
    resize_->setEnabled(text.toLongLong() > 0);
    MarkInvalid(size_, !text.isEmpty() && !resize_->isEnabled());
  });
  workspace.notifier.Listen(this, Change::kDimension, [this] { Refresh(); });
  resize_->setEnabled(false);
  hide();
}

void DimensionCard::Refresh() {
  const std::optional<DimensionId>& chosen = workspace_.dimensions.chosen();
  if (std::exchange(shown_, chosen) != chosen) size_->clear();
  setVisible(chosen.has_value());
  page_->Show([this] { return Page(); });
}

InfoPage DimensionCard::Page() const {
  InfoPage page;
  const DimensionChoice& choice = workspace_.dimensions;
  if (!choice.chosen()) return page;
  const HloModule& module = *workspace_.document.view().stage->module;
  const auto describe = [&](const DimensionId& id) {
    const Op op = module.Find(id.instruction);
    const std::string& authors = op->metadata().op_name;
    const bool has_keys = op->opcode() == Opcode::kParameter && ShortName(authors) != authors;
    const std::string name = has_keys ? ShortName(authors) : op->Ref();
    page.Fact(Q(name + (id.index.empty() ? "" : " " + Braced(id.index))).right(48),
              WithDimensionMarked(op->shape().Subshape(id.index), id.dimension),
              [go = &workspace_.navigator, op] { go->GoTo(op); });
  };
  page.Subtitle(tr("Dimension %1").arg(choice.chosen()->dimension));
  describe(*choice.chosen());
  const DimensionChoice::Tied& tied = choice.tied_to_chosen();
  if (tied.empty()) return page;
  const auto equal = std::ranges::count(tied, true, &TiedDimension::is_equal);
  page.Sentence(
      tr("%1 must have this size").arg(Q(Count(equal - 1, "other dimension"))) +
          (equal < std::ssize(tied)
               ? tr(", and it sets that of %1 more.").arg(Q(GroupDigits(std::ssize(tied) - equal)))
               : Q(".")),
      Tone::kMuted);
  std::vector<DimensionId> parameters;
  for (const auto& [id, is_equal] : tied) {
    const Op op = module.Find(id.instruction);
    if (op->opcode() == Opcode::kParameter && op->parent()->is_entry() && id != choice.chosen()) {
      parameters.push_back(id);
    }
  }
  page.Heading(tr("Tied parameters"));
  for (size_t i = 0; i < std::min(parameters.size(), kParametersShown); ++i)
    describe(parameters[i]);
  page.More(parameters.size(), kParametersShown);
  return page;
}

void DimensionCard::Resize() {
  if (resize_->isEnabled()) workspace_.dimensions.Resize(size_->text().toLongLong());
}

}  // namespace hloscope
