#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/base/cancellation.h"
#include "core/base/subprocess.h"

namespace hloscope {

// An edge between two numbered nodes. The heavier it is, the straighter it is kept.
struct Arc {
  int32_t tail = 0;
  int32_t head = 0;
  int32_t weight = 1;
};

// Graphviz's dot, in the process hloscope-layout. Any thread may ask, and those that ask at once
// get a process each. A process starts when first needed and stays; it is killed to cancel, and if
// it dies the request is put to a new one. Answers are cached by the structure of the request,
// because the layers of a model repeat.
class LayoutWorker {
 public:
  LayoutWorker();  // Runs the hloscope-layout that is beside the running program.
  explicit LayoutWorker(std::filesystem::path program) : program_(std::move(program)) {}

  // Both take a connected graph without cycles or parallel arcs, and give a number for each node:
  // its rank, from 0, such that arcs point down and are as short as they can be,
  absl::StatusOr<std::vector<int32_t>> Rank(int32_t node_count, absl::Span<const Arc> arcs,
                                            const Cancellation& cancellation);
  // and the x of its middle, such that few arcs cross.
  absl::StatusOr<std::vector<int32_t>> Place(absl::Span<const int32_t> widths, int32_t gap,
                                             absl::Span<const Arc> arcs,
                                             const Cancellation& cancellation);

  pid_t process_id() const;       // Of the one that answered last; 0 if none is idle.
  int64_t request_count() const;  // That the cache did not answer.

 private:
  absl::StatusOr<std::vector<int32_t>> Ask(std::string request, size_t node_count,
                                           const Cancellation& cancellation);
  // Starts the process if it is null. Gives kUnavailable if it died.
  absl::StatusOr<std::vector<int32_t>> Exchange(std::unique_ptr<Subprocess>& process,
                                                const std::string& request, size_t node_count,
                                                const Cancellation& cancellation) const;

  std::filesystem::path program_;
  mutable std::mutex mutex_;  // Guards all below. Never held while a process works.
  std::vector<std::unique_ptr<Subprocess>> idle_;
  absl::flat_hash_set<std::string> unanswered_;
  std::condition_variable answered_;
  int64_t request_count_ = 0;
  absl::flat_hash_map<std::string, std::vector<int32_t>> cache_;
};

}  // namespace hloscope
