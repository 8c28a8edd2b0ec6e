// For each pair of files: what finding the patterns adds to the processor time of a diff, and how
// many of the changed instructions the first 25 cover. Fails above a quarter, or under 85%.

#include <algorithm>
#include <ctime>
#include <iostream>
#include <memory>
#include <utility>

#include <absl/strings/str_format.h>

#include "core/diff/aligned_text.h"
#include "core/diff/patterns.h"
#include "core/io/module_file.h"

namespace hloscope {
namespace {

constexpr int kRuns = 7;

template <typename Work>
double LeastMilliseconds(const Work& work) {
  double least = 1e300;
  for (int run = 0; run < kRuns; ++run) {
    const std::clock_t start = std::clock();
    work();
    least = std::min(least, 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return least;
}

// All that the command does without patterns: it reads, matches and writes the text.
std::shared_ptr<const ModuleDiff> Diff(const char* before_path, const char* after_path) {
  ModuleFile before = ReadModuleFile(before_path);
  ModuleFile after = ReadModuleFile(after_path);
  if (before.module == nullptr || after.module == nullptr) return nullptr;
  auto diff = std::make_shared<const ModuleDiff>(
      DiffByStructure(std::move(before.module), std::move(after.module)));
  const AlignedText text(diff);
  for (const TextRow& row : text.rows()) text.LineOf(row);
  return diff;
}

bool TimeFiles(const char* before, const char* after) {
  const std::shared_ptr<const ModuleDiff> diff = Diff(before, after);
  if (diff == nullptr || diff->empty()) {
    std::cerr << after << ": unreadable, or no different from " << before << '\n';
    return false;
  }
  const double plain = LeastMilliseconds([&] { Diff(before, after); });
  const double added =
      LeastMilliseconds([&] { FindPatterns(*diff, {}, Further::kButEstimatedPeak); });
  const std::vector<Pattern> patterns = FindPatterns(*diff).patterns;
  const int64_t changed = std::ssize(diff->instructions) - diff->counts.unchanged;
  int64_t covered = 0;
  for (size_t i = 0; i < std::min(patterns.size(), kReadablePatternCount); ++i) {
    covered += patterns[i].instructions;
  }
  std::cout << absl::StrFormat("%-24s %8d %9d %8.1f%% %8.1f %12.1f %6.0f%%\n", diff->after->name(),
                               changed, patterns.size(), 100.0 * covered / changed, plain, added,
                               100 * added / plain);
  return added <= plain / 4 && 100 * covered >= 85 * changed;
}

}  // namespace
}  // namespace hloscope

int main(int argc, char** argv) {
  if (argc < 3 || argc % 2 == 0) {
    std::cerr << "usage: pattern_bench BEFORE AFTER [BEFORE AFTER]...\n";
    return 2;
  }
  std::cout
      << "module                    changed  patterns  first 25  diff ms  patterns ms    adds\n";
  bool holds = true;
  for (int i = 1; i < argc; i += 2) holds &= hloscope::TimeFiles(argv[i], argv[i + 1]);
  return holds ? 0 : 1;
}
