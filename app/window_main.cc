#include <png.h>

#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <QApplication>
#include <QCommandLineParser>
#include <QIcon>
#include <QImage>
#include <QLoggingCategory>
#include <QThreadPool>
#include <QTimer>
#include <absl/strings/str_split.h>

#include "ui/canvas/graph_view.h"
#include "ui/document/settings.h"
#include "ui/text.h"
#include "ui/window/main_window.h"

namespace hloscope {
namespace {

constexpr int kTrouble = 2;
constexpr int kReadingPatienceMs = 80;

// QImage's writer tries five filters on every row of a PNG, which takes as long as reading a large
// module.
bool SaveQuickly(QImage image, const QString& path) {
  if (!path.endsWith(Q(".png"), Qt::CaseInsensitive)) return image.save(path);
  image.convertTo(QImage::Format_RGB888);
  png_image png = {.version = PNG_IMAGE_VERSION,
                   .width = static_cast<png_uint_32>(image.width()),
                   .height = static_cast<png_uint_32>(image.height()),
                   .format = PNG_FORMAT_RGB,
                   .flags = PNG_IMAGE_FLAG_FAST};
  return png_image_write_to_file(&png, ToFilePath(path).c_str(), /*convert_to_8bit=*/0,
                                 image.constBits(), static_cast<png_int_32>(image.bytesPerLine()),
                                 nullptr) != 0;
}

// Saves the window once it has settled, and exits. Whatever fails meanwhile is an error.
void ScreenshotAndExit(MainWindow& window, const QString& path) {
  // With no display, Qt warns of each thing that it cannot tell a window manager.
  QLoggingCategory::setFilterRules(Q("default.warning=false"));
  auto* poll = new QTimer(&window);
  const auto fail = [](const QString& message) {
    std::fprintf(stderr, "%s\n", qPrintable(message));
    std::_Exit(kTrouble);
  };
  QObject::connect(&window.workspace().activity, &Activity::failed, &window, fail);
  QObject::connect(poll, &QTimer::timeout, &window, [=, &window] {
    if (!window.IsSettled()) return;
    poll->stop();
    QApplication::processEvents();  // Panes fill themselves when the window is next idle.
    absl::Status error = window.findChild<GraphView*>()->error();
    error.Update(window.findChild<MapView*>()->error());
    if (!error.ok()) return fail(Q("hloscope: error: ") + Q(error.message()));
    QImage image = window.grab().toImage();  // While the pixmap lives, a change makes a copy.
    if (!SaveQuickly(std::move(image), path))
      return fail(QObject::tr("hloscope: error: cannot write %1").arg(path));
    std::_Exit(0);  // Nothing is left to save, and freeing a large module takes time.
  });
  poll->start(2);
}

std::vector<std::string> PassNames(const QString& list) {
  return absl::StrSplit(list.toStdString(), ',', absl::SkipEmpty());
}

int Run(const QStringList& arguments, bool has_display) {
  QCommandLineParser flags;
  flags.setApplicationDescription(QObject::tr("An inspector for XLA's HLO."));
  flags.addPositionalArgument(Q("PATH"), QObject::tr("A module, two to compare, or a dump folder."),
                              Q("[PATH...]"));
  const QCommandLineOption help = flags.addHelpOption();
  const QCommandLineOption version = flags.addVersionOption();
  const QCommandLineOption passes(Q("passes"), QObject::tr("Open on a preview of these passes."),
                                  Q("a,b"));
  const QCommandLineOption example(Q("example"), QObject::tr("Open a bundled example."), Q("NAME"));
  const QCommandLineOption screenshot(
      Q("screenshot"), QObject::tr("Save the window as soon as it is drawn, and exit."),
      Q("OUT.png"));
  const QCommandLineOption input(
      Q("input"), QObject::tr("An array for runs and checks; one for each parameter."), Q("X.npy"));
  flags.addOptions({passes, input, example, screenshot});
  if (!flags.parse(arguments)) {
    std::fprintf(stderr, "hloscope: error: %s\n", qPrintable(flags.errorText()));
    return kTrouble;
  }
  if (flags.isSet(help)) flags.showHelp();
  if (flags.isSet(version)) flags.showVersion();
  if (!has_display && !flags.isSet(screenshot)) {
    std::fputs("hloscope: error: there is no display; hloscope-cli and --screenshot need none\n",
               stderr);
    return kTrouble;
  }
  const Example* chosen = FindExample(flags.value(example).toStdString());
  if (flags.isSet(example) && chosen == nullptr) {
    std::fprintf(stderr, "hloscope: error: there is no example %s\n",
                 qPrintable(flags.value(example)));
    return kTrouble;
  }

  auto owned = std::make_unique<Workspace>();
  const auto preview = [&, &workspace = *owned] {
    InputRequest inputs;
    for (const QString& path : flags.values(input)) inputs.files.push_back(ToFilePath(path));
    workspace.runner.ResetInputs(inputs);
    if (flags.isSet(passes)) workspace.document.PreviewPasses(PassNames(flags.value(passes)));
  };
  const bool has_files = chosen == nullptr && !flags.positionalArguments().isEmpty();
  if (has_files) owned->Open(flags.positionalArguments(), preview);

  ApplyPalette(SavedTheme());
  MainWindow window(std::move(owned));
  if (flags.isSet(screenshot)) ScreenshotAndExit(window, flags.value(screenshot));
  if (!has_files) {
    chosen != nullptr ? window.OpenExample(*chosen) : window.Welcome();
    preview();
  }
  // If the file is about to be read, its analyses run while the window is styled and laid out.
  if (has_files) QThreadPool::globalInstance()->waitForDone(kReadingPatienceMs);
  QApplication::sendPostedEvents(nullptr, QEvent::MetaCall);
  ApplyTheme(SavedTheme());
  window.show();
  return QApplication::exec();
}

}  // namespace
}  // namespace hloscope

int main(int argc, char** argv) {
  const bool has_display = !qEnvironmentVariableIsEmpty("DISPLAY") ||
                           !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") ||
                           !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
  if (!has_display) qputenv("QT_QPA_PLATFORM", "offscreen");  // Or Qt would abort.
  const QApplication application(argc, argv);
  // Qt has just adopted the user's locale, which may have a decimal comma.
  std::setlocale(LC_NUMERIC, "C");
  QApplication::setDesktopFileName(hloscope::Q("hloscope"));
  QApplication::setWindowIcon(QIcon(hloscope::Q(":/hloscope.svg")));
  QApplication::setOrganizationName(hloscope::Q("hloscope"));
  QApplication::setApplicationName(hloscope::Q("hloscope"));
  QApplication::setApplicationVersion(hloscope::Q(HLOSCOPE_VERSION));
  QStringList arguments;
  for (int i = 0; i < argc; ++i) arguments += hloscope::FromFilePath(argv[i]);
  return hloscope::Run(arguments, has_display);
}
