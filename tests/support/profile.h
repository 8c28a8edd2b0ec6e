#pragma once

// Writes protocol buffers and profiles by hand.

#include <cstdint>
#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

namespace hloscope {

inline std::string Varint(uint64_t value) {
  return value < 128 ? std::string(1, static_cast<char>(value))
                     : static_cast<char>(value | 128) + Varint(value >> 7);
}
inline std::string ProtoField(int number, int64_t value) {
  return Varint(number << 3) + Varint(value);
}
inline std::string ProtoField(int number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

struct TracedOp {
  std::string name;
  int start;  // Microseconds.
  int duration;
  int run = 1;
  int thread = 1;
};

inline std::string TraceJson(const std::string& module, const std::vector<TracedOp>& ops) {
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  for (const TracedOp& op : ops) {
    absl::StrAppendFormat(
        &text,
        R"({"ph":"X","pid":1,"tid":%d,"name":"%s","ts":%d,"dur":%d,"args":{"hlo_op":"%s","hlo_module":"%s","run_id":"%d"}},)",
        op.thread, op.name, op.start, op.duration, op.name, module, op.run);
  }
  return text + "{}]}";
}

}  // namespace hloscope
