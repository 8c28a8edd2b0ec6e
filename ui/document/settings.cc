#include "ui/document/settings.h"

#include <algorithm>

#include <QFileInfo>
#include <QSettings>

#include "ui/text.h"

namespace hloscope {
namespace {

// Users' settings are stored under these names, so they stay as they are.
constexpr char kTheme[] = "theme";
constexpr char kMaxLiveBytes[] = "evaluation/max_live_bytes";
constexpr char kMaxLoopTrips[] = "evaluation/max_loop_trips";
constexpr char kMaxWork[] = "evaluation/max_work";
constexpr char kCommand[] = "command";
constexpr char kPython[] = "python";
constexpr char kRecentFiles[] = "recent_files";
constexpr char kArrangement[] = "arrangement/";

constexpr int kMaxRecentFiles = 10;

QStringList ThemeNames() { return {Q("system"), Q("light"), Q("dark")}; }

int64_t PositiveOr(const char* key, int64_t fallback) {
  const int64_t value = QSettings().value(Q(key)).toLongLong();
  return value > 0 ? value : fallback;
}

}  // namespace

ThemeChoice SavedTheme() {
  const qsizetype index = ThemeNames().indexOf(QSettings().value(Q(kTheme)).toString());
  return static_cast<ThemeChoice>(std::max<qsizetype>(index, 0));
}

void SaveTheme(ThemeChoice choice) {
  QSettings().setValue(Q(kTheme), ThemeNames()[static_cast<int>(choice)]);
}

CheckOptions EvaluationLimits() {
  CheckOptions limits = {
      .eval = {.max_live_bytes = PositiveOr(kMaxLiveBytes, kDefaultMaxLiveBytes),
               .max_loop_trips = PositiveOr(kMaxLoopTrips, kDefaultMaxLoopTrips)}};
  limits.work_budget =
      static_cast<double>(PositiveOr(kMaxWork, static_cast<int64_t>(limits.work_budget)));
  return limits;
}

void SaveEvaluationLimits(const CheckOptions& limits) {
  QSettings settings;
  settings.setValue(Q(kMaxLiveBytes), qlonglong{limits.eval.max_live_bytes});
  settings.setValue(Q(kMaxLoopTrips), qlonglong{limits.eval.max_loop_trips});
  settings.setValue(Q(kMaxWork), static_cast<qlonglong>(limits.work_budget));
}

QString SavedCommand() { return QSettings().value(Q(kCommand)).toString(); }

void SaveCommand(const QString& command) { QSettings().setValue(Q(kCommand), command); }

QString SavedPython() { return QSettings().value(Q(kPython)).toString(); }

void SavePython(const QString& python) { QSettings().setValue(Q(kPython), python); }

QStringList RecentFiles() { return QSettings().value(Q(kRecentFiles)).toStringList(); }

void NoteRecentFile(const QString& path) {
  QStringList files = RecentFiles();
  files.prepend(QFileInfo(path).absoluteFilePath());
  files.removeDuplicates();
  QSettings().setValue(Q(kRecentFiles), files.mid(0, kMaxRecentFiles));
}

QByteArray SavedArrangement(const char* part) {
  return QSettings().value(Q(kArrangement) + Q(part)).toByteArray();
}

void SaveArrangement(const char* part, const QByteArray& state) {
  QSettings().setValue(Q(kArrangement) + Q(part), state);
}

}  // namespace hloscope
