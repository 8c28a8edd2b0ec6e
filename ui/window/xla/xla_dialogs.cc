#include "ui/window/xla/xla_dialogs.h"

#include <string>
#include <vector>

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QSpinBox>
#include <absl/strings/str_split.h>

#include "ui/document/settings.h"
#include "ui/text.h"
#include "ui/widgets/controls.h"
#include "ui/window/dialogs.h"

namespace hloscope {
namespace {

std::vector<std::string> WordsOf(const QLineEdit& field, const char* separators) {
  return absl::StrSplit(field.text().toStdString(), absl::ByAnyChar(separators), absl::SkipEmpty());
}

void OpenInNewWindow(const QStringList& paths, const QString& remarks) {
  Workspace& workspace = MainWindow::Spawn()->workspace();
  workspace.Open(paths, [&workspace, remarks] {
    if (!remarks.isEmpty()) emit workspace.activity.noticed(remarks);
  });
}

}  // namespace

void AskToCompile(MainWindow& window) {
  Workspace& workspace = window.workspace();
  auto* dialog = new QDialog(&window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(MainWindow::tr("Compile with XLA"));
  dialog->setMinimumWidth(520);
  QComboBox* backend = NewChoice(MainWindow::tr("Back end"), "xla-backend", {Q("cpu"), Q("gpu")});
  auto* devices = new QSpinBox;
  devices->setRange(0, 1 << 14);
  devices->setSpecialValueText(MainWindow::tr("as the module says"));
  QLineEdit* flags = NewField(Q("--xla_cpu_enable_fast_math=true"), "xla-flags");
  QLineEdit* disabled = NewField(Q("algsimp, fusion"), "xla-disabled");
  auto* compare = new QCheckBox(MainWindow::tr("Compare it with the dump that is open"));
  compare->setEnabled(workspace.document.timeline().folder() != nullptr);
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
  buttons->addButton(MainWindow::tr("Compile"), QDialogButtonBox::AcceptRole)
      ->setObjectName(Q("xla-compile"));

  auto* form = new QFormLayout(dialog);
  form->addRow(NewLabel(
      MainWindow::tr("Records XLA's passes on the current stage. Nothing is run."), "muted"));
  form->addRow(MainWindow::tr("Back end"), backend);
  form->addRow(MainWindow::tr("Devices"), devices);
  form->addRow(MainWindow::tr("XLA flags"), flags);
  form->addRow(MainWindow::tr("Disabled passes"), disabled);
  form->addRow(QString(), compare);
  form->addRow(buttons);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=, &workspace] {
    XlaOptions options = {.backend = backend->currentText().toStdString(),
                          .flags = WordsOf(*flags, " "),
                          .disabled_passes = WordsOf(*disabled, ", ")};
    if (devices->value() > 0) options.device_count = devices->value();
    const QStringList beside = compare->isChecked() ? workspace.document.paths() : QStringList();
    workspace.xla.Compile(options, [beside](const QString& folder, const QString& remarks) {
      OpenInNewWindow(beside + QStringList(folder), remarks);
    });
    dialog->accept();
  });
  dialog->open();
}

void AskForPython(MainWindow& window) {
  QString label = MainWindow::tr(
      "The path of a Python that has JAX, as sys.executable gives it. If empty, python3.");
  if (!qEnvironmentVariableIsEmpty("HLOSCOPE_PYTHON")) {
    label += MainWindow::tr("\nHLOSCOPE_PYTHON is set, and comes before this.");
  }
  AskForText(
      window, MainWindow::tr("Choose the Python"), label, SavedPython(),
      [&window](const QString& python) { window.workspace().xla.ChoosePython(python.trimmed()); });
}

}  // namespace hloscope
