#include "ui/panels/pass_panel.h"

#include <absl/algorithm/container.h>

#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {

PassPanel::PassPanel(Workspace& workspace)
    : workspace_(workspace),
      filter_(NewField(tr("Filter passes"), "pass-filter")),
      list_(new RowList(tr("Passes"), "passes")) {
  QVBoxLayout* column = NewColumn(this);
  QHBoxLayout* top = NewRow(nullptr, {12, 8, 12, 4});
  top->addWidget(filter_);
  column->addLayout(top);
  column->addWidget(list_);
  list_->SetEmptyText(tr("No pass has that in its name or summary."));

  connect(filter_, &QLineEdit::textChanged, this, &PassPanel::Refresh);
  connect(filter_, &QLineEdit::returnPressed, this, [this] {
    if (passes_.size() > 1) Choose(1, {});
  });
  connect(list_, &RowList::chosen, this, &PassPanel::Choose);
  workspace.notifier.Listen(this, Change::kPassCounts | Change::kView, [this](Changes changes) {
    Refresh();
    if (changes & Change::kView) ShowPreviewedPass();
  });
  Refresh();
}

std::vector<std::string> PassPanel::Chain() const {
  const StagePtr preview = workspace_.document.preview();
  if (preview == nullptr) return {};
  return {preview->passes().begin(), preview->passes().end()};
}

void PassPanel::Refresh() {
  const std::vector<Pass>& all = PassRegistry::Builtin().passes();
  const std::vector<std::string> chain = Chain();
  const int highlighted = list_->currentIndex().row();
  const Pass* highlighted_pass = highlighted >= 0 ? passes_[highlighted] : nullptr;
  std::vector<Row> rows;
  passes_.clear();
  for (size_t i = 0; i < all.size(); ++i) {
    const Pass& pass = all[i];
    if (!Q(pass.name + " " + pass.summary).contains(filter_->text(), Qt::CaseInsensitive)) continue;
    if (passes_.empty() || passes_.back()->group != pass.group) {
      rows.push_back({.kind = Row::Kind::kHeading, .text = Q(pass.group)});
      passes_.push_back(nullptr);
    }
    const std::optional<int64_t> count = workspace_.counts.Of(i);
    const auto place = absl::c_find(chain, pass.name);
    const bool is_chained = chain.size() > 1 && place != chain.end();
    rows.push_back({.mark = is_chained ? QString::number(place - chain.begin() + 1) : QString(),
                    .mark_tone = Tone::kAccent,
                    .text = Q(pass.name),
                    .tone = count == 0 && place == chain.end() ? Tone::kFaint : Tone::kNormal,
                    .trailing = count > 0 ? Q(GroupDigits(*count)) : QString(),
                    .trailing_is_badge = true,
                    .tooltip = tr("%1\n%2\n\nCtrl+click chains it to the preview.")
                                   .arg(Q(pass.name), Q(pass.summary))});
    passes_.push_back(&pass);
  }
  list_->SetRows(std::move(rows));
  if (highlighted_pass != nullptr) {
    list_->SetCurrent(static_cast<int>(absl::c_find(passes_, highlighted_pass) - passes_.begin()),
                      /*scroll=*/false);
  }
}

void PassPanel::ShowPreviewedPass() {
  const std::vector<std::string> chain = Chain();
  const Pass* last = chain.empty() ? nullptr : PassRegistry::Builtin().Find(chain.back());
  list_->SetCurrent(last ? static_cast<int>(absl::c_find(passes_, last) - passes_.begin()) : -1);
}

void PassPanel::Choose(int row, Qt::KeyboardModifiers modifiers) {
  std::vector<std::string> chain;
  if (modifiers & Qt::ControlModifier) chain = Chain();
  chain.push_back(passes_[row]->name);
  workspace_.document.PreviewPasses(std::move(chain));
}

}  // namespace hloscope
