// Times previews of one of XLA's passes, of which only the first starts Python. Exits 1 unless the
// second takes under half as long.

#include <chrono>
#include <cstdio>
#include <string>

#include "core/timeline/stage.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: xla_preview FILE xla:PASS\n", stderr);
    return 2;
  }
  const auto file = hloscope::OpenStage(hloscope::ReadModuleFile(argv[1]));
  double seconds[2] = {};
  for (double& each : seconds) {
    const auto start = std::chrono::steady_clock::now();
    const auto preview = file.ok() ? hloscope::PreviewPasses(*file, {argv[2]}) : file;
    if (!preview.ok()) {
      std::fprintf(stderr, "%s\n", std::string(preview.status().message()).c_str());
      return 2;
    }
    each = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::printf("first %.3f s, second %.3f s, ratio %.3f\n", seconds[0], seconds[1],
              seconds[1] / seconds[0]);
  return seconds[1] < seconds[0] / 2 ? 0 : 1;
}
