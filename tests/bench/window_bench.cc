// window_bench FILE...: in the real window, the time from asking to the picture being drawn, for
// opening each file and for previewing cse on it; the time until that preview has its patterns, map
// and memory too; and the longest that the GUI thread was busy.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <vector>

#include <QApplication>
#include <QElapsedTimer>
#include <QThread>
#include <QThreadPool>

#include "ui/canvas/graph_view.h"
#include "ui/text.h"
#include "ui/theme/theme.h"
#include "ui/window/main_window.h"

namespace hloscope {
namespace {

constexpr int kRuns = 7;  // Of which it gives the median.

struct Timing {
  qint64 diff_drawn_ms = 0;
  qint64 whole_ms = 0;
  qint64 longest_turn_ms = 0;
};

Timing UntilSettled(MainWindow& window, const std::function<void()>& ask) {
  const GraphView& canvas = *window.findChild<GraphView*>();
  QElapsedTimer whole;
  whole.start();
  ask();
  Timing timing{.longest_turn_ms = whole.elapsed()};
  do {
    QThread::msleep(1);
    const qint64 start = whole.elapsed();
    QApplication::processEvents();
    timing.longest_turn_ms = std::max(timing.longest_turn_ms, whole.elapsed() - start);
    if (timing.diff_drawn_ms == 0 && window.workspace().document.view().diff && canvas.IsDrawn())
      timing.diff_drawn_ms = whole.elapsed();
  } while (!window.IsSettled());
  timing.whole_ms = whole.elapsed();
  return timing;
}

void TimeFile(const QString& path) {
  std::vector<qint64> opens;
  std::vector<qint64> previews;
  std::vector<qint64> analyses;
  qint64 longest_turn = 0;
  for (int run = 0; run < kRuns; ++run) {
    QThreadPool::globalInstance()->waitForDone();
    MainWindow window;
    UntilSettled(window, [&] { window.show(); });
    const Timing open = UntilSettled(window, [&] { window.Open({path}); });
    const Timing cse =
        UntilSettled(window, [&] { window.workspace().document.PreviewPasses({"cse"}); });
    opens.push_back(open.whole_ms);
    previews.push_back(cse.diff_drawn_ms);
    analyses.push_back(cse.whole_ms);
    longest_turn = std::max({longest_turn, open.longest_turn_ms, cse.longest_turn_ms});
  }
  std::ranges::sort(opens);
  std::ranges::sort(previews);
  std::ranges::sort(analyses);
  std::printf("%s: open %lld ms, cse %lld ms, with analyses %lld ms, longest turn %lld ms\n",
              qPrintable(path), opens[kRuns / 2], previews[kRuns / 2], analyses[kRuns / 2],
              longest_turn);
}

}  // namespace
}  // namespace hloscope

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  QApplication::setOrganizationName(hloscope::Q("hloscope-bench"));
  hloscope::ApplyTheme(hloscope::ThemeChoice::kLight);
  for (const QString& path : QApplication::arguments().mid(1)) hloscope::TimeFile(path);
}
