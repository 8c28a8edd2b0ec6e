#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/literal/literal.h"
#include "core/ir/op/attribute_values.h"

namespace hloscope {

// An enum of attribute_values.h, by the number of its enumerator.
template <typename Byte>
struct EnumRef {
  Byte* value;
  absl::Span<const absl::string_view> spellings;
};

// One dimension number, which text writes as a list of one: {2}.
template <typename Integer>
struct DimensionRef {
  Integer* value;
};

enum class Presence : uint8_t {
  kRequired,    // Text must have it.
  kAlways,      // Text may leave it out, but it is always printed.
  kOptional,    // Printed unless it has its default value.
  kPositional,  // Has no key in text: a parameter's number, a literal, an unknown opcode.
};

// One field of an instruction's attributes. Use it as Field or MutableField.
template <template <typename> typename Const>
struct BasicField {
  template <typename... Types>
  using RefTo =
      std::variant<EnumRef<Const<uint8_t>>, DimensionRef<Const<int64_t>>, Const<Types>*...>;
  using Ref =
      RefTo<bool, int64_t, float, std::string, Dims, std::optional<bool>, std::optional<int64_t>,
            std::vector<bool>, std::vector<Dims>, std::vector<SliceRange>,
            std::vector<PaddingDimension>, Window, ConvolutionDimensionNumbers,
            std::optional<ConvolutionDimensionNumbers>, std::vector<Precision>, ResultAccuracy,
            std::vector<OutputOperandAlias>, ReplicaGroups, std::optional<Shape>,
            std::optional<std::vector<Shape>>, std::optional<Literal>, Verbatim>;

  absl::string_view key;
  Presence presence;
  Ref value;
};

template <typename T>
using AsConst = const T;
template <typename T>
using AsMutable = T;

using Field = BasicField<AsConst>;
using MutableField = BasicField<AsMutable>;

// Whether two fields of the same type hold the same value.
bool SameValue(const Field& a, const Field& b);

}  // namespace hloscope
