#pragma once

// Walks a binary protocol buffer where it lies. A profile has millions of small messages, which
// generated classes would take many times the file's size to hold.

#include <cstdint>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/strings/string_view.h>

namespace hloscope {

struct WireField {
  int number = 0;
  int64_t integer = 0;      // Of a varint.
  absl::string_view bytes;  // Of a string, a message or a packed list.
  bool is_integer = false;
};

// Remembers whether any message that it was given was truncated or malformed.
class WireReader {
 public:
  // Fields of a fixed width are passed over.
  void ForEachField(absl::string_view message, absl::FunctionRef<void(const WireField&)> visit);
  // The same, of the fields with one number.
  void ForEach(absl::string_view message, int number,
               absl::FunctionRef<void(absl::string_view)> visit);
  // The last field with that number, or an empty one.
  WireField Field(absl::string_view message, int number);
  // All the values of a repeated integer, packed or not.
  std::vector<int64_t> Integers(absl::string_view message, int number);

  bool is_damaged() const { return is_damaged_; }

 private:
  bool is_damaged_ = false;
};

}  // namespace hloscope
