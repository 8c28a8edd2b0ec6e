#include "core/picture/layout/worker.h"

#include <chrono>
#include <optional>
#include <system_error>
#include <utility>

#include <absl/strings/str_cat.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include "core/base/status_macros.h"
#include "core/picture/layout/messages.pb.h"

namespace hloscope {
namespace {

constexpr std::chrono::seconds kLayoutTimeout{60};
constexpr std::chrono::milliseconds kCancellationPoll{20};
constexpr size_t kMaxCachedAnswers = 10'000;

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

// None until all of it has come.
std::optional<wire::LayoutReply> Decode(absl::string_view bytes) {
  google::protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  wire::LayoutReply reply;
  if (google::protobuf::util::ParseDelimitedFromZeroCopyStream(&reply, &stream, nullptr))
    return reply;
  return std::nullopt;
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

pid_t LayoutWorker::process_id() const {
  const std::scoped_lock lock(mutex_);
  return idle_.empty() ? 0 : idle_.back()->id();
}

int64_t LayoutWorker::request_count() const {
  const std::scoped_lock lock(mutex_);
  return request_count_;
}

absl::StatusOr<std::vector<int32_t>> LayoutWorker::Ask(std::string request, size_t node_count,
                                                       const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  while (unanswered_.contains(request)) {  // Another thread has asked just that.
    HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
    answered_.wait_for(lock, kCancellationPoll);
  }
  if (const auto known = cache_.find(request); known != cache_.end()) return known->second;
  HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
  ++request_count_;
  unanswered_.insert(request);
  std::unique_ptr<Subprocess> process;
  if (!idle_.empty()) {
    process = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();

  absl::StatusOr<std::vector<int32_t>> answer =
      Exchange(process, request, node_count, cancellation);
  if (absl::IsUnavailable(answer.status())) {
    process.reset();
    answer = Exchange(process, request, node_count, cancellation);
  }
  if (!answer.ok()) process.reset();

  lock.lock();
  unanswered_.erase(request);
  answered_.notify_all();
  if (!answer.ok()) return answer;
  idle_.push_back(std::move(process));
  if (cache_.size() >= kMaxCachedAnswers) cache_.clear();
  cache_.emplace(std::move(request), *answer);
  return answer;
}

absl::StatusOr<std::vector<int32_t>> LayoutWorker::Exchange(
    std::unique_ptr<Subprocess>& process, const std::string& request, size_t node_count,
    const Cancellation& cancellation) const {
  if (process == nullptr) {
    HLOSCOPE_ASSIGN_OR_RETURN(process, Subprocess::Start({program_.string()}));
  }
  std::optional<wire::LayoutReply> reply;
  const auto is_whole = [&](absl::string_view bytes) {
    return (reply = Decode(bytes)).has_value();
  };
  HLOSCOPE_RETURN_IF_ERROR(process->Ask(request, is_whole, kLayoutTimeout, cancellation).status());
  if (reply->positions_size() != node_count) {
    return absl::InternalError(absl::StrCat("Graphviz failed: ", reply->error()));
  }
  return std::vector<int32_t>(reply->positions().begin(), reply->positions().end());
}

}  // namespace hloscope
