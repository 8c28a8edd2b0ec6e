#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/ir/shape/shape.h"

namespace hloscope {

// Where XLA put each value of a compiled module.
struct BufferAssignment {
  struct Value {
    std::string instruction;
    ShapeIndex index;
    int64_t offset = 0;
    int64_t bytes = 0;
  };
  // One block that the runtime asks for. Values that are not live together share its bytes.
  struct Allocation {
    int64_t bytes = 0;
    int64_t memory_space = 0;
    bool is_thread_local = false;  // Of a reducer or the like, whose values have no lifetime.
    std::vector<Value> values;
  };

  std::vector<Allocation> allocations;
};

// The text of a -buffer-assignment.txt. An error names its line.
absl::StatusOr<BufferAssignment> ParseBufferAssignment(absl::string_view text);

// Of a binary HloProto. None if it holds no assignment.
absl::StatusOr<std::optional<BufferAssignment>> ReadBufferAssignmentProto(
    absl::string_view hlo_proto);

}  // namespace hloscope
