#include "core/eval/compare/differences.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/eval/array_view.h"
#include "core/eval/lanes/loops.h"

namespace hloscope::eval {
namespace {

constexpr double kInfinitelyFar = std::numeric_limits<double>::infinity();

double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kInfinitelyFar;
}

// Of the numbers that are finite and not zero, from a sample of them.
double Quantile(const std::vector<double>& numbers, double share) {
  std::vector<double> sample;
  const size_t stride = numbers.size() / 4096 | 1;
  for (size_t i = 0; i < numbers.size(); i += stride) {
    if (numbers[i] != 0 && std::isfinite(numbers[i])) sample.push_back(numbers[i]);
  }
  if (sample.empty()) return 0;
  const auto at = sample.begin() + static_cast<int64_t>(share * (sample.size() - 1));
  std::ranges::nth_element(sample, at);
  return *at;
}

bool HaveSameDimensions(const Literal& a, const Literal& b) {
  return a.shape().dimensions() == b.shape().dimensions();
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
  std::ranges::transform(NumbersOf(a), NumbersOf(b), distances.begin(), Distance);
  if (IsInteger(type) && BitWidth(type) == 64) {  // A double does not tell all of these apart.
    for (size_t i = 0; i < distances.size(); ++i) {
      if (a.GetBits(i) != b.GetBits(i)) distances[i] = std::max(distances[i], 1.0);
    }
  }
  return distances;
}

Differences::Differences(Literal before, Literal after, double tolerance)
    : before_(std::move(before)),
      after_(std::move(after)),
      tolerance_(tolerance),
      is_whole_(IsInteger(ComputeType(before_.element_type()))) {
  if (before_ == after_) return;
  if (is_whole_) tolerance_ = 0;
  distances_ = Distances(before_, after_);
  magnitudes_ = NumbersOf(before_);
  for (double& x : magnitudes_) x = std::abs(x);
  typical_ = Quantile(magnitudes_, 0.5);
  for (size_t i = 0; i < distances_.size(); ++i) {
    if (distances_[i] <= tolerance_ * SizeOf(i)) distances_[i] = 0;
  }
  if (absl::c_all_of(distances_, [](double distance) { return distance == 0; })) distances_.clear();
}

double Differences::SizeOf(size_t position) const {
  return (std::isfinite(magnitudes_[position]) ? magnitudes_[position] : 0) + typical_;
}

void Differences::NoteNoise(const Literal& plain, const Literal& moved, double reach) {
  if (empty() || !HaveSameDimensions(plain, moved)) return;
  reach_ = std::max(reach_, reach);
  moves_.resize(distances_.size());
  const std::vector<double> moves = Distances(plain, moved);
  int64_t jumps = 0;
  for (size_t i = 0; i < moves.size(); ++i) {
    // That noise can make a NaN of it is no excuse for another number.
    if (moves[i] == kInfinitelyFar && distances_[i] != kInfinitelyFar) continue;
    moves_[i] = std::max(moves_[i], moves[i]);
    jumps += moves[i] > (is_whole_ ? 0 : std::max(32 * reach, 1e-3) * SizeOf(i));
  }
  most_jumps_ = std::max(most_jumps_, jumps);
}

void Differences::NoteOpen(const Literal& plain, const Literal& moved) {
  if (empty() || !HaveSameDimensions(plain, moved)) return;
  is_open_.resize(distances_.size());
  const std::vector<double> moves = Distances(plain, moved);
  // Another order also rounds otherwise, which is no choice of result.
  const double least = is_whole_ ? 0 : 1e-9;
  int64_t jumps = 0;
  for (size_t i = 0; i < moves.size(); ++i) {
    // However small it is, as when a tiny element of an eigenvector changes its sign.
    const bool spans_the_difference = distances_[i] > 0 && moves[i] >= distances_[i];
    if (!spans_the_difference && moves[i] <= least * (SizeOf(i) + std::min(distances_[i], 1e30)))
      continue;
    is_open_[i] = true;
    ++jumps;
  }
  most_jumps_ = std::max(most_jumps_, jumps);
}

void Differences::OpenAll() { is_open_.assign(distances_.size(), true); }

Differences::Elements Differences::Unexplained(bool finite, double margin) const {
  // What the calmer elements move by covers one that the few runs happened to leave still.
  const double floor = is_whole_ ? 0 : std::min(Quantile(moves_, 0.25), 32 * reach_ * typical_);
  Elements elements;
  for (size_t i = 0; i < distances_.size(); ++i) {
    if (distances_[i] <= (moves_.empty() ? 0 : margin * (moves_[i] + floor))) continue;
    if (std::isfinite(magnitudes_[i]) != finite || (!is_open_.empty() && is_open_[i])) continue;
    if (elements.count++ == 0) elements.first = static_cast<int64_t>(i);
  }
  // Where many steps are about to tip, the runs will have missed a few of them.
  return elements.count > most_jumps_ / 8 ? elements : Elements();
}

Differences::Elements Differences::FurtherThan(double distance) const {
  const auto is_further = [&](double each) { return each > distance; };
  return {absl::c_count_if(distances_, is_further),
          absl::c_find_if(distances_, is_further) - distances_.begin()};
}

bool Differences::has_open_elements() const { return absl::c_linear_search(is_open_, true); }

bool Differences::IsMostlyOpen() const {
  return 2 * absl::c_count(is_open_, true) > std::ssize(is_open_);
}

bool Differences::IsMostlyNoise() const {
  // An array that would be zero but for rounding is all noise too, yet a fault would show in it.
  const double least = std::min(1e-2, 1e4 * reach_);
  int64_t count = 0;
  for (size_t i = 0; i < distances_.size(); ++i) {
    count += std::isfinite(magnitudes_[i]) && distances_[i] > std::max(least, 0.05 * SizeOf(i));
  }
  return 2 * count > std::ssize(distances_);
}

}  // namespace hloscope::eval
