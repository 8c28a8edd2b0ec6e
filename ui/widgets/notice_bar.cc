#include "ui/widgets/notice_bar.h"

#include <algorithm>
#include <utility>

#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/widgets/controls.h"

namespace hloscope {

NoticeBar::NoticeBar()
    : offer_(NewButton({}, "notice-offer", [this] {
        hide();
        std::exchange(accept_, {})();
      })) {
  setObjectName(Q("notice"));
  setProperty("role", Q("notice"));
  text_->setReadOnly(true);
  text_->setFrameShape(NoFrame);
  text_->setFocusPolicy(Qt::ClickFocus);
  text_->setStyleSheet(Q("QPlainTextEdit { background: transparent; }"));
  QHBoxLayout* row = NewRow(this, {12, 6, 12, 6}, 8);
  row->addWidget(text_, 1);
  row->addWidget(offer_, 0, Qt::AlignTop);
  row->addWidget(NewButton(tr("Dismiss"), "notice-dismiss", [this] { hide(); }), 0, Qt::AlignTop);
  hide();
}

void NoticeBar::Show(const QString& text, const QString& offer, std::function<void()> accept) {
  is_error_ = false;
  const auto lines = static_cast<int>(text.count(u'\n')) + 1;
  text_->setFont(lines > 1 ? CodeFont() : UiFont());
  text_->setLineWrapMode(lines > 1 ? QPlainTextEdit::NoWrap : QPlainTextEdit::WidgetWidth);
  text_->setPlainText(text);
  const int wrapped = text_->fontMetrics().horizontalAdvance(text) /
                          std::max(200, parentWidget()->width() - (accept ? 200 : 125)) +
                      1;
  text_->setFixedHeight(
      std::min(lines > 1 ? lines + 1 : wrapped, 8) * (text_->fontMetrics().lineSpacing() + 1) + 10);
  setAccessibleName(text);
  accept_ = std::move(accept);
  offer_->setText(offer);
  offer_->setVisible(accept_ != nullptr);
  show();
}

}  // namespace hloscope
