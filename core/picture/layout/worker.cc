#include "core/picture/layout/worker.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <utility>

#include <absl/strings/str_cat.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>

#include "core/base/status_macros.h"
#include "core/picture/layout/messages.pb.h"

namespace hloscope {
namespace {

constexpr int kPollMilliseconds = 10;
constexpr int kTimeoutSeconds = 60;
constexpr size_t kMaxCachedAnswers = 10'000;

absl::Status Died() { return absl::UnavailableError("the layout worker stopped unexpectedly"); }

std::string Encode(bool ranks_only, absl::Span<const int32_t> widths, int32_t gap,
                   absl::Span<const Arc> arcs) {
  wire::LayoutRequest request;
  request.set_ranks_only(ranks_only);
  request.set_node_gap(gap);
  request.mutable_widths()->Add(widths.begin(), widths.end());
  for (const Arc& arc : arcs) {
    request.add_tails(arc.tail);
    request.add_heads(arc.head);
    request.add_weights(arc.weight);
  }
  std::string bytes;
  google::protobuf::io::StringOutputStream stream(&bytes);
  google::protobuf::util::SerializeDelimitedToZeroCopyStream(request, &stream);
  return bytes;
}

absl::Status Send(int socket, absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return Died();
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return absl::OkStatus();
}

absl::Status AwaitReply(int socket, const Cancellation& cancellation) {
  for (int waited = 0; waited < kTimeoutSeconds * 1000; waited += kPollMilliseconds) {
    HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
    pollfd readable = {.fd = socket, .events = POLLIN};
    if (poll(&readable, 1, kPollMilliseconds) > 0) return absl::OkStatus();
  }
  return absl::DeadlineExceededError(
      absl::StrCat("Graphviz gave no layout within ", kTimeoutSeconds, " seconds"));
}

}  // namespace

LayoutWorker::LayoutWorker() {
  std::error_code ignored;  // Starting it then fails, and says which program it could not find.
  program_ = std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  program_ /= "hloscope-layout";
}

absl::StatusOr<std::vector<int32_t>> LayoutWorker::Rank(int32_t node_count,
                                                        absl::Span<const Arc> arcs,
                                                        const Cancellation& cancellation) {
  const std::vector<int32_t> widths(node_count, 1);
  return Ask(Encode(/*ranks_only=*/true, widths, /*gap=*/2, arcs), node_count, cancellation);
}

absl::StatusOr<std::vector<int32_t>> LayoutWorker::Place(absl::Span<const int32_t> widths,
                                                         int32_t gap, absl::Span<const Arc> arcs,
                                                         const Cancellation& cancellation) {
  return Ask(Encode(/*ranks_only=*/false, widths, gap, arcs), widths.size(), cancellation);
}

absl::StatusOr<std::vector<int32_t>> LayoutWorker::Ask(std::string request, size_t node_count,
                                                       const Cancellation& cancellation) {
  if (const auto known = cache_.find(request); known != cache_.end()) return known->second;
  HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
  ++request_count_;
  absl::StatusOr<std::vector<int32_t>> answer = Exchange(request, node_count, cancellation);
  if (absl::IsUnavailable(answer.status())) {
    Stop();
    answer = Exchange(request, node_count, cancellation);
  }
  if (!answer.ok()) {
    Stop();
    return answer;
  }
  if (cache_.size() >= kMaxCachedAnswers) cache_.clear();
  cache_.emplace(std::move(request), *answer);
  return answer;
}

absl::StatusOr<std::vector<int32_t>> LayoutWorker::Exchange(const std::string& request,
                                                            size_t node_count,
                                                            const Cancellation& cancellation) {
  if (process_ == 0) HLOSCOPE_RETURN_IF_ERROR(Start());
  HLOSCOPE_RETURN_IF_ERROR(Send(socket_, request));
  HLOSCOPE_RETURN_IF_ERROR(AwaitReply(socket_, cancellation));
  google::protobuf::io::FileInputStream input(socket_);
  wire::LayoutReply reply;
  if (!google::protobuf::util::ParseDelimitedFromZeroCopyStream(&reply, &input, nullptr)) {
    return Died();
  }
  if (reply.positions_size() != node_count) {
    return absl::InternalError(absl::StrCat("Graphviz failed: ", reply.error()));
  }
  return std::vector<int32_t>(reply.positions().begin(), reply.positions().end());
}

absl::Status LayoutWorker::Start() {
  const auto failure = [&](int error) {
    return absl::FailedPreconditionError(absl::StrCat(
        "cannot start the layout worker ", program_.string(), ": ", std::strerror(error)));
  };
  // A socket, because only send() can be told not to raise SIGPIPE.
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return failure(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string program = program_.string();
  char* const arguments[] = {program.data(), nullptr};
  pid_t process = 0;
  const int error = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    return failure(error);
  }
  process_ = process;
  socket_ = ends[0];
  return absl::OkStatus();
}

void LayoutWorker::Stop() {
  if (process_ == 0) return;
  close(socket_);
  kill(process_, SIGKILL);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
  process_ = 0;
  socket_ = -1;
}

}  // namespace hloscope
