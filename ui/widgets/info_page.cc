#include "ui/widgets/info_page.h"

#include <algorithm>
#include <utility>

#include <QAbstractTextDocumentLayout>
#include <QEvent>
#include <QFontMetricsF>
#include <QRegularExpression>
#include <QScrollBar>

#include "core/base/wording.h"
#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int kMaxFactCharacters = 3000;
// A label and a value that are longer than this together do not share a line.
constexpr int kLineCharacters = 36;

QString Span(const QString& text, Tone tone, const QFont& font) {
  const QString shown =
      text.size() > kMaxFactCharacters ? text.left(kMaxFactCharacters) + Q(" …") : text;
  return Q("<span style=\"color:%1; font-family:'%2'; font-size:%3px; font-weight:%4; "
           "white-space:pre-wrap\">")
             .arg(InkOf(tone).name(), font.family())
             .arg(font.pixelSize())
             .arg(font.weight()) +
         shown.toHtmlEscaped() + Q("</span>");
}

// Qt takes a dotted path for one word, and would break a long one anywhere.
QString BreakableAtDots(QString text) {
  return text.size() > kLineCharacters ? text.replace(u'.', Q(".\u200B")) : text;
}

// How many characters of a value are as wide as the label.
double CharactersFor(const QString& label) {
  return QFontMetricsF(UiFont(12)).horizontalAdvance(label.left(kMaxFactCharacters)) /
         QFontMetricsF(CodeFont()).horizontalAdvance(u'0');
}

QString Block(const QString& html, int space_above, int line_height = 100) {
  return Q("<div style='margin-top:%1px; line-height:%2%'>").arg(space_above).arg(line_height) +
         html + Q("</div>");
}

}  // namespace

void InfoPage::Append(const QString& html) { html_ += std::exchange(pending_heading_, {}) + html; }

void InfoPage::Title(const QString& title, const QString& subtitle) {
  const bool fits = title.size() * 5 / 4 + subtitle.size() < kLineCharacters;
  Append(Block(Span(title, Tone::kNormal, UiFont(16, QFont::DemiBold)) +
                   Span((fits ? u' ' : u'\n') + subtitle, Tone::kMuted, CodeFont()),
               0));
}

void InfoPage::Subtitle(const QString& text) {
  Append(Block(Span(text, Tone::kNormal, UiFont(13, QFont::DemiBold)), 0));
}

void InfoPage::Heading(const QString& text) {
  pending_heading_ = Block(Span(text.toUpper(), Tone::kMuted, UiFont(11, QFont::DemiBold)), 18);
}

void InfoPage::Sentence(const QString& text, Tone tone) {
  if (!text.isEmpty()) Append(Block(Span(text, tone, UiFont(12)), 6, 112));
}

void InfoPage::More(int64_t count, int64_t shown) {
  if (count <= shown) return;
  Sentence(QObject::tr("and %1 more").arg(Q(GroupDigits(count - shown))), Tone::kMuted);
}

QString InfoPage::Link(const QString& html, Action action) {
  actions_.push_back(std::move(action));
  return Q("<a style='text-decoration:none' href='#%1'>").arg(actions_.size() - 1) + html +
         Q("</a>");
}

void InfoPage::SentenceWithNames(const QString& text,
                                 const std::function<void(const QString&)>& go_to) {
  static const QRegularExpression reference(Q(R"(%([A-Za-z_](?:[\w.-]*\w)?))"));
  QString html;
  qsizetype written = 0;
  for (const QRegularExpressionMatch& match : reference.globalMatch(text)) {
    html += Span(text.mid(written, match.capturedStart() - written), Tone::kNormal, UiFont(12)) +
            Link(Span(match.captured(), Tone::kAccent, UiFont(12)),
                 std::bind_front(go_to, match.captured(1)));
    written = match.capturedEnd();
  }
  Append(Block(html + Span(text.mid(written), Tone::kNormal, UiFont(12)), 6, 112));
}

void InfoPage::Fact(const QString& label, const QString& value, Action action, Tone tone) {
  const QString name = Span(BreakableAtDots(label), Tone::kMuted, UiFont(12));
  QString shown = Span(value, action ? Tone::kAccent : tone, CodeFont());
  if (action) shown = Link(shown, std::move(action));
  if (CharactersFor(label) + static_cast<double>(value.size()) > kLineCharacters) {
    return Append(Block(name, 6) + Block(shown, 1));
  }
  Append(Q("<table width='100%' cellspacing='0' style='margin-top:6px'><tr><td valign='middle'>") +
         name + Q("</td><td align='right'>") + shown + Q("</td></tr></table>"));
}

void InfoPage::Code(const QString& text) {
  Append(Block(Span(text, Tone::kNormal, CodeFont(11)), 4));
}

void InfoPage::Picture(Drawing draw) {
  Append(Block(Q("<img src='picture:%1'>").arg(drawings_.size()), 6));
  drawings_.push_back(std::move(draw));
}

InfoView::InfoView(const QString& description, const char* name) {
  setObjectName(Q(name));
  setAccessibleName(description);
  setOpenLinks(false);
  setFrameShape(NoFrame);
  setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setStyleSheet(Q("QTextBrowser { background: transparent; }"));
  document()->setDocumentMargin(15);
  // An action may show another page, so it is copied first.
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
    if (pending_.isActive()) return;  // The page is out of date.
    const InfoPage::Action action = actions_.at(url.fragment().toInt());
    action();
  });
  pending_.setSingleShot(true);
  connect(&pending_, &QTimer::timeout, this, &InfoView::Render);
}

void InfoView::Show(std::function<InfoPage()> write) {
  write_ = std::move(write);
  pending_.start(0);
}

void InfoView::FitHeightUpTo(int limit) {
  connect(
      document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
      [this, limit](const QSizeF& size) { setFixedHeight(std::min(qCeil(size.height()), limit)); });
}

void InfoView::changeEvent(QEvent* event) {
  if (event->type() == QEvent::StyleChange && write_) pending_.start(0);
  QTextBrowser::changeEvent(event);
}

void InfoView::resizeEvent(QResizeEvent* event) {
  if (drawn_width_ != 0 && drawn_width_ != width()) pending_.start(0);
  QTextBrowser::resizeEvent(event);
}

void InfoView::Render() {
  InfoPage page = write_();
  document()->setDefaultFont(CodeFont());  // HTML cannot turn its ligatures off, but inherits that.
  actions_ = std::move(page.actions_);
  const int scroll = verticalScrollBar()->value();
  drawn_width_ = page.drawings_.empty() ? 0 : width();
  // With room for a scroll bar, whether or not the pictures bring one on.
  const int room =
      width() - 2 * qCeil(document()->documentMargin()) - verticalScrollBar()->sizeHint().width();
  for (size_t i = 0; i < page.drawings_.size(); ++i) {
    document()->addResource(QTextDocument::ImageResource, QUrl(Q("picture:%1").arg(i)),
                            page.drawings_[i](std::max(room, 100), devicePixelRatioF()));
  }
  setHtml(page.html_);
  verticalScrollBar()->setValue(scroll);
}

}  // namespace hloscope
