#pragma once

#include <cstdint>

#include <QColor>
#include <QFont>

namespace hloscope {

// The colours of the window around the picture.
struct Theme {
  bool dark;
  QColor panel;    // Docks and bars.
  QColor surface;  // Fields, buttons and the text pane.
  QColor line;
  QColor border;  // Of controls.
  QColor text;
  QColor muted;
  QColor faint;
  QColor accent;
  QColor on_accent;
  QColor selection;
  QColor banner;
  QColor good;
  QColor good_fill;
  QColor bad;
  QColor bad_fill;
  QColor warning;
  QColor warning_fill;
  QColor syntax_shape;
  QColor syntax_string;
};

enum class ThemeChoice : uint8_t { kSystem, kLight, kDark };

// Styles the whole application. Widgets that paint themselves get a QEvent::PaletteChange.
void ApplyTheme(ThemeChoice choice);
// All of that but the style sheet, under which Qt restyles a widget each time that it is nested in
// another. A window is built much sooner between this and ApplyTheme.
void ApplyPalette(ThemeChoice choice);
// The one that was applied last.
const Theme& CurrentTheme();

// Inter and JetBrains Mono, or else the system's fonts.
QFont UiFont(int pixel_size = 13, QFont::Weight weight = QFont::Normal);
QFont CodeFont(int pixel_size = 12, QFont::Weight weight = QFont::Normal);

}  // namespace hloscope
