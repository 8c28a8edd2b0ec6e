#include "ui/panels/pass_panel.h"

#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/wording.h"
#include "core/xla/one_pass.h"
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
  NewRow(comparing_, {12, 4, 12, 8})
      ->addWidget(NewButton(tr("Compare with XLA's pass"), "compare-with-xla",
                            [this] { workspace_.xla.CompareWithOurs(); }));
  column->addWidget(comparing_);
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

void PassPanel::AddRow(std::vector<Row>& rows, const std::string& pass, Row row) {
  const std::vector<std::string> chain = Chain();
  if (const auto place = absl::c_find(chain, pass); place != chain.end()) {
    row.tone = Tone::kNormal;
    row.mark_tone = Tone::kAccent;
    if (chain.size() > 1) row.mark = QString::number(place - chain.begin() + 1);
  }
  rows.push_back(std::move(row));
  passes_.push_back(pass);
}

void PassPanel::AddOurs(std::vector<Row>& rows) {
  const std::vector<Pass>& all = PassRegistry::Builtin().passes();
  std::string group;
  for (size_t i = 0; i < all.size(); ++i) {
    const Pass& pass = all[i];
    if (!Q(pass.name + " " + pass.summary).contains(filter_->text(), Qt::CaseInsensitive)) continue;
    if (std::exchange(group, pass.group) != pass.group) {
      AddRow(rows, "", {.kind = Row::Kind::kHeading, .text = tr("hloscope: %1").arg(Q(group))});
    }
    const std::optional<int64_t> count = workspace_.counts.Of(i);
    AddRow(rows, pass.name,
           {.text = Q(pass.name),
            .tone = count == 0 ? Tone::kFaint : Tone::kNormal,
            .trailing = count > 0 ? Q(GroupDigits(*count)) : QString(),
            .trailing_is_badge = true,
            .tooltip = tr("hloscope's %1\n%2\n\nCtrl+click chains it to the preview.")
                           .arg(Q(pass.name), Q(pass.summary))});
  }
}

// The prefix alone stands for the row that asks XLA for the names.
void PassPanel::AddXlas(std::vector<Row>& rows) {
  std::vector<std::string> passes;
  for (const std::string& name : workspace_.xla.pass_names()) {
    passes.push_back(std::string(kXlaPrefix) + name);
  }
  if (passes.empty()) passes.emplace_back(kXlaPrefix);
  std::erase_if(passes, [&](const std::string& pass) {
    return !Q(pass).contains(filter_->text(), Qt::CaseInsensitive);
  });
  if (!passes.empty()) AddRow(rows, "", {.kind = Row::Kind::kHeading, .text = tr("Real XLA")});
  for (const std::string& pass : passes) {
    AddRow(rows, pass,
           pass == kXlaPrefix ? Row{.text = tr("List XLA's passes…"),
                                    .tone = Tone::kAccent,
                                    .tooltip = tr("They run in a Python that has JAX.")}
                              : Row{.text = Q(pass),
                                    .tooltip = tr("%1\nRuns in your jaxlib, for the CPU.\n\n"
                                                  "Ctrl+click chains it to the preview.")
                                                   .arg(Q(pass))});
  }
}

void PassPanel::Refresh() {
  const int row = list_->currentIndex().row();
  const std::string highlighted = row >= 0 ? passes_[row] : "";
  std::vector<Row> rows;
  passes_.clear();
  AddOurs(rows);
  AddXlas(rows);
  list_->SetRows(std::move(rows));
  Highlight(highlighted, /*scroll=*/false);
  comparing_->setVisible(workspace_.xla.can_compare());
}

void PassPanel::Highlight(const std::string& pass, bool scroll) {
  const auto row = static_cast<int>(absl::c_find(passes_, pass) - passes_.begin());
  list_->SetCurrent(pass.empty() ? -1 : row, scroll);
}

void PassPanel::ShowPreviewedPass() {
  const std::vector<std::string> chain = Chain();
  Highlight(chain.empty() ? "" : chain.back(), /*scroll=*/true);
}

void PassPanel::Choose(int row, Qt::KeyboardModifiers modifiers) {
  if (passes_[row] == kXlaPrefix) return workspace_.xla.ListPasses();
  std::vector<std::string> chain;
  if (modifiers & Qt::ControlModifier) chain = Chain();
  chain.push_back(passes_[row]);
  workspace_.document.PreviewPasses(std::move(chain));
}

}  // namespace hloscope
