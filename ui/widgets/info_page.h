#pragma once

#include <functional>
#include <vector>

#include <QImage>
#include <QString>
#include <QTextBrowser>
#include <QTimer>

#include "ui/widgets/controls.h"

namespace hloscope {

// A page of headings, sentences and labelled values. Whatever it is given is shown as text.
class InfoPage {
 public:
  using Action = std::function<void()>;
  using Drawing = std::function<QImage(int width, qreal pixel_ratio)>;

  void Title(const QString& title, const QString& subtitle);
  void Subtitle(const QString& text);
  // Shown only if something follows it before the next.
  void Heading(const QString& text);
  void Sentence(const QString& text, Tone tone = Tone::kNormal);
  // "and 12 more", unless all `count` were shown.
  void More(int64_t count, int64_t shown);
  // Each %name in it is a link, which calls `go_to` with the name.
  void SentenceWithNames(const QString& text, const std::function<void(const QString&)>& go_to);
  // A long value goes on lines of its own. With an action, it is a link.
  void Fact(const QString& label, const QString& value, Action action = {},
            Tone tone = Tone::kNormal);
  void Code(const QString& text);
  // Drawn as wide as the page, again when that changes.
  void Picture(Drawing draw);

 private:
  friend class InfoView;

  void Append(const QString& html);
  QString Link(const QString& html, Action action);

  QString html_;
  QString pending_heading_;
  std::vector<Action> actions_;
  std::vector<Drawing> drawings_;
};

class InfoView final : public QTextBrowser {
 public:
  InfoView(const QString& description, const char* name);

  // `write` is called when the window is next idle, so a burst of changes costs one page, and again
  // whenever the theme changes.
  void Show(std::function<InfoPage()> write);
  // Makes it as tall as its text, and no taller than this.
  void FitHeightUpTo(int limit);

 protected:
  void changeEvent(QEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  void Render();

  std::function<InfoPage()> write_;
  QTimer pending_;
  std::vector<InfoPage::Action> actions_;
  int drawn_width_ = 0;  // Of the view when its pictures were drawn; 0 if it has none.
};

}  // namespace hloscope
