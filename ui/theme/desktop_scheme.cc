#include "ui/theme/desktop_scheme.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>

#include "ui/text.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr char kService[] = "org.freedesktop.portal.Desktop";
constexpr char kPath[] = "/org/freedesktop/portal/desktop";
constexpr char kInterface[] = "org.freedesktop.portal.Settings";
constexpr char kGroup[] = "org.freedesktop.appearance";
constexpr char kKey[] = "color-scheme";
constexpr uint kNoPreference = 0;
constexpr uint kPrefersDark = 1;

}  // namespace

DesktopScheme::DesktopScheme(QObject* parent)
    : QObject(parent), palette_is_dark_(CurrentTheme().dark) {
  qRegisterMetaType<QDBusVariant>();  // Or the slot is not found.
  QDBusConnection bus = QDBusConnection::sessionBus();
  bus.connect({}, Q(kPath), Q(kInterface), Q("SettingChanged"), this,
              SLOT(noteSetting(QString, QString, QDBusVariant)));
  QDBusMessage read =
      QDBusMessage::createMethodCall(Q(kService), Q(kPath), Q(kInterface), Q("Read"));
  read << Q(kGroup) << Q(kKey);
  connect(new QDBusPendingCallWatcher(bus.asyncCall(read), this),
          &QDBusPendingCallWatcher::finished, this, [this](const QDBusPendingCallWatcher* call) {
            // Read wraps the value twice.
            const QDBusPendingReply<QDBusVariant> reply = *call;
            if (reply.isValid())
              noteSetting(Q(kGroup), Q(kKey), reply.value().variant().value<QDBusVariant>());
          });
}

void DesktopScheme::noteSetting(const QString& group, const QString& key,
                                const QDBusVariant& value) {
  if (group != Q(kGroup) || key != Q(kKey)) return;
  const bool was_dark = is_dark();
  const uint scheme = value.variant().toUInt();
  preference_ = scheme == kNoPreference ? std::nullopt : std::optional(scheme == kPrefersDark);
  if (is_dark() != was_dark) emit changed();
}

}  // namespace hloscope
