// frame_bench FILE...: how long the canvas takes over a frame, panning and zooming through each
// module's largest computation, against the same tour of the computation nearest to 100
// instructions in any of the modules. QT_SCALE_FACTOR=2 measures a dense screen.

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <iostream>
#include <memory>
#include <vector>

#include <QApplication>
#include <QWheelEvent>
#include <benchmark/benchmark.h>

#include "core/io/module_file.h"
#include "ui/canvas/graph_view.h"
#include "ui/theme/theme.h"

namespace hloscope {
namespace {

constexpr int kStops = 12;
constexpr int kPanFrames = 30;
constexpr int kZoomFrames = 25;

// The GUI thread's own time, so that a busy machine does not count.
double ThreadMilliseconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

class Tour {
 public:
  // At each of some instructions spread through the computation, it pans down and back, zooms out
  // to a tenth and zooms back in.
  Tour(const std::shared_ptr<const HloModule>& module, const HloComputation& computation) {
    view_.resize(1440, 900);
    view_.show();
    view_.Show(Subject::Of(module, computation.id()));
    const Instructions instructions = computation.PostOrder();
    for (int stop = 0; stop < kStops; ++stop) {
      view_.Reveal({instructions[instructions.size() * stop / kStops]->id()});
      while (!view_.IsDrawn()) Turn(QEventLoop::WaitForMoreEvents);
      for (const int direction : {-1, 1}) {
        for (int i = 0; i < kPanFrames / 2; ++i) Frame(direction * 40, Qt::NoModifier);
      }
      for (const int direction : {-1, 1}) {
        for (int i = 0; i < kZoomFrames; ++i) Frame(direction * 50, Qt::ControlModifier);
      }
    }
    std::ranges::sort(frames_);
  }

  double p95() const { return frames_[frames_.size() * 95 / 100]; }
  double longest_turn() const { return longest_turn_; }

 private:
  void Frame(int angle, Qt::KeyboardModifiers modifiers) {
    const QPointF middle = view_.rect().center();
    QWheelEvent event(middle, middle, {}, {0, angle}, Qt::NoButton, modifiers, Qt::NoScrollPhase,
                      /*inverted=*/false);
    const double start = ThreadMilliseconds();
    QApplication::sendEvent(&view_, &event);
    Turn(QEventLoop::AllEvents);  // Paints.
    frames_.push_back(ThreadMilliseconds() - start);
    while (!view_.IsDrawn()) Turn(QEventLoop::WaitForMoreEvents);
  }

  void Turn(QEventLoop::ProcessEventsFlags flags) {
    const double start = ThreadMilliseconds();
    QApplication::processEvents(flags);
    longest_turn_ = std::max(longest_turn_, ThreadMilliseconds() - start);
  }

  GraphView view_;
  std::vector<double> frames_;
  double longest_turn_ = 0;
};

using Modules = std::vector<std::shared_ptr<const HloModule>>;

std::pair<std::shared_ptr<const HloModule>, const HloComputation*> NearestTo100(
    const Modules& modules) {
  std::vector<std::pair<std::shared_ptr<const HloModule>, const HloComputation*>> all;
  for (const auto& module : modules) {
    for (const HloComputation* each : module->computations()) all.emplace_back(module, each);
  }
  return *std::ranges::min_element(
      all, {}, [](const auto& each) { return std::abs(each.second->instruction_count() - 100); });
}

void Frames(benchmark::State& state, const std::shared_ptr<const HloModule>& module,
            const Modules* modules) {
  const Computations all = module->computations();
  const HloComputation* largest =
      *std::ranges::max_element(all, {}, &HloComputation::instruction_count);
  const auto [small_module, small] = NearestTo100(*modules);
  for (auto _ : state) {
    const double small_p95 = Tour(small_module, *small).p95();
    const Tour tour(module, *largest);
    state.counters["instructions"] = static_cast<double>(largest->instruction_count());
    state.counters["small_instructions"] = static_cast<double>(small->instruction_count());
    state.counters["p95_ms"] = tour.p95();
    state.counters["p95_ratio"] = tour.p95() / small_p95;
    state.counters["longest_turn_ms"] = tour.longest_turn();
  }
}

}  // namespace
}  // namespace hloscope

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  qputenv("QT_QPA_PLATFORM", "offscreen");
  const QApplication application(argc, argv);
  hloscope::ApplyTheme(hloscope::ThemeChoice::kLight);
  hloscope::Modules modules;
  for (int i = 1; i < argc; ++i) {
    hloscope::ModuleFile file = hloscope::ReadModuleFile(argv[i]);
    if (file.module == nullptr) {
      std::cerr << file.Format(file.diagnostics);
      return 2;
    }
    modules.push_back(std::move(file.module));
    benchmark::RegisterBenchmark(std::filesystem::path(argv[i]).stem().c_str(), hloscope::Frames,
                                 modules.back(), &modules)
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}
