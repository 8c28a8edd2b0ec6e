#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace hloscope::eval {

// Working memory, aligned for any vector, which the thread keeps for its next use unless it is
// large.
class Scratch {
 public:
  explicit Scratch(int64_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::byte* data() const { return reinterpret_cast<std::byte*>(area_.lines.get()); }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  struct Area {
    std::unique_ptr<Line[]> lines;
    int64_t bytes = 0;
  };
  struct Kept;

  static Kept& OfThread();

  Area area_;
};

}  // namespace hloscope::eval
