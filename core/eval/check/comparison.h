#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/literal/literal.h"

namespace hloscope::eval {

// For each element of two static arrays of one shape, how far apart they are. Two NaNs, two equal
// infinities and two zeros are 0 apart; a NaN or an infinity is infinitely far from anything else.
std::vector<double> Distances(const Literal& a, const Literal& b);

// One array of the result, as each of two modules gives it.
class OutputPair {
 public:
  // Both are static and of one shape.
  OutputPair(Literal before, Literal after, double relative_tolerance);

  const Literal& before() const { return before_; }
  const Literal& after() const { return after_; }

  // Takes note of how far each element moved when a module was run with jitter.
  void NoteJitter(const Literal& plain, const Literal& jittered);

  struct Excess {
    int64_t count = 0;      // Of the elements that differ by more than rounding explains.
    int64_t position = 0;   // Of the first.
    bool is_gross = false;  // So far beyond it that more runs with jitter will not explain it.
  };
  Excess Unexplained() const;

  // The largest distance, and that as a share of the largest finite magnitude in either array.
  double largest_error() const { return largest_error_; }
  double relative_error() const { return largest_error_ == 0 ? 0 : largest_error_ / scale_; }

 private:
  Literal before_;
  Literal after_;
  std::vector<double> distances_;  // Zero where the tolerance covers them.
  std::vector<double> jitter_;
  double largest_error_ = 0;
  double scale_ = 0;
};

}  // namespace hloscope::eval
