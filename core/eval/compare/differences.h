#pragma once

#include <cstdint>
#include <vector>

#include "core/ir/literal/literal.h"

namespace hloscope::eval {

// For each element of two static arrays of the same dimensions, how far apart they are. Two NaNs,
// two equal infinities and two zeros are 0 apart; a NaN or an infinity is infinitely far from
// anything else.
std::vector<double> Distances(const Literal& a, const Literal& b);

// The elements in which two static arrays of the same dimensions differ, and what explains that.
class Differences {
 public:
  // A float may differ by `tolerance` times its size. An element's size is its magnitude plus the
  // array's typical one, since what is near zero is mostly so by cancellation.
  Differences(Literal before, Literal after, double tolerance);

  const Literal& before() const { return before_; }
  const Literal& after() const { return after_; }

  // Each takes note of how a run with noise of this reach, or with other choices, moved one side.
  void NoteNoise(const Literal& plain, const Literal& moved, double reach);
  void NoteOpen(const Literal& plain, const Literal& moved);
  void OpenAll();

  struct Elements {
    int64_t count = 0;
    int64_t first = 0;  // Its row-major position.
  };
  // Those that nothing explains, of which the first array's are finite, or are not.
  Elements Unexplained(bool finite, double margin) const;
  // Explained or not.
  Elements FurtherThan(double distance) const;
  bool empty() const { return distances_.empty(); }
  bool has_open_elements() const;

  // If so, that it agrees says little: a fault would not have shown.
  bool IsMostlyOpen() const;
  bool IsMostlyNoise() const;

 private:
  double SizeOf(size_t position) const;

  Literal before_;
  Literal after_;
  double tolerance_;
  bool is_whole_;
  std::vector<double> distances_;   // Zero where tolerated. Empty if all are.
  std::vector<double> magnitudes_;  // Of `before_`.
  double typical_ = 0;
  std::vector<double> moves_;  // The largest that noise gave each element.
  std::vector<bool> is_open_;
  double reach_ = 0;
  int64_t most_jumps_ = 0;  // Of the elements that one run moved by a step, rather than smoothly.
};

}  // namespace hloscope::eval
