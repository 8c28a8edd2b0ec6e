#include "ui/document/external_command.h"

#include <utility>

#include <QFileInfo>
#include <QProcess>
#include <QTemporaryDir>

#include "core/base/file.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/io/text/printer.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr int kPollMs = 50;
constexpr qsizetype kShownErrorBytes = 4000;

}  // namespace

absl::StatusOr<StagePtr> PreviewCommand(StagePtr parent, const QString& command,
                                        const Cancellation& cancellation) {
  QStringList words = QProcess::splitCommand(command);
  if (words.isEmpty()) return Invalid("There is no command to run.");
  const QTemporaryDir folder;
  const QString input = folder.filePath(Q("stage.hlo"));
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(PathOf(input), PrintModule(*parent->module)));

  QProcess process;
  const QString program = words.takeFirst();
  const std::string name = QFileInfo(program).fileName().toStdString();
  process.setStandardInputFile(words.filter(Q("{}")).isEmpty() ? input : QProcess::nullDevice());
  process.start(program, words.replaceInStrings(Q("{}"), input));
  if (!process.waitForStarted())
    return Invalid("cannot run %s: %s", name, process.errorString().toStdString());

  QByteArray said;
  for (bool finished = false; !finished;) {
    finished = process.waitForFinished(kPollMs) || process.state() == QProcess::NotRunning;
    said = (said + process.readAllStandardError()).right(kShownErrorBytes);
    const bool floods = process.bytesAvailable() > kMaxInputBytes;
    if (floods || cancellation.cancelled()) {
      process.kill();
      process.waitForFinished();
      return floods ? Invalid("%s printed more than the input limit", name) : cancellation.Check();
    }
  }
  if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0) {
    const bool crashed = process.exitStatus() != QProcess::NormalExit;
    return Invalid("%s %s\n%s", name,
                   crashed ? "crashed" : "exited with " + std::to_string(process.exitCode()),
                   said.trimmed().toStdString());
  }
  return PreviewModule(std::move(parent),
                       ReadModule(name, process.readAllStandardOutput().toStdString()));
}

}  // namespace hloscope
