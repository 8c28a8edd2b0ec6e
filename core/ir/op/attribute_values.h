#pragma once

// The values that attributes are made of.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/ir/shape/shape.h"

namespace hloscope {

enum class ComparisonDirection : uint8_t { kEq, kNe, kLt, kLe, kGt, kGe };
enum class ComparisonType : uint8_t { kDefault, kFloat, kTotalOrder, kSigned, kUnsigned };
enum class Precision : uint8_t { kDefault, kHigh, kHighest };
enum class FftType : uint8_t { kFft, kIfft, kRfft, kIrfft };
enum class TransposeMode : uint8_t { kNoTranspose, kTranspose, kAdjoint };
enum class FusionKind : uint8_t { kLoop, kInput, kOutput, kCustom };
enum class ConvolutionKind : uint8_t { kUnset, kForward, kInputGradient, kKernelGradient };
enum class RandomDistribution : uint8_t { kUniform, kNormal };
enum class RandomAlgorithm : uint8_t { kDefault, kThreeFry, kPhilox };
enum class PaddingType : uint8_t { kUnset, kValid, kSame };
enum class CustomCallSchedule : uint8_t { kNone, kLatest, kEarliest };
enum class CustomCallApiVersion : uint8_t {
  kUnspecified,
  kOriginal,
  kStatusReturning,
  kStatusReturningUnified,
  kTypedFfi,
};
enum class DotAlgorithm : uint8_t {
  kUnset,
  kAnyF8AnyF8F32,
  kAnyF8AnyF8F32FastAccum,
  kF16F16F16,
  kF16F16F32,
  kBF16BF16BF16,
  kBF16BF16F32,
  kBF16BF16F32X3,
  kBF16BF16F32X6,
  kTF32TF32F32,
  kTF32TF32F32X3,
  kF32F32F32,
  kF64F64F64,
  kBF16BF16F32X9,
};

// How HLO text spells the enumerators of one of the enums above, in order.
template <typename Enum>
absl::Span<const absl::string_view> Spellings();
template <typename Enum>
std::string SpellingOf(Enum value) {
  return std::string(Spellings<Enum>()[static_cast<size_t>(value)]);
}

struct SliceRange {
  int64_t start = 0;
  int64_t limit = 0;
  int64_t stride = 1;
  bool operator==(const SliceRange&) const = default;
};

struct PaddingDimension {
  int64_t low = 0;
  int64_t high = 0;
  int64_t interior = 0;
  bool operator==(const PaddingDimension&) const = default;
};

struct WindowDimension {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t padding_low = 0;
  int64_t padding_high = 0;
  int64_t base_dilation = 1;    // lhs_dilate
  int64_t window_dilation = 1;  // rhs_dilate
  bool reversed = false;
  bool operator==(const WindowDimension&) const = default;
};
using Window = std::vector<WindowDimension>;

struct DotDimensionNumbers {
  Dims lhs_batch;
  Dims lhs_contracting;
  Dims rhs_batch;
  Dims rhs_contracting;
};

// `dim_labels`: which dimension of each array plays which part.
struct ConvolutionDimensionNumbers {
  int64_t input_batch = 0;
  int64_t input_feature = 0;
  Dims input_spatial;
  int64_t kernel_input_feature = 0;
  int64_t kernel_output_feature = 0;
  Dims kernel_spatial;
  int64_t output_batch = 0;
  int64_t output_feature = 0;
  Dims output_spatial;
  bool operator==(const ConvolutionDimensionNumbers&) const = default;
};

struct PrecisionConfig {
  // Empty if all are kDefault, so that equal configs compare equal; otherwise one per operand.
  std::vector<Precision> operands;
  DotAlgorithm algorithm = DotAlgorithm::kUnset;
};

struct ResultAccuracy {
  enum class Mode : uint8_t { kDefault, kHighest, kTolerance };

  Mode mode = Mode::kDefault;
  double atol = 0;
  double rtol = 0;
  int64_t ulps = 0;
  bool operator==(const ResultAccuracy&) const = default;
};

// Part of a result that shares memory with part of an operand.
struct OutputOperandAlias {
  ShapeIndex output_index;
  int64_t operand = 0;
  ShapeIndex operand_index;
  bool operator==(const OutputOperandAlias&) const = default;
};

// Device numbers arranged in an array: listed, or as 0..N-1 reshaped and transposed.
struct DeviceArray {
  Dims dimensions;
  std::vector<int64_t> devices;  // Empty in the iota form.
  Dims iota_dimensions;
  Dims iota_permutation;  // Empty if there is no T(...).
  bool operator==(const DeviceArray&) const = default;
};

// At most one of the three forms is set. None means one group of all participants.
struct ReplicaGroups {
  std::vector<Dims> listed;
  std::optional<DeviceArray> iota;
  std::string mesh;  // "mesh['x'=2,'y'=4] {'y'}", as written.

  // Participants in a group, if the groups say and agree.
  std::optional<int64_t> GroupSize() const;
  bool operator==(const ReplicaGroups&) const = default;
};

// Text that we keep and print back as it was written.
struct Verbatim {
  std::string text;
  bool operator==(const Verbatim&) const = default;
};

}  // namespace hloscope
