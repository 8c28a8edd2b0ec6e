#include "core/io/text/value_printer.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <variant>

#include <absl/algorithm/container.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "core/io/shape_limits.h"
#include "core/io/text/annotation_spellings.h"

namespace hloscope {
namespace {

template <typename Range, typename PrintItem>
std::string Join(const Range& items, absl::string_view separator, const PrintItem& print_item) {
  std::string out;
  absl::string_view before;
  for (const auto& item : items) {
    absl::StrAppend(&out, before, print_item(item));
    before = separator;
  }
  return out;
}

std::string InBraces(absl::string_view text) { return absl::StrCat("{", text, "}"); }

std::string Print(bool value) { return value ? "true" : "false"; }
std::string Print(int64_t value) { return absl::StrCat(value); }
std::string Print(const std::string& value) { return PrintString(value); }
std::string Print(const Dims& values) { return Braced(values); }
std::string Print(const std::vector<bool>& values) { return PrintBools(values); }
std::string Print(const Shape& shape) { return shape.ToString(); }
std::string Print(const Verbatim& value) { return value.text; }

std::string Print(float value) {
  std::string out;
  AppendFloat(out, ElementType::kF32, std::bit_cast<uint32_t>(value));
  return out;
}

std::string Print(double value) {
  std::string out;
  AppendFloat(out, ElementType::kF64, std::bit_cast<uint64_t>(value));
  return out;
}

std::string Print(const Literal& literal) {
  std::string out;
  AppendLiteral(out, literal, /*with_shapes=*/true);
  return out;
}

std::string Print(const std::vector<Dims>& lists) { return InBraces(Join(lists, ",", Braced)); }

std::string Print(const std::vector<Shape>& shapes) {
  return InBraces(Join(shapes, ", ", [](const Shape& shape) { return shape.ToString(); }));
}

std::string Print(const std::vector<Precision>& precisions) {
  return InBraces(Join(precisions, ",", SpellingOf<Precision>));
}

std::string Print(const std::vector<SliceRange>& ranges) {
  const bool strided = absl::c_any_of(ranges, [](const SliceRange& r) { return r.stride != 1; });
  return InBraces(Join(ranges, ", ", [&](const SliceRange& r) {
    return absl::StrCat("[", r.start, ":", r.limit, strided ? absl::StrCat(":", r.stride) : "",
                        "]");
  }));
}

std::string Print(const std::vector<PaddingDimension>& padding) {
  const bool interior = absl::c_any_of(padding, [](const auto& p) { return p.interior != 0; });
  return Join(padding, "x", [&](const PaddingDimension& p) {
    return absl::StrCat(p.low, "_", p.high, interior ? absl::StrCat("_", p.interior) : "");
  });
}

std::string Print(const std::vector<OutputOperandAlias>& aliases) {
  return InBraces(Join(aliases, ", ", [](const OutputOperandAlias& alias) {
    return absl::StrCat(Print(alias.output_index), ": (", alias.operand, ", ",
                        Print(alias.operand_index), ")");
  }));
}

std::string Print(const Window& window) {
  using Dimension = const WindowDimension&;
  std::string out = "{size=" + Join(window, "x", [](Dimension d) { return d.size; });
  const auto add_unless_default = [&](absl::string_view key, const auto& field) {
    if (absl::c_any_of(window, [&](Dimension d) { return field(d) != field(WindowDimension()); })) {
      absl::StrAppend(&out, " ", key, "=", Join(window, "x", field));
    }
  };
  add_unless_default("stride", [](Dimension d) { return d.stride; });
  add_unless_default("pad",
                     [](Dimension d) { return absl::StrCat(d.padding_low, "_", d.padding_high); });
  add_unless_default("lhs_dilate", [](Dimension d) { return d.base_dilation; });
  add_unless_default("rhs_dilate", [](Dimension d) { return d.window_dilation; });
  add_unless_default("rhs_reversal", [](Dimension d) { return d.reversed ? 1 : 0; });
  return out + "}";
}

std::string PrintLabels(absl::string_view letters, int64_t first, int64_t second, DimSpan spatial) {
  std::string labels;
  const auto put = [&](int64_t dimension, char label) {
    if (dimension < 0 || dimension >= kMaxRank) return;  // The verifier reports it.
    if (dimension >= labels.size()) labels.resize(dimension + 1, '?');
    labels[dimension] = label;
  };
  put(first, letters[0]);
  put(second, letters[1]);
  for (size_t i = 0; i < spatial.size(); ++i) put(spatial[i], static_cast<char>('0' + i));
  return labels;
}

std::string Print(const ConvolutionDimensionNumbers& d) {
  return absl::StrCat(
      PrintLabels("bf", d.input_batch, d.input_feature, d.input_spatial), "_",
      PrintLabels("io", d.kernel_input_feature, d.kernel_output_feature, d.kernel_spatial), "->",
      PrintLabels("bf", d.output_batch, d.output_feature, d.output_spatial));
}

std::string Print(const ResultAccuracy& accuracy) {
  if (accuracy.mode == ResultAccuracy::Mode::kDefault) return "{mode=default}";
  if (accuracy.mode == ResultAccuracy::Mode::kHighest) return "{mode=highest}";
  return absl::StrCat("{tolerance={atol=", Print(accuracy.atol), ",rtol=", Print(accuracy.rtol),
                      ",ulps=", accuracy.ulps, "}}");
}

std::string Print(const DeviceArray& array) {
  std::string out = absl::StrCat("[", absl::StrJoin(array.dimensions, ","), "]");
  if (array.iota_dimensions.empty()) return out + absl::StrJoin(array.devices, ",");
  absl::StrAppend(&out, "<=[", absl::StrJoin(array.iota_dimensions, ","), "]");
  if (array.iota_permutation.empty()) return out;
  return absl::StrCat(out, "T(", absl::StrJoin(array.iota_permutation, ","), ")");
}

std::string Print(const ReplicaGroups& groups) {
  if (!groups.mesh.empty()) return groups.mesh;
  return groups.iota ? Print(*groups.iota) : Print(groups.listed);
}

template <typename T>
std::string Print(const std::optional<T>& value) {
  return value ? Print(*value) : "";
}

template <typename T>
std::string PrintTarget(const T* value) {
  return Print(*value);
}
std::string PrintTarget(EnumRef<const uint8_t> ref) {
  return std::string(ref.spellings[*ref.value]);
}
std::string PrintTarget(DimensionRef<const int64_t> ref) { return InBraces(Print(*ref.value)); }

// Each is empty for a field of metadata that is not set.
std::string PrintIfSet(const std::string& value) { return value.empty() ? "" : PrintString(value); }
std::string PrintIfSet(int32_t value) { return value == 0 ? "" : absl::StrCat(value); }
std::string PrintIfSet(const std::vector<int64_t>& values) {
  return values.empty() ? "" : Braced(values);
}

absl::string_view WordFor(Sharding::Kind kind) { return kShardingWords[static_cast<size_t>(kind)]; }

bool IsOneDict(absl::string_view text) {
  if (text.empty() || text[0] != '{') return false;
  int64_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (static_cast<unsigned char>(c) < ' ') return false;  // Escaped, it stays on one line.
    if (in_string) {
      in_string = c != '"';
      i += c == '\\';
    } else {
      in_string = c == '"';
      depth += (c == '{') - (c == '}');
      if (depth == 0) return i + 1 == text.size();
    }
  }
  return false;
}

}  // namespace

std::string PrintField(const Field& field) {
  return std::visit([](auto target) { return PrintTarget(target); }, field.value);
}

std::string PrintString(absl::string_view value) {
  return absl::StrCat("\"", absl::CEscape(value), "\"");
}

std::string PrintStringOrDict(absl::string_view value) {
  return IsOneDict(value) ? std::string(value) : PrintString(value);
}

std::string PrintBools(const std::vector<bool>& values) {
  return InBraces(Join(values, ",", [](bool value) { return Print(value); }));
}

std::string PrintSharding(const Sharding& sharding) {
  if (sharding.kind == Sharding::Kind::kNamed) return InBraces(sharding.named);
  std::string out = "{";
  if (sharding.kind == Sharding::Kind::kTuple) {
    for (size_t i = 0; i < sharding.leaves.size(); ++i) {
      if (i > 0) out += ", ";
      if (i > 0 && i % 5 == 0) absl::StrAppend(&out, "/*index=", i, "*/");
      out += PrintSharding(sharding.leaves[i]);
    }
  } else if (sharding.kind == Sharding::Kind::kTiled) {
    absl::StrAppend(&out, "devices=", Print(sharding.tiles));
  } else {
    absl::StrAppend(&out, WordFor(sharding.kind));
  }
  if (sharding.kind == Sharding::Kind::kMaximal) absl::StrAppend(&out, " device=", sharding.device);
  if (sharding.last_tile_replicates) out += " last_tile_dim_replicate";
  if (!sharding.last_tile_dims.empty()) {
    absl::StrAppend(&out,
                    " last_tile_dims=", InBraces(Join(sharding.last_tile_dims, ", ", WordFor)));
  }
  if (sharding.shard_as) absl::StrAppend(&out, " shard_as ", *sharding.shard_as);
  if (sharding.shard_like) absl::StrAppend(&out, " shard_like ", *sharding.shard_like);
  if (!sharding.metadata.empty()) {
    const std::string each = Join(sharding.metadata, ", ", [](const OpMetadata& metadata) {
      return metadata == OpMetadata() ? "{}" : PrintMetadata(metadata);
    });
    absl::StrAppend(&out, " metadata=", sharding.metadata.size() == 1 ? each : InBraces(each));
  }
  return out + "}";
}

std::string PrintFrontendAttributes(const std::vector<KeyValue>& attributes) {
  return InBraces(Join(attributes, ",", [](const KeyValue& attribute) {
    return absl::StrCat(attribute.key, "=", PrintStringOrDict(attribute.value));
  }));
}

std::string PrintMetadata(const OpMetadata& metadata, const std::vector<KeyValue>& unknown) {
  std::string out;
  const auto add = [&](absl::string_view key, absl::string_view value) {
    if (!value.empty()) absl::StrAppend(&out, out.empty() ? "{" : " ", key, "=", value);
  };
  for (const MetadataField& field : kMetadataFields) {
    add(field.key,
        std::visit([&](auto member) { return PrintIfSet(metadata.*member); }, field.member));
  }
  for (const KeyValue& attribute : unknown) {
    absl::string_view key = attribute.key;
    if (absl::ConsumePrefix(&key, kUnknownMetadataPrefix)) add(key, attribute.value);
  }
  if (!out.empty()) out += '}';
  return out;
}

}  // namespace hloscope
