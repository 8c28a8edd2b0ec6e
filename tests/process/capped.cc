#include "tests/process/capped.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

namespace hloscope {
namespace {

// Several times what the slowest case takes: it is there to end a hang.
constexpr int64_t kMaxSeconds = 60;

std::vector<char*> Pointers(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

void Cap(int resource, rlim_t value) {
  const rlimit limit = {value, value};
  if (setrlimit(resource, &limit) != 0) _exit(126);
}

}  // namespace

CappedTest::Result CappedTest::Run(const std::string& program, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   std::filesystem::read_symlink("/proc/self/exe").replace_filename(program));
  const ScratchFolder streams;
  const pid_t child = fork();
  if (child == 0) {
    dup2(creat(streams.Path("out").c_str(), 0600), STDOUT_FILENO);
    dup2(creat(streams.Path("err").c_str(), 0600), STDERR_FILENO);
    Cap(RLIMIT_DATA, max_memory_);
    if (max_address_space_) Cap(RLIMIT_AS, *max_address_space_);
    Cap(RLIMIT_CPU, kMaxSeconds);
    Cap(RLIMIT_FSIZE, max_file_bytes_);
    execve(arguments[0].c_str(), Pointers(arguments).data(), Pointers(environment_).data());
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams.Read("out"),
          streams.Read("err")};
}

void CappedTest::ExpectRefusal(std::vector<std::string> arguments, const std::string& cause) {
  const Result result = Cli(std::move(arguments));
  EXPECT_THAT(result.exit_code, testing::AnyOf(1, 2)) << cause;
  EXPECT_THAT(result.err, testing::HasSubstr(cause));
}

}  // namespace hloscope
