#pragma once

#include <optional>

#include <QDBusVariant>
#include <QObject>

namespace hloscope {

// Whether the desktop prefers dark windows. GNOME, KDE and others tell through the settings portal,
// which Qt 6.4 does not ask. Where there is none, the palette that Qt starts with decides.
class DesktopScheme final : public QObject {
  Q_OBJECT

 public:
  // Make it before the application's palette is replaced.
  explicit DesktopScheme(QObject* parent);

  bool is_dark() const { return preference_.value_or(palette_is_dark_); }

 signals:
  void changed();

 private slots:
  void noteSetting(const QString& group, const QString& key, const QDBusVariant& value);

 private:
  bool palette_is_dark_;
  std::optional<bool> preference_;
};

}  // namespace hloscope
