#include <sys/prctl.h>

#include <csignal>

#include <QApplication>
#include <QProcess>
#include <QSettings>
#include <QTemporaryDir>
#include <gmock/gmock.h>

#include "ui/theme/theme.h"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // The tests need no display, and must not read or write the user's settings.
  const QTemporaryDir home;
  qputenv("QT_QPA_PLATFORM", "offscreen");

  qputenv("XDG_CONFIG_HOME", home.path().toLocal8Bit());
  qputenv("XDG_RUNTIME_DIR", home.path().toLocal8Bit());
  // Qt warns of each thing that it cannot ask of a window manager.
  static const QtMessageHandler print = qInstallMessageHandler(
      [](QtMsgType type, const QMessageLogContext& context, const QString& text) {
        if (!text.startsWith(u"This plugin does not support")) print(type, context, text);
      });
  const QApplication application(argc, argv);
  QProcess bus;
  bus.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGTERM); });
  bus.start(QStringLiteral("dbus-daemon"),
            {QStringLiteral("--config-file=tests/data/session_bus.conf"),
             QStringLiteral("--print-address")});
  if (!bus.waitForReadyRead()) qFatal("dbus-daemon does not start");
  qputenv("DBUS_SESSION_BUS_ADDRESS", bus.readLine().trimmed());
  QApplication::setOrganizationName(QStringLiteral("hloscope"));
  hloscope::ApplyTheme(hloscope::ThemeChoice::kLight);
  const int result = RUN_ALL_TESTS();
  bus.terminate();
  bus.waitForFinished();
  return result;
}
