#pragma once

#include <functional>

#include <QFrame>
#include <QPushButton>

#include "ui/widgets/info_page.h"

namespace hloscope {

// A strip that tells the user something without getting in the way, until it is dismissed.
class NoticeBar final : public QFrame {
 public:
  NoticeBar();

  // The first line is shown. Any others are details, which a button unfolds; indented ones
  // keep their columns.
  void Show(const QString& text, const QString& offer = {}, std::function<void()> accept = {});
  // An error is shown whole, and one of several lines, such as a diagnostic with its caret, keeps
  // its columns. It stays only until something succeeds.
  void ShowError(const QString& text);
  void HideError();

 private:
  void Present(const QString& text, bool is_error);
  void Refresh();
  InfoPage Page() const;

  QString text_;
  bool is_error_ = false;
  bool is_unfolded_ = false;
  InfoView* view_ = new InfoView({}, "notice-text");
  QPushButton* details_;
  QPushButton* offer_;
  std::function<void()> accept_;
};

}  // namespace hloscope
