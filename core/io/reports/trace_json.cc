// A trace in Chrome's format: {"traceEvents": [{"ph": "X", "ts": ..., "args": {...}}, ...]}.

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "core/base/status_macros.h"
#include "core/io/reports/profile_events.h"
#include "core/io/text/saved_text.h"

namespace hloscope {
namespace {

// Takes the records one at a time, as the parser comes to them, so that none is kept.
class TraceReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit TraceReader(ProfileEvents& events) : events_(events) {}

  const absl::Status& status() const { return status_; }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool binary(binary_t&) override { return true; }
  bool number_integer(number_integer_t value) override {
    return Number(static_cast<double>(value));
  }
  bool number_unsigned(number_unsigned_t value) override {
    return Number(static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t&) override { return Number(value); }

  bool string(string_t& value) override {
    if (depth_ == kInRecord && key_ == "ph") record_.phase = value;
    if (depth_ == kInRecord && key_ == "name") record_.name = value;
    if (double number = 0; depth_ == kInRecord && absl::SimpleAtod(value, &number)) Number(number);
    if (depth_ != kInArguments) return true;
    if (key_ == "name") record_.given_name = value;
    if (key_ == "hlo_op") record_.hlo_op = value;
    if (key_ == "hlo_module") record_.module = value;
    if (key_ == "run_id") record_.run_id = value;
    if (key_ == "device_ordinal") record_.device = value;
    return true;
  }

  bool key(string_t& key) override {
    key_ = key;
    return true;
  }
  bool start_array(size_t) override { return Enter(); }
  bool start_object(size_t) override { return Enter(); }
  bool end_array() override { return Leave(); }
  bool end_object() override { return Leave(); }

  bool parse_error(size_t position, const std::string&, const nlohmann::json::exception&) override {
    status_ = Invalid("this trace is truncated or damaged: byte %d is not valid JSON", position);
    return false;
  }

 private:
  static constexpr int kInRecord = 3;
  static constexpr int kInArguments = 4;
  static constexpr double kPicosecondsInAMicrosecond = 1e6;

  struct Record {
    std::string phase, name, given_name, hlo_op, module, run_id, device;
    std::pair<int64_t, int64_t> thread;
    double start = 0;
    double duration = 0;
  };

  bool Number(double value) {
    constexpr double kLargest = 1e18;
    if (depth_ != kInRecord || !(std::abs(value) <= kLargest)) return true;
    if (key_ == "pid") record_.thread.first = static_cast<int64_t>(value);
    if (key_ == "tid") record_.thread.second = static_cast<int64_t>(value);
    if (key_ == "ts") record_.start = value;
    if (key_ == "dur") record_.duration = value;
    return true;
  }

  bool Enter() {
    ++depth_;
    return true;
  }

  bool Leave() {
    if (depth_-- == kInRecord) Take(std::exchange(record_, {}));
    return true;
  }

  // Processes and threads are named before their events.
  void Take(const Record& record) {
    if (record.phase == "M" && record.name == "process_name") {
      processes_[record.thread.first] = record.given_name;
      has_gpu_ |= absl::StrContains(record.given_name, "/device:GPU");
    }
    if (record.phase == "M" && record.name == "thread_name") {
      threads_[record.thread] = record.given_name;
    }
    if (record.phase != "X") return;
    const std::string& process = processes_[record.thread.first];
    const bool is_on_ops_line = threads_[record.thread] == "XLA Ops";
    if (has_gpu_ && (is_on_ops_line || absl::StrContains(process, "/host:CPU"))) return;
    events_.Add(
        {.name = record.name,
         .hlo_op = record.hlo_op,
         .module = record.module,
         .run_id = record.run_id,
         .device = record.device.empty() ? absl::StrCat(record.thread.first) : record.device,
         .thread = record.thread,
         .start_picoseconds = record.start * kPicosecondsInAMicrosecond,
         .picoseconds = record.duration * kPicosecondsInAMicrosecond,
         .is_on_tpu_ops_line = is_on_ops_line});
  }

  ProfileEvents& events_;
  absl::Status status_;
  int64_t depth_ = 0;
  std::string key_;
  Record record_;
  std::map<int64_t, std::string> processes_;
  std::map<std::pair<int64_t, int64_t>, std::string> threads_;
  bool has_gpu_ = false;
};

}  // namespace

bool IsTraceJson(absl::string_view contents) {
  const absl::string_view start =
      absl::StripLeadingAsciiWhitespace(WithoutByteOrderMark(contents).substr(0, 4096));
  return absl::StartsWith(start, "{") && absl::StrContains(start, "\"traceEvents\"");
}

absl::Status ReadTraceJson(absl::string_view contents, ProfileEvents& events) {
  TraceReader reader(events);
  nlohmann::json::sax_parse(contents.begin(), contents.end(), &reader);
  return reader.status();
}

}  // namespace hloscope
