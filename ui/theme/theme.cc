#include "ui/theme/theme.h"

#include <mutex>
#include <utility>

#include <QApplication>
#include <QFontDatabase>
#include <QFontInfo>
#include <QPalette>
#include <QProxyStyle>

#include "ui/text.h"
#include "ui/theme/desktop_scheme.h"

namespace hloscope {
namespace {

const Theme kLight = {.dark = false,
                      .panel = 0xF6F7F9,
                      .surface = 0xFFFFFF,
                      .line = 0xE0E3E9,
                      .border = 0xCDD2DB,
                      .text = 0x1D2330,
                      .muted = 0x667085,
                      .faint = 0x9AA3B2,
                      .accent = 0x2563EB,
                      .on_accent = 0xFFFFFF,
                      .selection = 0xDFE8FE,
                      .banner = 0xEEF2FF,
                      .good = 0x15803D,
                      .good_fill = 0xE5F6EB,
                      .bad = 0xC62828,
                      .bad_fill = 0xFDEBEB,
                      .warning = 0xB45309,
                      .warning_fill = 0xFEF4DE,
                      .syntax_shape = 0x0F766E,
                      .syntax_string = 0x9A5B13};

const Theme kDark = {.dark = true,
                     .panel = 0x1B1F27,
                     .surface = 0x14171D,
                     .line = 0x2C323E,
                     .border = 0x3C4453,
                     .text = 0xE4E8EF,
                     .muted = 0x9AA4B5,
                     .faint = 0x6A7486,
                     .accent = 0x6C9CFF,
                     .on_accent = 0x0C1220,
                     .selection = 0x25365C,
                     .banner = 0x1D2740,
                     .good = 0x5FD38A,
                     .good_fill = 0x173224,
                     .bad = 0xFF8A85,
                     .bad_fill = 0x3D1E21,
                     .warning = 0xF2B35C,
                     .warning_fill = 0x3A2D16,
                     .syntax_shape = 0x5ECFC0,
                     .syntax_string = 0xE0B577};

constexpr char kStyleSheet[] = R"(
QMainWindow::separator, QSplitter::handle { background: @line; width: 1px; height: 1px; }
QMenuBar { background: @panel; padding: 3px 4px 0; }
QMenuBar::item { padding: 4px 10px; border-radius: 5px; }
QMenuBar::item:selected, QMenu::item:selected { background: @selection; color: @text; }
QMenu { background: @surface; border: 1px solid @border; padding: 5px; }
QMenu::item { padding: 5px 22px 5px 12px; border-radius: 5px; }
QMenu::item:disabled { color: @faint; }
QMenu::separator { height: 1px; background: @line; margin: 5px 6px; }
QStatusBar { border-top: 1px solid @line; font-size: 12px; }
QStatusBar::item { border: none; }
QStatusBar QLabel { color: @muted; font-size: 12px; }
QToolTip { background: @surface; color: @text; border: 1px solid @border; padding: 4px; }

QPushButton { background: @surface; border: 1px solid @border; border-radius: 6px;
              padding: 5px 14px; font-size: 12px; font-weight: 500; outline: none; }
QPushButton:hover, QPushButton:focus { border-color: @accent; }
QPushButton:pressed, QPushButton:checked { background: @selection; }
QPushButton:disabled { color: @faint; border-color: @line; }
QPushButton[role="arrow"] { padding: 5px 0; min-width: 28px; max-width: 28px; }
QPushButton[role="left-half"] { border-top-right-radius: 0; border-bottom-right-radius: 0; }
QPushButton[role="right-half"] { border-top-left-radius: 0; border-bottom-left-radius: 0;
                                 border-left: none; }
QPushButton[role="primary"] { background: @accent; border-color: @accent; color: @on_accent;
                              font-weight: 600; padding: 5px 18px; }
QPushButton[role="primary"]:disabled { background: @line; border-color: @line; color: @faint; }
QPushButton[role="link"] { background: none; border: none; padding: 0; color: @accent; }
QPushButton[role="crumb"] { background: none; border: none; padding: 4px 5px; font-size: 13px;
                            font-weight: 600; }
QPushButton[role="crumb"]:hover, QPushButton[role="crumb"]:focus { background: @selection; }

QLineEdit, QComboBox, QSpinBox { background: @surface; border: 1px solid @border;
                                 border-radius: 6px; padding: 4px 8px; }
QComboBox { padding-right: 24px; }
QLineEdit:focus, QComboBox:focus, QSpinBox:focus { border-color: @accent; }
QLineEdit[invalid="true"] { border-color: @bad; }
QLineEdit:disabled, QComboBox:disabled { color: @faint; border-color: @line; }
QComboBox::drop-down, QSpinBox::up-button, QSpinBox::down-button { border: none; width: 0; }
QComboBox QAbstractItemView { background: @surface; border: 1px solid @border; }

QTabWidget::pane { border: none; }
QTabBar { qproperty-drawBase: 0; outline: none; }
QTabBar::tab { color: @muted; padding: 9px 0 5px; margin: 0 7px 3px 16px; font-weight: 500;
               border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: @text; }
QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }

QAbstractItemView, QScrollArea { background: transparent; border: none; outline: none; }
QHeaderView::section { background: @panel; color: @muted; border: none; padding: 3px 8px;
                       font-size: 11px; }
QTableView { background: @surface; gridline-color: @line; }
QTableView[role="records"]::item { padding: 0 5px; border: none; }
QTableView[role="records"]::item:selected { background: @selection; color: @text; }
QCheckBox::indicator { width: 9px; height: 9px; border: 1px solid @faint; border-radius: 3px;
                       padding: 1px; background: @surface; }
QCheckBox::indicator:checked { background: @accent; border-color: @accent; }
QTableCornerButton::section { background: @panel; border: none; }
QAbstractScrollArea::corner, QScrollBar { background: transparent; border: none; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: @border; border-radius: 3px; margin: 2px; min-width: 24px;
                     min-height: 24px; }
QScrollBar::handle:vertical { min-width: 0; }
QScrollBar::handle:horizontal { min-height: 0; }
QScrollBar::handle:hover { background: @faint; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QProgressBar { background: @line; border: none; border-radius: 2px; max-height: 4px; }
QProgressBar::chunk { background: @accent; }

QLabel[role="heading"] { color: @muted; font-size: 11px; font-weight: 600; }
QLabel[role="muted"] { color: @muted; font-size: 12px; }
QLabel[role="error"] { color: @bad; font-size: 12px; }
QFrame[role="top"] { background: @panel; border: none; border-bottom: 1px solid @line; }
QFrame[role="banner"] { background: @banner; border-bottom: 1px solid @line; }
QFrame[role="notice"] { background: @warning_fill; border-bottom: 1px solid @line; }
QFrame[role="blocker"] { background: @bad_fill; border: 1px solid @bad; border-radius: 8px; }
QFrame[role="lesson"] { background: @banner; border: 1px solid @line; border-radius: 8px; }
QWidget[role="surface"] { background: @surface; border-top: 1px solid @line; }
)";

QString StyleSheet(const Theme& theme) {
  // A name comes before any other that it begins with.
  const std::pair<const char*, QColor> colours[] = {
      {"@panel", theme.panel},       {"@surface", theme.surface},
      {"@line", theme.line},         {"@border", theme.border},
      {"@text", theme.text},         {"@muted", theme.muted},
      {"@faint", theme.faint},       {"@on_accent", theme.on_accent},
      {"@accent", theme.accent},     {"@selection", theme.selection},
      {"@banner", theme.banner},     {"@warning_fill", theme.warning_fill},
      {"@bad_fill", theme.bad_fill}, {"@bad", theme.bad}};
  QString sheet = Q(kStyleSheet);
  for (const auto& [name, colour] : colours) sheet.replace(Q(name), colour.name());
  return sheet;
}

QPalette PaletteOf(const Theme& theme) {
  QPalette palette(theme.panel, theme.panel);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                          QPalette::HighlightedText, QPalette::ToolTipText}) {
    palette.setColor(role, theme.text);
    palette.setColor(QPalette::Disabled, role, theme.faint);
  }
  palette.setColor(QPalette::Base, theme.surface);
  palette.setColor(QPalette::Highlight, theme.selection);
  palette.setColor(QPalette::PlaceholderText, theme.muted);
  palette.setColor(QPalette::Link, theme.accent);
  return palette;
}

// Fusion, which looks the same on every desktop, less its underlines and its icons on buttons.
class Style final : public QProxyStyle {
 public:
  Style() : QProxyStyle(Q("Fusion")) {}

  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override {
    if (hint == SH_UnderlineShortcut || hint == SH_DialogButtonBox_ButtonsHaveIcons) return 0;
    return QProxyStyle::styleHint(hint, option, widget, data);
  }
};

bool IsDark(const QPalette& palette) { return palette.window().color().lightness() < 128; }

// A list of families would not do: Qt does not resolve an alias such as "monospace" within one.
QString InstalledOr(const char* family, const QString& fallback) {
  return QFontDatabase::hasFamily(Q(family)) ? Q(family) : QFontInfo(QFont(fallback)).family();
}

QFont FontOf(const QString& family, int pixel_size, QFont::Weight weight) {
  QFont font = QFontDatabase::systemFont(QFontDatabase::GeneralFont);
  font.setFamilies({family});
  font.setPixelSize(pixel_size);
  font.setWeight(weight);
  return font;
}

}  // namespace

void ApplyPalette(ThemeChoice choice) {
  static const DesktopScheme* const kDesktop = new DesktopScheme(qApp);
  kDesktop->disconnect(qApp);
  if (choice == ThemeChoice::kSystem) {
    QObject::connect(kDesktop, &DesktopScheme::changed, qApp,
                     [] { ApplyTheme(ThemeChoice::kSystem); });
  }
  const bool dark =
      choice == ThemeChoice::kSystem ? kDesktop->is_dark() : choice == ThemeChoice::kDark;
  static std::once_flag has_style;
  std::call_once(has_style, [] { QApplication::setStyle(new Style); });
  QApplication::setFont(UiFont());
  QApplication::setPalette(PaletteOf(dark ? kDark : kLight));
}

void ApplyTheme(ThemeChoice choice) {
  ApplyPalette(choice);
  qApp->setStyleSheet(StyleSheet(CurrentTheme()));
}

const Theme& CurrentTheme() { return IsDark(QApplication::palette()) ? kDark : kLight; }

QFont UiFont(int pixel_size, QFont::Weight weight) {
  static const QString kFamily =
      InstalledOr("Inter", QFontDatabase::systemFont(QFontDatabase::GeneralFont).family());
  return FontOf(kFamily, pixel_size, weight);
}

QFont CodeFont(int pixel_size, QFont::Weight weight) {
  static const QString kFamily = InstalledOr("JetBrains Mono", Q("monospace"));
  QFont font = FontOf(kFamily, pixel_size, weight);
  // Ligatures would draw `<=` and `->` as signs that HLO does not have.
  font.setStyleStrategy(QFont::PreferNoShaping);
  return font;
}

}  // namespace hloscope
