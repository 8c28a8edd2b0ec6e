#include "core/xla/python.h"

#include <chrono>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/subprocess.h"
#include "core/base/temporary_folder.h"

namespace hloscope {
namespace {

constexpr char kScript[] =
#include "core/xla/worker_script.inc"
    ;
constexpr absl::string_view kAnswerMark = "\nhloscope-answer ";
constexpr int kDefaultTimeoutSeconds = 600;

struct Worker {
  std::string python;
  std::string version;
  std::unique_ptr<Subprocess> process;
};

struct Workers {
  std::mutex mutex;
  std::string setting;
  Worker idle;
};

// Never destroyed, since a job may outlive main. An idle worker ends when its input does.
Workers& TheWorkers() {
  static auto* const workers = new Workers;
  return *workers;
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only tests set any.
  return value != nullptr ? value : "";
}

std::chrono::seconds Timeout() {
  int seconds = 0;
  const bool is_set = absl::SimpleAtoi(Variable("HLOSCOPE_XLA_TIMEOUT"), &seconds) && seconds > 0;
  return std::chrono::seconds(is_set ? seconds : kDefaultTimeoutSeconds);
}

absl::StatusOr<Json> Exchange(Subprocess& process, absl::string_view request,
                              const Cancellation& cancellation,
                              const std::function<void()>& while_waiting) {
  const auto is_whole = [&](absl::string_view output) {
    if (while_waiting) while_waiting();
    return absl::EndsWith(output, "}\n") && absl::StrContains(output, kAnswerMark);
  };
  HLOSCOPE_ASSIGN_OR_RETURN(const std::string output,
                            process.Ask(request, is_whole, Timeout(), cancellation));
  const absl::string_view all = output;
  Json answer = ParseJsonObject(all.substr(all.rfind(kAnswerMark) + kAnswerMark.size()));
  if (answer.is_null()) return absl::UnavailableError("its answer cannot be read");
  return answer;
}

absl::Status NoJaxlib(const std::string& python, absl::string_view why) {
  return absl::FailedPreconditionError(absl::StrCat(
      "this needs XLA, which hloscope takes from a Python that has JAX, and ", python,
      " will not do: ", why,
      "\nInstall it with `pip install jax`, or name another Python in HLOSCOPE_PYTHON or, in the "
      "window, under XLA > Choose the Python."));
}

absl::StatusOr<Worker> StartWorker(const std::string& python, const Cancellation& cancellation) {
  // Python looks for imports beside a script, but in the current folder for one given with -c.
  HLOSCOPE_ASSIGN_OR_RETURN(const auto folder, TemporaryFolder::Make());
  const std::string script = folder->path() / "hloscope_worker.py";
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(script, kScript));
  absl::StatusOr<std::unique_ptr<Subprocess>> process =
      Subprocess::Start({python, "-E", "-B", script});
  if (!process.ok()) return NoJaxlib(python, process.status().message());
  const absl::StatusOr<Json> greeting = Exchange(**process, "", cancellation, nullptr);
  HLOSCOPE_RETURN_IF_ERROR(cancellation.Check());
  if (!greeting.ok()) return NoJaxlib(python, greeting.status().message());
  if (greeting->contains("error")) return NoJaxlib(python, greeting->value("error", ""));
  return Worker{python, greeting->value("version", ""), *std::move(process)};
}

absl::StatusOr<Worker> TakeWorker(const Cancellation& cancellation) {
  const std::string python = XlaPython();
  if (const std::scoped_lock lock(TheWorkers().mutex); TheWorkers().idle.python == python) {
    return std::exchange(TheWorkers().idle, {});
  }
  return StartWorker(python, cancellation);
}

// The frames of a native stack trace are only addresses.
std::string WithoutStackTrace(absl::string_view last_words) {
  const auto is_kept = [](absl::string_view line) {
    line = absl::StripAsciiWhitespace(line);
    return !absl::StartsWith(line, "@ ") && !absl::StartsWith(line, "*** Check failure stack");
  };
  return absl::StrJoin(absl::StrSplit(last_words, '\n', is_kept), "\n");
}

}  // namespace

std::string XlaPython() {
  if (std::string python = Variable("HLOSCOPE_PYTHON"); !python.empty()) return python;
  const std::scoped_lock lock(TheWorkers().mutex);
  return TheWorkers().setting.empty() ? "python3" : TheWorkers().setting;
}

void SetXlaPython(std::string setting) {
  const std::scoped_lock lock(TheWorkers().mutex);
  TheWorkers().setting = std::move(setting);
}

absl::StatusOr<Json> AskXla(const Json& request, const Cancellation& cancellation,
                            const std::function<void()>& while_waiting) {
  HLOSCOPE_ASSIGN_OR_RETURN(Worker worker, TakeWorker(cancellation));
  const std::string version = worker.version;
  const std::string xla = absl::StrCat("XLA (jaxlib ", version, ")");
  absl::StatusOr<Json> answer =
      Exchange(*worker.process, request.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n',
               cancellation, while_waiting);
  HLOSCOPE_RETURN_IF_ERROR(answer.ok() ? absl::OkStatus() : cancellation.Check());
  if (absl::IsDeadlineExceeded(answer.status())) {
    return absl::DeadlineExceededError(absl::StrCat(xla,
                                                    " was stopped: ", answer.status().message(),
                                                    "; HLOSCOPE_XLA_TIMEOUT sets that limit"));
  }
  if (!answer.ok()) {
    return absl::AbortedError(
        absl::StrCat(xla, " aborted: ", WithoutStackTrace(answer.status().message())));
  }
  {
    const std::scoped_lock lock(TheWorkers().mutex);
    std::swap(TheWorkers().idle, worker);
  }
  const std::string error = answer->value("error", "");
  if (answer->contains("missing")) {
    return absl::FailedPreconditionError(absl::StrCat(
        xla,
        " lacks a call that hloscope makes; docs/xla.md lists the versions that work: ", error));
  }
  if (!error.empty()) return Invalid("%s says: %s", xla, absl::StripAsciiWhitespace(error));
  (*answer)["version"] = version;
  return answer;
}

}  // namespace hloscope
