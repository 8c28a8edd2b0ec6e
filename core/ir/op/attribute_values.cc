#include "core/ir/op/attribute_values.h"

#include <absl/algorithm/container.h>

namespace hloscope {

#define HLOSCOPE_SPELL(Enum, ...)                                    \
  template <>                                                        \
  absl::Span<const absl::string_view> Spellings<Enum>() {            \
    static constexpr absl::string_view kSpellings[] = {__VA_ARGS__}; \
    return kSpellings;                                               \
  }

// clang-format off
HLOSCOPE_SPELL(ComparisonDirection, "EQ", "NE", "LT", "LE", "GT", "GE")
HLOSCOPE_SPELL(ComparisonType, "", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED")
HLOSCOPE_SPELL(Precision, "default", "high", "highest")
HLOSCOPE_SPELL(FftType, "FFT", "IFFT", "RFFT", "IRFFT")
HLOSCOPE_SPELL(TransposeMode, "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")
HLOSCOPE_SPELL(FusionKind, "kLoop", "kInput", "kOutput", "kCustom")
HLOSCOPE_SPELL(ConvolutionKind, "unset", "fprop", "dgrad", "wgrad")
HLOSCOPE_SPELL(RandomDistribution, "rng_uniform", "rng_normal")
HLOSCOPE_SPELL(RandomAlgorithm, "rng_default", "rng_three_fry", "rng_philox")
HLOSCOPE_SPELL(PaddingType, "PADDING_INVALID", "PADDING_VALID", "PADDING_SAME")
HLOSCOPE_SPELL(CustomCallSchedule, "SCHEDULE_NONE", "SCHEDULE_LATEST", "SCHEDULE_EARLIEST")
HLOSCOPE_SPELL(CustomCallApiVersion, "API_VERSION_UNSPECIFIED", "API_VERSION_ORIGINAL",
               "API_VERSION_STATUS_RETURNING", "API_VERSION_STATUS_RETURNING_UNIFIED",
               "API_VERSION_TYPED_FFI")
HLOSCOPE_SPELL(DotAlgorithm, "unset", "dot_any_f8_any_f8_f32", "dot_any_f8_any_f8_f32_fast_accum",
               "dot_f16_f16_f16", "dot_f16_f16_f32", "dot_bf16_bf16_bf16", "dot_bf16_bf16_f32",
               "dot_bf16_bf16_f32_x3", "dot_bf16_bf16_f32_x6", "dot_tf32_tf32_f32",
               "dot_tf32_tf32_f32_x3", "dot_f32_f32_f32", "dot_f64_f64_f64", "dot_bf16_bf16_f32_x9")
// clang-format on
#undef HLOSCOPE_SPELL

std::optional<int64_t> ReplicaGroups::GroupSize() const {
  if (iota && iota->dimensions.size() == 2) return iota->dimensions[1];
  const auto like_first = [&](const Dims& group) { return group.size() == listed[0].size(); };
  if (listed.empty() || !absl::c_all_of(listed, like_first)) return std::nullopt;
  return std::ssize(listed[0]);
}

}  // namespace hloscope
