#pragma once

// The one way to run another program. No shell is involved.

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/base/cancellation.h"

namespace hloscope {

// A child process, with pipes for its three streams. Destroying this kills it. For one thread at a
// time. Errors name the program.
class Subprocess {
 public:
  // The first word is the program: a path, or a name to look for on PATH.
  static absl::StatusOr<std::unique_ptr<Subprocess>> Start(std::vector<std::string> words);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  pid_t id() const { return id_; }

  // For a child that answers request after request: sends one, and gives what it prints until that
  // `is_whole`. The error is kUnavailable if the child ends first.
  absl::StatusOr<std::string> Ask(absl::string_view request,
                                  absl::FunctionRef<bool(absl::string_view)> is_whole,
                                  std::chrono::seconds timeout, const Cancellation& cancellation);

  // Sends all of its input, waits for it to end, and gives what it printed, which may be as long as
  // a file that we read. Unless it exits with 0, the error has the end of its standard error.
  absl::StatusOr<std::string> Finish(absl::string_view input, const Cancellation& cancellation);

 private:
  struct Pipe {
    int read = -1;
    int write = -1;
  };

  Subprocess() = default;
  // Waits a moment for the pipes, and moves what bytes it can. Tells whether more may come.
  absl::StatusOr<bool> Pump(absl::string_view& input, std::string& output,
                            const Cancellation& cancellation);
  std::string HowItEnded() const;

  std::string name_;
  pid_t id_ = 0;
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  std::string error_text_;
  std::optional<int> wait_status_;  // Once it has ended.
};

// Splits at blanks outside single or double quotes. Nothing else is special, not even a backslash.
// Fails if a quote is left open, or there is no word.
absl::StatusOr<std::vector<std::string>> SplitCommand(absl::string_view command);

}  // namespace hloscope
