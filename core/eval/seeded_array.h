#pragma once

#include <cstdint>
#include <limits>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/ir/literal/literal.h"

namespace hloscope {

// What the users of a value ask of it, for a run to mean something.
struct ValueNeeds {
  bool operator==(const ValueNeeds&) const = default;

  bool is_limited() const { return at_most != std::numeric_limits<int64_t>::max(); }
  // Past its limit an index is clamped or skipped. A size is an error, and a loop goes on and on.
  bool is_index() const { return is_limited() && !positive; }

  int64_t at_most = std::numeric_limits<int64_t>::max();  // An index, a size or a loop's bound.
  int64_t fan_in = 1;              // Of the product that it holds the weights of.
  bool positive = false;           // Under a root or a logarithm, a divisor, or a loop's step.
  bool dominant_diagonal = false;  // A matrix that is factored or solved with.
};

// Ordinary values hide whole kinds of fault. Each of the other styles is there to show one.
enum class InputStyle : uint8_t {
  kOrdinary,
  kPositive,
  kNegative,       // With positive weights, so that products are negative too.
  kTies,           // A few values, zero among them.
  kNearConstants,  // On the module's own constants, and on both sides of them.
  kLarge,          // Up to 128, where functions saturate.
  kWholeRange,     // Integers across their type, and floats across twenty powers of ten.
  kOutOfRange,     // Indices.
  kNonFinite,      // Signed zeros, infinities, NaN, and the largest numbers.
};

struct InputStyleInfo {
  InputStyle style;
  absl::string_view name;         // As in `run --style`.
  absl::string_view description;  // To follow "with".
};
absl::Span<const InputStyleInfo> AllInputStyles();
inline const InputStyleInfo& Info(InputStyle style) {
  return AllInputStyles()[static_cast<size_t>(style)];
}

// An array of seeded values. Each element is a hash of its position, so any few of them can be had
// without the rest.
struct SeededArray {
  Literal Whole() const;
  // The elements at these row-major positions, as an array of rank 1.
  Literal At(absl::Span<const int64_t> positions) const;
  // Whether its style makes it anything but ordinary.
  bool ShowsStyle() const;

  Shape shape;
  ValueNeeds needs;
  InputStyle style = InputStyle::kOrdinary;
  uint64_t key = 0;
  // The module's, for kNearConstants: of integers if this is an array of them, else of floats.
  absl::Span<const double> constants;
};

}  // namespace hloscope
