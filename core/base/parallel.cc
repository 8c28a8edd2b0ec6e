#include "core/base/parallel.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace hloscope {
namespace {

constexpr double kLeastCostOfThread = 3e4;

thread_local bool is_in_parallel_work = false;
std::atomic<int> chosen_thread_count = 0;

// Under a cap on memory, stacks and the heaps that malloc reserves get at most a quarter of it.
int DefaultThreadCount() {
  cpu_set_t allowed;
  rlim_t count = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  for (const auto& [resource, bytes_of_thread] :
       {std::pair(RLIMIT_AS, 72 << 20), std::pair(RLIMIT_DATA, 8 << 20)}) {
    if (rlimit limit; getrlimit(resource, &limit) == 0) {
      count = std::min(count, 1 + limit.rlim_cur / 4 / bytes_of_thread);
    }
  }
  return static_cast<int>(count);
}

// Waking a thread takes about as long as this waits.
void WaitBriefly(absl::FunctionRef<bool()> is_over) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(60);
  while (!is_over() && std::chrono::steady_clock::now() < end) continue;
}

// Threads that help with the ParallelFor of any other. A caller does what they leave, and so never
// waits for one that a busy machine has not let begin.
class Workers {
 public:
  // They last as long as the process.
  static Workers& Shared() {
    static Workers* const workers = new Workers;
    return *workers;
  }

  void Run(int64_t count, int helpers, absl::FunctionRef<void(int64_t)> work) {
    Job job = {.count = count, .work = work, .vacancies = helpers};
    std::unique_lock lock(mutex_);
    StartThreads(helpers);
    open_jobs_.push_back(&job);
    ++jobs_posted_;
    lock.unlock();
    for (int i = 0; i < helpers; ++i) posted_.notify_one();

    Drain(job);
    lock.lock();
    std::erase(open_jobs_, &job);
    lock.unlock();
    const auto is_done = [&] { return job.helpers == 0; };
    WaitBriefly(is_done);
    lock.lock();
    left_.wait(lock, is_done);
    if (job.failure) std::rethrow_exception(job.failure);
  }

 private:
  struct Job {
    int64_t count;
    absl::FunctionRef<void(int64_t)> work;
    int vacancies;
    std::atomic<int64_t> next = 0;
    std::atomic<int> helpers = 0;
    std::exception_ptr failure;
  };

  void StartThreads(int wanted) {
    try {
      for (; thread_count_ < wanted; ++thread_count_) std::thread(&Workers::Serve, this).detach();
    } catch (const std::system_error&) {
      return;  // Those that there are do the work.
    }
  }

  void Drain(Job& job) {
    is_in_parallel_work = true;
    try {
      for (int64_t index = job.next++; index < job.count; index = job.next++) job.work(index);
    } catch (...) {
      job.next = job.count;
      const std::scoped_lock lock(mutex_);
      job.failure = std::current_exception();
    }
    is_in_parallel_work = false;
  }

  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      posted_.wait(lock, [&] { return !open_jobs_.empty(); });
      Job& job = *open_jobs_.front();
      ++job.helpers;
      if (--job.vacancies == 0) std::erase(open_jobs_, &job);
      lock.unlock();
      Drain(job);
      lock.lock();
      std::erase(open_jobs_, &job);
      if (--job.helpers == 0) left_.notify_all();
      if (!open_jobs_.empty()) continue;
      const int64_t seen = jobs_posted_;
      lock.unlock();
      WaitBriefly([&] { return jobs_posted_ != seen; });
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Job*> open_jobs_;  // Those that may have work for one more thread.
  std::atomic<int64_t> jobs_posted_ = 0;
  int thread_count_ = 0;
};

// Into how many parts, up to `most`, it is worth cutting work of that cost.
int64_t PartsFor(double cost, int64_t most) {
  return static_cast<int64_t>(std::min(cost / kLeastCostOfThread, static_cast<double>(most)));
}

}  // namespace

int AvailableThreads() {
  static const int by_default = DefaultThreadCount();
  if (is_in_parallel_work) return 1;
  const int chosen = chosen_thread_count;
  return chosen > 0 ? chosen : by_default;
}

void SetThreadCount(int count) { chosen_thread_count = count; }

void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> work) {
  const auto threads = static_cast<int>(std::min<int64_t>(count, AvailableThreads()));
  if (threads > 1) return Workers::Shared().Run(count, threads - 1, work);
  for (int64_t index = 0; index < count; ++index) work(index);
}

void ParallelForRanges(int64_t count, double cost, absl::FunctionRef<void(int64_t, int64_t)> work) {
  const int64_t parts =
      PartsFor(static_cast<double>(count) * cost, std::min<int64_t>(count, AvailableThreads()));
  if (parts < 2) return work(0, count);
  ParallelFor(parts, [&](int64_t part) { work(count * part / parts, count * (part + 1) / parts); });
}

void ParallelForBlocks(int64_t count, int64_t block, double cost,
                       absl::FunctionRef<void(int64_t, int64_t)> work) {
  constexpr int64_t kMostTurns = 16;
  const int64_t blocks = (count + block - 1) / block;
  const int64_t worth = PartsFor(static_cast<double>(count) * cost, blocks);
  const int64_t threads = worth < 2 ? 1 : std::min<int64_t>(worth, AvailableThreads());
  if (threads == 1) return work(0, count);
  const int64_t turns = std::min(worth / threads, kMostTurns);
  const int64_t parts = threads * turns;
  ParallelFor(parts, [&](int64_t index) {
    // Parts that run together lie far apart, or all would wait for the same new page of memory.
    const int64_t part = index % threads * turns + index / threads;
    work(blocks * part / parts * block, std::min(count, blocks * (part + 1) / parts * block));
  });
}

}  // namespace hloscope
