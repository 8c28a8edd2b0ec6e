#include "ui/window/dialogs.h"

#include <cmath>
#include <functional>
#include <utility>

#include <QApplication>
#include <QCollator>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QInputDialog>
#include <QMessageBox>
#include <QSpinBox>

#include "core/analysis/extraction.h"
#include "ui/document/settings.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr int kMebibyte = 20;  // As a shift.

QString Tr(const char* text) { return MainWindow::tr(text); }

QFileDialog* NewFileDialog(MainWindow& window, const QString& title, const QString& filters,
                           const std::function<void(const QStringList&)>& chosen) {
  const QStringList& open = window.workspace().document.paths();
  auto* dialog = new QFileDialog(
      &window, title, open.isEmpty() ? QString() : QFileInfo(open.front()).path(), filters);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  QObject::connect(dialog, &QFileDialog::filesSelected, &window, chosen);
  return dialog;
}

void AskForFiles(MainWindow& window, const QString& title, const QString& filters,
                 const std::function<void(const QStringList&)>& chosen) {
  QFileDialog* dialog = NewFileDialog(window, title, filters, chosen);
  dialog->setFileMode(QFileDialog::ExistingFiles);
  dialog->open();
}

void AskForFolder(MainWindow& window, const QString& title,
                  const std::function<void(const QStringList&)>& chosen) {
  QFileDialog* dialog = NewFileDialog(window, title, {}, chosen);
  dialog->setFileMode(QFileDialog::Directory);
  dialog->open();
}

// A name typed without a suffix gets that of the chosen filter.
void AskForTarget(MainWindow& window, const QString& title, const QString& filters,
                  const QString& suggestion, const std::function<void(const QString&)>& chosen) {
  QFileDialog* dialog = NewFileDialog(
      window, title, filters, [chosen](const QStringList& paths) { chosen(paths.front()); });
  const auto use_suffix = [dialog](const QString& filter) {
    dialog->setDefaultSuffix(filter.section(Q("*."), 1, 1).section(u')', 0, 0).trimmed());
  };
  QObject::connect(dialog, &QFileDialog::filterSelected, dialog, use_suffix);
  use_suffix(filters);
  dialog->setAcceptMode(QFileDialog::AcceptSave);
  dialog->selectFile(suggestion);
  dialog->open();
}

QSpinBox* AddNumber(QFormLayout* form, const QString& label, int64_t value, const QString& unit) {
  auto* box = new QSpinBox;
  box->setRange(1, INT32_MAX);
  box->setGroupSeparatorShown(true);
  box->setSuffix(unit);
  box->setValue(static_cast<int>(std::min<int64_t>(value, INT32_MAX)));
  form->addRow(label, box);
  return box;
}

}  // namespace

void AskToOpen(MainWindow& window) {
  AskForFiles(window, Tr("Open one module, or two to compare"),
              Tr("HLO or StableHLO (*.hlo *.txt *.pb *.pbtxt *.gz *.mlir *.mlirbc);;All files (*)"),
              [&window](const QStringList& paths) { window.Open(paths); });
}

void AskToOpenFolder(MainWindow& window) {
  AskForFolder(window, Tr("Open a folder that --xla_dump_to wrote"),
               [&window](const QStringList& paths) { window.Open(paths); });
}

void AskToCompareFolder(MainWindow& window) {
  AskForFolder(window, Tr("Compare with another dump folder"), [&window](const QStringList& paths) {
    MainWindow::Spawn()->Open(window.workspace().document.paths() + paths);
  });
}

void AskToOpenProfile(MainWindow& window) {
  AskForFiles(window, Tr("Open Profile"),
              Tr("Profiles (*.xplane.pb *.trace.json.gz);;All files (*)"),
              [&window](const QStringList& paths) {
                window.workspace().measurer.OpenProfile(paths.front());
              });
}

void AskToSave(MainWindow& window) {
  Document& document = window.workspace().document;
  const StagePtr stage = document.view().stage;
  const bool is_by_one_pass = stage->passes().size() == 1;
  const QString name = QFileInfo(document.name()).completeBaseName() + u'.' +
                       (is_by_one_pass ? Q(stage->label) : Q("changed")) + Q(".hlo");
  AskForTarget(window, Tr("Save this stage"), Tr("HLO text (*.hlo);;HloModuleProto (*.pb *.pbtxt)"),
               name, [&window, stage](const QString& path) {
                 window.workspace().saver.SaveModule(stage->module, path);
               });
}

void AskToSaveTimeline(MainWindow& window) {
  AskForFolder(window, Tr("Save the timeline into a new or empty folder"),
               [&window](const QStringList& paths) {
                 window.workspace().saver.SaveTimeline(paths.front());
               });
}

void AskToSaveReproducer(MainWindow& window) {
  Workspace& workspace = window.workspace();
  AskForFolder(window, Tr("Save a reproducer into a new or empty folder"),
               [&workspace, view = workspace.document.view(),
                witness = *workspace.review.verdict()->witness](const QStringList& paths) {
                 workspace.saver.SaveReproducer(view, witness, paths.front());
               });
}

void AskToExportReport(MainWindow& window) {
  Workspace& workspace = window.workspace();
  AskForTarget(window, Tr("Export a report of this diff"), Tr("Web page (*.html)"),
               Q("report.html"),
               [&workspace, view = workspace.document.view(), verdict = workspace.review.verdict()](
                   const QString& path) { workspace.saver.SaveReport(view, verdict, path); });
}

void AskToExportSteps(MainWindow& window) {
  AskForTarget(window, Tr("Export the steps as one page"), Tr("Web page (*.html)"), Q("steps.html"),
               [&window](const QString& path) { window.workspace().saver.SaveSteps(path); });
}

void AskToExtract(MainWindow& window) {
  Workspace& workspace = window.workspace();
  const HloInstruction* selection = workspace.navigator.selection();
  AskForTarget(window, Tr("Save a module that reproduces the selection"), Tr("HLO text (*.hlo)"),
               Q(selection->name() + ".hlo"),
               [&workspace, selection, alive = workspace.document.view()](const QString& path) {
                 workspace.saver.SaveModule(ExtractInstruction(selection), path);
               });
}

void AskToExportPicture(MainWindow& window, GraphView& canvas) {
  AskForTarget(window, Tr("Export the picture"),
               Tr("SVG (*.svg);;PNG (*.png);;PDF (*.pdf);;Graphviz (*.dot)"),
               Q(window.workspace().navigator.computation()->name() + ".svg"),
               [&window, &canvas](const QString& path) {
                 window.workspace().saver.SaveFile(
                     path, std::bind_front(ExportPicture, canvas.ToExport(path)));
               });
}

void AskToExportMap(MainWindow& window, MapView& view) {
  AskForTarget(window, Tr("Export the map"), Tr("SVG (*.svg);;PNG (*.png);;PDF (*.pdf)"),
               Q("map.svg"), [&window, &view](const QString& path) {
                 window.workspace().saver.SaveFile(path, view.ToExport(path));
               });
}

void AskForInputs(MainWindow& window) {
  AskForFiles(window, Tr("Choose a file for each parameter; they are taken in order of name"),
              Tr("NumPy arrays (*.npy)"), [&window](QStringList paths) {
                QCollator by_number(QLocale::English);  // in_2 comes before in_10.
                by_number.setNumericMode(true);
                std::sort(paths.begin(), paths.end(), by_number);
                InputRequest inputs;
                for (const QString& path : paths) inputs.files.push_back(ToFilePath(path));
                window.workspace().runner.Run(std::move(inputs));
              });
}

void AskForText(MainWindow& window, const QString& title, const QString& label, const QString& text,
                const std::function<void(const QString&)>& chosen) {
  auto* dialog = new QInputDialog(&window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(title);
  dialog->setLabelText(label);
  dialog->setTextValue(text);
  QObject::connect(dialog, &QInputDialog::textValueSelected, &window, chosen);
  dialog->open();
}

void AskForCommand(MainWindow& window) {
  AskForText(
      window, Tr("Preview a command"),
      Tr("A program that prints a module, with its arguments. No shell is used.\n"
         "{} stands for a file with the current stage; without it, that is on standard input."),
      SavedCommand(), [&window](const QString& command) {
        SaveCommand(command);
        window.workspace().document.PreviewCommand(command);
      });
}

void AskForLimits(MainWindow& window) {
  auto* dialog = new QDialog(&window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(Tr("Limits of a run"));
  auto* form = new QFormLayout(dialog);
  const CheckOptions limits = EvaluationLimits();
  QSpinBox* memory =
      AddNumber(form, Tr("Live values"), limits.eval.max_live_bytes >> kMebibyte, Q(" MiB"));
  QSpinBox* trips = AddNumber(form, Tr("Trips of a loop"), limits.eval.max_loop_trips, {});
  QSpinBox* work = AddNumber(form, Tr("Work of a check"), std::llround(limits.work_budget / 1e9),
                             Tr(" billion operations"));
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  form->addRow(buttons);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, [=] {
    SaveEvaluationLimits({.eval = {.max_live_bytes = int64_t{memory->value()} << kMebibyte,
                                   .max_loop_trips = trips->value()},
                          .work_budget = work->value() * 1e9});
    dialog->accept();
  });
  dialog->open();
}

void ShowAbout(MainWindow& window) {
  auto* box =
      new QMessageBox(QMessageBox::NoIcon, Tr("About hloscope"),
                      Tr("hloscope %1\nAn inspector for XLA's HLO, drawn with Graphviz and Qt.")
                          .arg(QApplication::applicationVersion()),
                      QMessageBox::Close, &window);
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->open();
}

}  // namespace hloscope
