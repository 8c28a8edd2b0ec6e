#include "core/eval/check/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/eval/array_view.h"
#include "core/eval/lanes/lane_program.h"

namespace hloscope::eval {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kJitterMargin = 3;
constexpr double kGrossExcess = 50;

double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kInfinity;
}

// What the calmer elements move by. It covers an element that the few runs happened to leave still.
double LowerQuartile(std::vector<double> moves) {
  std::erase_if(moves, [](double move) { return move == 0 || move == kInfinity; });
  if (moves.empty()) return 0;
  std::ranges::nth_element(moves, moves.begin() + moves.size() / 4);
  return moves[moves.size() / 4];
}

}  // namespace

std::vector<double> Distances(const Literal& a, const Literal& b) {
  const ElementType type = a.element_type();
  std::vector<double> distances(a.element_count());
  if (IsComplex(type)) {
    for (size_t i = 0; i < distances.size(); ++i) {
      const auto x = a.GetComplex(i), y = b.GetComplex(i);
      distances[i] = std::hypot(Distance(x.real(), y.real()), Distance(x.imag(), y.imag()));
    }
    return distances;
  }
  const std::vector<double> x = NumbersOf(a), y = NumbersOf(b);
  std::ranges::transform(x, y, distances.begin(), Distance);
  if (IsInteger(type) && BitWidth(type) == 64) {  // A double does not tell all of these apart.
    for (size_t i = 0; i < distances.size(); ++i) {
      if (a.GetBits(i) != b.GetBits(i)) distances[i] = std::max(distances[i], 1.0);
    }
  }
  return distances;
}

OutputPair::OutputPair(Literal before, Literal after, double relative_tolerance)
    : before_(std::move(before)), after_(std::move(after)) {
  if (before_ == after_) return;
  distances_ = Distances(before_, after_);
  if (IsInteger(ComputeType(before_.element_type()))) relative_tolerance = 0;
  const std::vector<double> x = NumbersOf(before_), y = NumbersOf(after_);
  for (size_t i = 0; i < distances_.size(); ++i) {
    largest_error_ = std::max(largest_error_, distances_[i]);
    if (!std::isfinite(x[i]) || !std::isfinite(y[i])) continue;
    const double magnitude = std::max(std::abs(x[i]), std::abs(y[i]));
    scale_ = std::max(scale_, magnitude);
    if (distances_[i] <= relative_tolerance * magnitude) distances_[i] = 0;
  }
}

void OutputPair::NoteJitter(const Literal& plain, const Literal& jittered) {
  if (distances_.empty() || plain.shape().dimensions() != jittered.shape().dimensions()) return;
  jitter_.resize(distances_.size());
  std::ranges::transform(jitter_, Distances(plain, jittered), jitter_.begin(), std::ranges::max);
}

OutputPair::Excess OutputPair::Unexplained() const {
  const bool is_whole = IsInteger(ComputeType(before_.element_type()));
  const double floor = is_whole ? 0 : LowerQuartile(jitter_);
  const double wildest = jitter_.empty() ? 0 : std::ranges::max(jitter_);
  Excess excess;
  for (size_t i = 0; i < distances_.size(); ++i) {
    if (distances_[i] <= (jitter_.empty() ? 0 : kJitterMargin * (jitter_[i] + floor))) continue;
    if (excess.count++ == 0) excess.position = static_cast<int64_t>(i);
    excess.is_gross |= distances_[i] > kGrossExcess * wildest;
  }
  return excess;
}

}  // namespace hloscope::eval
