#include "core/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include <absl/cleanup/cleanup.h>

namespace hloscope {
namespace {

thread_local bool is_in_parallel_work = false;

}  // namespace

int AvailableThreads() {
  static const int cores = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  }();
  return is_in_parallel_work ? 1 : cores;
}

void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> work) {
  const int64_t thread_count = std::min<int64_t>(count, AvailableThreads());
  std::atomic<int64_t> next = 0;
  const auto drain = [&] {
    for (int64_t index = next++; index < count; index = next++) work(index);
  };
  if (thread_count <= 1) return drain();

  const auto share = [&] {
    is_in_parallel_work = true;
    const absl::Cleanup leave = [] { is_in_parallel_work = false; };
    drain();
  };
  // With the default policy, a thread that cannot be started leaves its share to this one.
  std::vector<std::future<void>> others;
  for (int64_t i = 1; i < thread_count; ++i) others.push_back(std::async(share));
  share();
  for (std::future<void>& other : others) other.get();
}

void ParallelForRanges(int64_t count, double cost, absl::FunctionRef<void(int64_t, int64_t)> work) {
  constexpr double kLeastCostOfThread = 1e5;
  const double worth = static_cast<double>(count) * cost / kLeastCostOfThread;
  if (worth < 2) return work(0, count);
  const auto parts =
      static_cast<int64_t>(std::min<double>({worth, 1.0 * AvailableThreads(), 1.0 * count}));
  ParallelFor(parts, [&](int64_t part) { work(count * part / parts, count * (part + 1) / parts); });
}

}  // namespace hloscope
