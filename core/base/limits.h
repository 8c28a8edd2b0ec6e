#pragma once

#include <cstdint>

namespace hloscope {

// Past one of these the answer is a quick refusal that names it.
inline constexpr int64_t kMaxInputBytes = int64_t{1} << 30;
inline constexpr int kMaxNesting = 256;  // Of tuples, and of calls.
inline constexpr int64_t kDefaultMaxLiveBytes = int64_t{4} << 30;
inline constexpr int64_t kDefaultMaxLoopTrips = 10'000'000;

}  // namespace hloscope
