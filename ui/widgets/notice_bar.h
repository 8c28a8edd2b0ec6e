#pragma once

#include <functional>

#include <QFrame>
#include <QPlainTextEdit>
#include <QPushButton>

namespace hloscope {

// A strip that tells the user something without getting in the way, until it is dismissed.
class NoticeBar final : public QFrame {
 public:
  NoticeBar();

  // Text of several lines, such as a diagnostic with its caret, keeps its columns.
  void Show(const QString& text, const QString& offer = {}, std::function<void()> accept = {});
  // An error stays only until something succeeds.
  void ShowError(const QString& text) {
    Show(text);
    is_error_ = true;
  }
  void HideError() {
    if (is_error_) hide();
  }

 private:
  bool is_error_ = false;
  QPlainTextEdit* text_ = new QPlainTextEdit;
  QPushButton* offer_;
  std::function<void()> accept_;
};

}  // namespace hloscope
