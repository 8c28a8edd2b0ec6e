#include "ui/widgets/notice_bar.h"

#include <utility>

#include "ui/text.h"
#include "ui/widgets/controls.h"

namespace hloscope {

NoticeBar::NoticeBar()
    : details_(NewButton({}, "notice-details",
                         [this] {
                           is_unfolded_ = !is_unfolded_;
                           Refresh();
                         })),
      offer_(NewButton({}, "notice-offer", [this] {
        hide();
        std::exchange(accept_, {})();
      })) {
  setObjectName(Q("notice"));
  setProperty("role", Q("notice"));
  view_->setFocusPolicy(Qt::ClickFocus);
  view_->document()->setDocumentMargin(4);
  view_->FitHeightUpTo(170);
  QHBoxLayout* row = NewRow(this, {12, 6, 12, 6}, 8);
  row->addWidget(view_, 1);
  for (QPushButton* button :
       {details_, offer_, NewButton(tr("Dismiss"), "notice-dismiss", [this] { hide(); })}) {
    row->addWidget(button, 0, Qt::AlignTop);
  }
  hide();
}

void NoticeBar::Show(const QString& text, const QString& offer, std::function<void()> accept) {
  accept_ = std::move(accept);
  offer_->setText(offer);
  Present(text, /*is_error=*/false);
}

void NoticeBar::ShowError(const QString& text) {
  accept_ = nullptr;
  Present(text, /*is_error=*/true);
}

void NoticeBar::HideError() {
  if (is_error_) hide();
}

void NoticeBar::Present(const QString& text, bool is_error) {
  text_ = text.trimmed();
  is_error_ = is_error;
  is_unfolded_ = false;
  setAccessibleName(text);
  offer_->setVisible(accept_ != nullptr);
  details_->setVisible(!is_error && text_.contains(u'\n'));
  Refresh();
  show();
}

void NoticeBar::Refresh() {
  details_->setText(is_unfolded_ ? tr("Less") : tr("Details"));
  view_->Show([this] { return Page(); });
}

InfoPage NoticeBar::Page() const {
  InfoPage page;
  const QStringList lines = text_.split(u'\n');
  if (is_error_ && lines.size() > 1) {
    page.Code(text_);
  } else {
    for (const QString& line : lines.first(is_unfolded_ ? lines.size() : 1))
      line.startsWith(u' ') ? page.Code(line) : page.Sentence(line);
  }
  return page;
}

}  // namespace hloscope
