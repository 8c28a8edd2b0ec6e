#include "core/picture/layout/worker.h"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/hlo.h"

namespace hloscope {
namespace {

using testing::ElementsAre;

TEST(LayoutWorkerTest, RanksSoThatArcsAreShort) {
  LayoutWorker worker;
  EXPECT_THAT(Must(worker.Rank(4, {{0, 1}, {1, 3}, {2, 3}}, {})), ElementsAre(0, 1, 1, 2));
}

TEST(LayoutWorkerTest, KeepsOneProcessAndAsksNothingTwice) {
  LayoutWorker worker;
  const std::vector<int32_t> xs = Must(worker.Place({100, 100, 100}, 20, {{0, 1}, {0, 2}}, {}));
  EXPECT_EQ(std::abs(xs[1] - xs[2]), 120);
  const pid_t process = worker.process_id();
  EXPECT_EQ(Must(worker.Place({100, 100, 100}, 20, {{0, 1}, {0, 2}}, {})), xs);
  Must(worker.Rank(2, {{0, 1}}, {}));
  EXPECT_EQ(worker.request_count(), 2);
  EXPECT_EQ(worker.process_id(), process);
}

TEST(LayoutWorkerTest, ThreadsThatAskAtOnceEachGetTheirOwnAnswer) {
  LayoutWorker worker;
  const auto ask = [&](int32_t first) {
    for (int32_t width = first; width < first + 40; width += 2) {
      const std::vector<int32_t> xs =
          Must(worker.Place({9, width, width}, 20, {{0, 1}, {0, 2}}, {}));
      EXPECT_EQ(std::abs(xs[1] - xs[2]), width + 20);
    }
  };
  const std::jthread others[] = {std::jthread(ask, 100), std::jthread(ask, 200)};
  ask(300);
}

TEST(LayoutWorkerTest, KillingItCostsARetry) {
  LayoutWorker worker;
  Must(worker.Rank(2, {{0, 1}}, {}));
  const pid_t killed = worker.process_id();
  ASSERT_GT(killed, 0);
  ASSERT_EQ(kill(killed, SIGKILL), 0);
  EXPECT_THAT(Must(worker.Rank(3, {{0, 1}, {1, 2}}, {})), ElementsAre(0, 1, 2));
  EXPECT_NE(worker.process_id(), killed);
}

TEST(LayoutWorkerTest, CancellingEndsAWorkerThatIsStuck) {
  LayoutWorker worker;
  Must(worker.Rank(2, {{0, 1}}, {}));
  const pid_t stuck = worker.process_id();
  ASSERT_GT(stuck, 0);
  ASSERT_EQ(kill(stuck, SIGSTOP), 0);
  const Cancellation cancellation;
  const std::jthread user([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    cancellation.Cancel();
  });
  EXPECT_TRUE(absl::IsCancelled(worker.Rank(3, {{0, 1}, {1, 2}}, cancellation).status()));
  EXPECT_THAT(Must(worker.Rank(3, {{0, 1}, {1, 2}}, {})), ElementsAre(0, 1, 2));
}

TEST(LayoutWorkerTest, AWorkerThatAlwaysDiesIsAnErrorAndNoSignal) {
  // More than the socket holds, so the write is sure to meet the closed end.
  const std::vector<int32_t> widths(2'000'000, 1000);
  EXPECT_THAT(LayoutWorker("/bin/false").Place(widths, 20, {}, {}), FailsWith("exited with"));
}

TEST(LayoutWorkerTest, NamesAWorkerThatIsMissing) {
  EXPECT_THAT(LayoutWorker("no/such/worker").Rank(2, {{0, 1}}, {}),
              FailsWith("cannot run no/such/worker: No such file"));
}

TEST(LayoutWorkerTest, RefusesAnArcToNowhere) {
  EXPECT_THAT(LayoutWorker().Rank(2, {{0, 5}}, {}), FailsWith("malformed"));
}

}  // namespace
}  // namespace hloscope
