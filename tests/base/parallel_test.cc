#include "core/base/parallel.h"

#include <atomic>
#include <new>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

namespace hloscope {
namespace {

class ThreadsTest : public testing::TestWithParam<int> {
 protected:
  ThreadsTest() { SetThreadCount(GetParam()); }
  ~ThreadsTest() override { SetThreadCount(0); }
};

TEST_P(ThreadsTest, BlocksCoverEachIndexOnceForCallersAtTheSameTime) {
  const auto call = [] {
    for (int64_t count = 0; count < 300; count += 7) {
      std::vector<int> visits(count);
      ParallelForBlocks(count, 8, /*cost=*/1e5, [&](int64_t begin, int64_t end) {
        EXPECT_EQ(begin % 8, 0);
        for (int64_t i = begin; i < end; ++i) ++visits[i];
      });
      EXPECT_THAT(visits, testing::Each(1));
    }
  };
  const std::jthread other(call);
  call();
}

TEST_P(ThreadsTest, AllWorkTogetherAndStayAloneInside) {
  std::atomic<int> arrived = 0;
  ParallelFor(GetParam(), [&](int64_t) {
    EXPECT_EQ(AvailableThreads(), 1);
    ++arrived;
    while (arrived < GetParam()) std::this_thread::yield();
  });
  EXPECT_EQ(AvailableThreads(), GetParam());
}

TEST_P(ThreadsTest, AnExceptionReachesTheCaller) {
  const auto fail = [](int64_t index) {
    if (index == 13) throw std::bad_alloc();
  };
  EXPECT_THROW(ParallelFor(50, fail), std::bad_alloc);
  EXPECT_EQ(AvailableThreads(), GetParam());
}

INSTANTIATE_TEST_SUITE_P(Counts, ThreadsTest, testing::Values(1, 2, 5));

}  // namespace
}  // namespace hloscope
