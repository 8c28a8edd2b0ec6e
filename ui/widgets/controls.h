#pragma once

// Small controls in the window's style. Every label here shows its text as text.

#include <cstdint>
#include <functional>

#include <QBoxLayout>
#include <QComboBox>
#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "ui/theme/theme.h"

namespace hloscope {

// What a colour says.
enum class Tone : uint8_t { kNormal, kMuted, kFaint, kAccent, kGood, kWarning, kBad };

QColor InkOf(Tone tone);
QColor FillOf(Tone tone);

// `role` picks a rule of the theme's style sheet, and `name` is what tests find the widget by.
QLabel* NewLabel(const QString& text = {}, const char* role = "");
QLabel* NewParagraph(const char* role = "", const char* name = "");  // Wraps, and can be selected.
QLabel* NewHeading(const QString& text);
QFrame* NewFrame(const char* role);
QPushButton* NewButton(const QString& text, const char* name, std::function<void()> on_click,
                       const char* role = "");
// Shows the action's state and shortcut, and triggers it.
QPushButton* NewButton(const QString& text, QAction* action, const char* role = "");
QLineEdit* NewField(const QString& placeholder, const char* name);
QComboBox* NewChoice(const QString& description, const char* name, const QStringList& items = {});
void MarkInvalid(QLineEdit* field, bool invalid);

QVBoxLayout* NewColumn(QWidget* parent, QMargins margins = {}, int spacing = 0);
QHBoxLayout* NewRow(QWidget* parent, QMargins margins = {}, int spacing = 0);

void AddWidgets(QBoxLayout* layout, std::initializer_list<QWidget*> widgets);

// Breaks text into lines of that width: after a blank, a hyphen or an underscore where it can. If
// there would be more than `max_lines`, the last loses its middle.
QStringList Wrapped(const QString& text, const QFont& font, int width, int max_lines);

// One line that is cut short, with an ellipsis and a tooltip, rather than widen the window.
class ElidedLabel : public QWidget {
 public:
  ElidedLabel(const char* name, const QFont& font);

  void SetText(const QString& text, Tone tone = Tone::kNormal, const QString& tooltip = {});
  const QString& text() const { return text_; }
  // Draws it on a rounded patch of its tone.
  void MakePill() { is_pill_ = true; }
  // Lets text that does not fit go on two smaller lines before it is cut.
  void AllowTwoLines() { allows_two_lines_ = true; }

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  int padding() const { return is_pill_ ? 11 : 0; }

  QString text_;
  Tone tone_ = Tone::kNormal;
  bool is_pill_ = false;
  bool allows_two_lines_ = false;
};

}  // namespace hloscope
