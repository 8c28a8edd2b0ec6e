#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>
#include <gmock/gmock.h>

#include "ui/theme/theme.h"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // The tests need no display, and must not read or write the user's settings.
  const QTemporaryDir home;
  qputenv("QT_QPA_PLATFORM", "offscreen");
  qputenv("DBUS_SESSION_BUS_ADDRESS", "disabled:");
  qputenv("XDG_CONFIG_HOME", home.path().toLocal8Bit());
  qputenv("XDG_RUNTIME_DIR", home.path().toLocal8Bit());
  const QApplication application(argc, argv);
  QApplication::setOrganizationName(QStringLiteral("hloscope"));
  hloscope::ApplyTheme(hloscope::ThemeChoice::kLight);
  return RUN_ALL_TESTS();
}
