#include "core/base/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

constexpr int kPollMilliseconds = 10;
constexpr size_t kKeptErrorBytes = 4000;

void CloseDescriptor(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

// Closes the descriptor at the end of its stream.
void ReadSome(int& descriptor, std::string& text) {
  char buffer[1 << 16];
  const ssize_t count = read(descriptor, buffer, sizeof buffer);
  if (count > 0) return static_cast<void>(text.append(buffer, count));
  if (count == 0 || errno != EINTR) CloseDescriptor(descriptor);
}

absl::Status CannotRun(const std::string& program, int error) {
  const bool is_not_on_path = error == ENOENT && !absl::StrContains(program, '/');
  return absl::FailedPreconditionError(absl::StrCat("cannot run ", program, ": ",
                                                    is_not_on_path
                                                        ? "no program of that name is on the PATH"
                                                        : std::generic_category().message(error)));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Subprocess>> Subprocess::Start(std::vector<std::string> words) {
  std::unique_ptr<Subprocess> child(new Subprocess);
  child->name_ = std::filesystem::path(words.front()).filename().string();
  for (Pipe* pipe : {&child->input_, &child->output_, &child->errors_}) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return CannotRun(words.front(), errno);
    *pipe = {ends[0], ends[1]};
  }
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, child->input_.read, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, child->output_.write, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, child->errors_.write, STDERR_FILENO);
  pid_t id = 0;
  const int error = posix_spawnp(&id, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return CannotRun(words.front(), error);
  child->id_ = id;
  // The child's end of its input stays open here too, so that writing never raises SIGPIPE.
  CloseDescriptor(child->output_.write);
  CloseDescriptor(child->errors_.write);
  fcntl(child->input_.write, F_SETFL, O_NONBLOCK);
  return child;
}

Subprocess::~Subprocess() {
  if (id_ != 0 && !wait_status_) {
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  for (Pipe* pipe : {&input_, &output_, &errors_}) {
    CloseDescriptor(pipe->read);
    CloseDescriptor(pipe->write);
  }
}

absl::StatusOr<bool> Subprocess::Pump(absl::string_view& input, std::string& output,
                                      const Cancellation& cancellation) {
  HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
  // If someone else has reaped it, as when SIGCHLD is ignored, there is no status to be had.
  if (int status = 0; !wait_status_ && waitpid(id_, &status, WNOHANG) != 0) wait_status_ = status;
  pollfd pipes[] = {{.fd = input.empty() ? -1 : input_.write, .events = POLLOUT},
                    {.fd = output_.read, .events = POLLIN},
                    {.fd = errors_.read, .events = POLLIN}};
  // Once it has ended, only what it left is read: a child of its own may hold the pipes open.
  const int ready = poll(pipes, std::size(pipes), wait_status_ ? 0 : kPollMilliseconds);
  if (pipes[0].revents != 0) {
    if (const ssize_t sent = write(input_.write, input.data(), input.size()); sent > 0)
      input.remove_prefix(sent);
  }
  if (pipes[1].revents != 0) ReadSome(output_.read, output);
  if (pipes[2].revents != 0) ReadSome(errors_.read, error_text_);
  if (error_text_.size() > kKeptErrorBytes)
    error_text_.erase(0, error_text_.size() - kKeptErrorBytes);
  if (output.size() > kMaxInputBytes) {
    return Invalid("%s printed more than the input limit of %s", name_, HumanBytes(kMaxInputBytes));
  }
  return !wait_status_ || ready != 0;
}

std::string Subprocess::HowItEnded() const {
  const std::string how = WIFEXITED(*wait_status_)
                              ? absl::StrCat(" exited with ", WEXITSTATUS(*wait_status_))
                              : absl::StrCat(" crashed: ", strsignal(WTERMSIG(*wait_status_)));
  const absl::string_view said = absl::StripAsciiWhitespace(error_text_);
  return absl::StrCat(name_, how, said.empty() ? "" : "\n", said);
}

absl::StatusOr<std::string> Subprocess::Ask(absl::string_view request,
                                            absl::FunctionRef<bool(absl::string_view)> is_whole,
                                            std::chrono::seconds timeout,
                                            const Cancellation& cancellation) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::string reply;
  while (!is_whole(reply)) {
    if (std::chrono::steady_clock::now() > deadline) {
      return absl::DeadlineExceededError(
          absl::StrCat(name_, " gave no answer within ", Count(timeout.count(), "second")));
    }
    HLOSCOPE_ASSIGN_OR_RETURN(const bool more, Pump(request, reply, cancellation));
    if (!more) return absl::UnavailableError(HowItEnded());
  }
  return reply;
}

absl::StatusOr<std::string> Subprocess::Finish(absl::string_view input,
                                               const Cancellation& cancellation) {
  std::string output;
  for (bool more = true; more;) {
    if (input.empty()) CloseDescriptor(input_.write);
    HLOSCOPE_ASSIGN_OR_RETURN(more, Pump(input, output, cancellation));
  }
  if (*wait_status_ != 0) return Invalid("%s", HowItEnded());
  return output;
}

absl::StatusOr<std::vector<std::string>> SplitCommand(absl::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    const bool was_in_word = std::exchange(in_word, !absl::ascii_isspace(c));
    if (!in_word) continue;
    if (!was_in_word) words.emplace_back();
    if (c != '\'' && c != '"') {
      words.back() += c;
      continue;
    }
    const size_t end = command.find(c, i + 1);
    if (end == command.npos)
      return Invalid("the %c at column %d of the command is not closed", c, i + 1);
    absl::StrAppend(&words.back(), command.substr(i + 1, end - i - 1));
    i = end;
  }
  if (words.empty()) return Invalid("there is no command to run");
  return words;
}

}  // namespace hloscope
