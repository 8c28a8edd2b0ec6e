#include "ui/widgets/controls.h"

#include <utility>

#include <QAction>
#include <QPainter>
#include <QRegularExpression>
#include <QStyle>

#include "ui/text.h"

namespace hloscope {
namespace {

constexpr int kTwoLineSize = 11;

// The style sheet takes away the native arrow, so this draws its own.
class Choice final : public QComboBox {
 protected:
  void paintEvent(QPaintEvent* event) override {
    QComboBox::paintEvent(event);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(InkOf(isEnabled() ? Tone::kMuted : Tone::kFaint), 1.4));
    const QPointF tip(width() - 13, height() / 2.0 + 2);
    painter.drawPolyline(QPolygonF({tip + QPointF(-3.5, -3.5), tip, tip + QPointF(3.5, -3.5)}));
  }
};

template <typename Layout>
Layout* NewLayout(QWidget* parent, QMargins margins, int spacing) {
  auto* layout = new Layout(parent);
  layout->setContentsMargins(margins);
  layout->setSpacing(spacing);
  return layout;
}

}  // namespace

QColor InkOf(Tone tone) {
  const Theme& t = CurrentTheme();
  const QColor inks[] = {t.text, t.muted, t.faint, t.accent, t.good, t.warning, t.bad};
  return inks[static_cast<int>(tone)];
}

QColor FillOf(Tone tone) {
  const Theme& t = CurrentTheme();
  const QColor fills[] = {t.line,      t.line,         t.line,    t.selection,
                          t.good_fill, t.warning_fill, t.bad_fill};
  return fills[static_cast<int>(tone)];
}

QLabel* NewLabel(const QString& text, const char* role) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setProperty("role", Q(role));
  label->setText(text);
  return label;
}

QLabel* NewParagraph(const char* role, const char* name) {
  QLabel* label = NewLabel({}, role);
  label->setObjectName(Q(name));
  label->setWordWrap(true);
  label->setMinimumWidth(40);  // A long name must not widen its dock.
  label->setTextInteractionFlags(Qt::TextSelectableByMouse);
  label->setFocusPolicy(Qt::NoFocus);
  return label;
}

QLabel* NewHeading(const QString& text) { return NewLabel(text.toUpper(), "heading"); }

QFrame* NewFrame(const char* role) {
  auto* frame = new QFrame;
  frame->setProperty("role", Q(role));
  return frame;
}

QPushButton* NewButton(const QString& text, const char* name, std::function<void()> on_click,
                       const char* role) {
  auto* button = new QPushButton(QString(text).replace(u'&', Q("&&")));
  button->setObjectName(Q(name));
  button->setProperty("role", Q(role));
  button->setFocusPolicy(Qt::TabFocus);  // A click leaves the keys with the canvas.
  QObject::connect(button, &QPushButton::clicked, button, std::move(on_click));
  return button;
}

QPushButton* NewButton(const QString& text, QAction* action, const char* role) {
  QPushButton* button = NewButton(text, "", [action] { action->trigger(); }, role);
  button->setObjectName(action->objectName());
  button->setAccessibleName(action->iconText());
  const QString keys = action->shortcut().toString(QKeySequence::NativeText);
  button->setToolTip(keys.isEmpty() ? action->iconText()
                                    : Q("%1 (%2)").arg(action->iconText(), keys));
  button->setEnabled(action->isEnabled());
  QObject::connect(action, &QAction::enabledChanged, button, &QWidget::setEnabled);
  return button;
}

QLineEdit* NewField(const QString& placeholder, const char* name) {
  auto* field = new QLineEdit;
  field->setObjectName(Q(name));
  field->setPlaceholderText(placeholder);
  field->setAccessibleName(placeholder);
  field->setFont(UiFont(12));
  return field;
}

QComboBox* NewChoice(const QString& description, const char* name, const QStringList& items) {
  auto* choice = new Choice;
  choice->setObjectName(Q(name));
  choice->setAccessibleName(description);
  choice->setFont(UiFont(12));
  choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  choice->setMinimumContentsLength(8);
  choice->addItems(items);
  return choice;
}

void MarkInvalid(QLineEdit* field, bool invalid) {
  field->setProperty("invalid", invalid);
  field->style()->polish(field);
}

QVBoxLayout* NewColumn(QWidget* parent, QMargins margins, int spacing) {
  return NewLayout<QVBoxLayout>(parent, margins, spacing);
}

QHBoxLayout* NewRow(QWidget* parent, QMargins margins, int spacing) {
  return NewLayout<QHBoxLayout>(parent, margins, spacing);
}

void AddWidgets(QBoxLayout* layout, std::initializer_list<QWidget*> widgets) {
  for (QWidget* widget : widgets) layout->addWidget(widget);
}

QStringList Wrapped(const QString& text, const QFont& font, int width, int max_lines) {
  static const QRegularExpression kBreak(Q("[ _-]"));
  const QFontMetrics metrics(font);
  QStringList lines;
  QString rest = text.left(600);
  while (lines.size() + 1 < max_lines && metrics.horizontalAdvance(rest) > width) {
    const qsizetype fitting = metrics.elidedText(rest, Qt::ElideRight, width).size() - 1;
    if (fitting < 1) break;
    const qsizetype last_break = rest.lastIndexOf(kBreak, fitting);
    const qsizetype end = last_break > 0 ? last_break + 1 : fitting;
    lines << rest.left(end).trimmed();
    rest.remove(0, end);
  }
  return lines << metrics.elidedText(rest, Qt::ElideMiddle, width + 1);
}

ElidedLabel::ElidedLabel(const char* name, const QFont& font) {
  setObjectName(Q(name));
  setFont(font);
}

void ElidedLabel::SetText(const QString& text, Tone tone, const QString& tooltip) {
  text_ = text;
  tone_ = tone;
  setAccessibleName(text);
  setToolTip(PlainTooltip(tooltip.isEmpty() ? text : tooltip));
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
  updateGeometry();
  update();
}

QSize ElidedLabel::sizeHint() const {
  return {fontMetrics().horizontalAdvance(text_) + 2 * padding() + 2,
          allows_two_lines_ ? 2 * QFontMetrics(UiFont(kTwoLineSize)).height() + 2
                            : fontMetrics().height() + 7};
}

QSize ElidedLabel::minimumSizeHint() const {
  return sizeHint().boundedTo({is_pill_ ? 205 : 60, QWIDGETSIZE_MAX});
}

void ElidedLabel::paintEvent(QPaintEvent*) {
  if (text_.isEmpty()) return;
  QPainter painter(this);
  if (is_pill_) {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(FillOf(tone_));
    painter.drawRoundedRect(rect(), height() / 2.0, height() / 2.0);
  }
  const QRect inside = rect().adjusted(padding(), 0, -padding(), 0);
  painter.setPen(InkOf(tone_));
  if (allows_two_lines_ && fontMetrics().horizontalAdvance(text_) > inside.width()) {
    painter.setFont(UiFont(kTwoLineSize, font().weight()));
    return painter.drawText(inside, Qt::AlignVCenter,
                            Wrapped(text_, painter.font(), inside.width(), 2).join(u'\n'));
  }
  painter.drawText(inside, Qt::AlignVCenter | Qt::TextSingleLine,
                   fontMetrics().elidedText(text_, Qt::ElideRight, inside.width()));
}

}  // namespace hloscope
