#include "core/base/subprocess.h"

#include <csignal>
#include <string>
#include <vector>

#include "tests/support/hlo.h"

namespace hloscope {
namespace {

absl::StatusOr<std::string> OutputOf(std::vector<std::string> words, absl::string_view input = "") {
  return Must(Subprocess::Start(std::move(words)))->Finish(input, {});
}

TEST(SubprocessTest, PassesMoreThanAPipeHoldsBothWays) {
  const std::string text(3'000'000, 'x');
  EXPECT_TRUE(Must(OutputOf({"cat"}, text)) == text);
  EXPECT_EQ(Must(OutputOf({"echo", "unread"}, text)), "unread\n");
}

TEST(SubprocessTest, SaysHowAProgramFailed) {
  EXPECT_THAT(OutputOf({"sh", "-c", "echo why >&2; exit 3"}), FailsWith("sh exited with 3\nwhy"));
  EXPECT_THAT(OutputOf({"sh", "-c", "kill -KILL $$"}), FailsWith("sh crashed: Killed"));
  EXPECT_THAT(Subprocess::Start({"no-such-program"}),
              FailsWith("cannot run no-such-program: no program of that name is on the PATH"));
  EXPECT_THAT(Subprocess::Start({"tests/data/every_attribute.hlo"}),
              FailsWith("Permission denied"));
}

TEST(SubprocessTest, AnswersRequestAfterRequest) {
  const auto cat = Must(Subprocess::Start({"cat"}));
  const auto ask = [&](const char* request, int seconds) {
    const auto is_a_line = [](absl::string_view reply) { return reply.find('\n') != reply.npos; };
    return cat->Ask(request, is_a_line, std::chrono::seconds(seconds), {});
  };
  EXPECT_EQ(Must(ask("one\n", 60)), "one\n");
  EXPECT_EQ(Must(ask("two\n", 60)), "two\n");
  EXPECT_THAT(ask("no end", 0), FailsWith("cat gave no answer"));
}

TEST(SubprocessTest, ACancelledChildIsKilled) {
  auto child = Must(Subprocess::Start({"sleep", "600"}));
  const pid_t id = child->id();
  const Cancellation cancellation;
  cancellation.Cancel();
  EXPECT_TRUE(absl::IsCancelled(child->Finish("", cancellation).status()));
  child.reset();
  EXPECT_EQ(kill(id, 0), -1);
}

TEST(SplitCommandTest, BothKindsOfQuoteQuote) {
  EXPECT_THAT(Must(SplitCommand(R"( sed  's/a b/"\1"/' "it's" --x='1 2'3 '' $HOME;)")),
              testing::ElementsAre("sed", R"(s/a b/"\1"/)", "it's", "--x=1 23", "", "$HOME;"));
  EXPECT_THAT(SplitCommand("sed 'a"), FailsWith("the ' at column 5"));
  EXPECT_THAT(SplitCommand("  "), FailsWith("no command"));
}

}  // namespace
}  // namespace hloscope
