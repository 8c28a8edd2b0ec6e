#pragma once

#include <cstdint>

#include "core/diff/structural/matchers.h"

namespace hloscope {

// A pass leaves its name to every instruction that it keeps, and gives no name twice. A program
// that is traced again is numbered anew. The matches that are beyond doubt tell which happened.
class NameMatcher {
 public:
  // Pairs namesakes if names have been kept so far, and says whether they have.
  bool Match(const MatchContext& context, const HloComputation& before,
             const HloComputation& after);

 private:
  int64_t kept_ = 0;  // Matches with one name.
  // Matches with two although all their users are the same, and namesakes that have nothing in
  // common.
  int64_t shifted_ = 0;
};

}  // namespace hloscope
