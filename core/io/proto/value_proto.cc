#include "core/io/proto/value_proto.h"

#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/io/shape_limits.h"

namespace hloscope {
namespace {

// XLA's enumerators are the spellings of text in upper case, but for this one.
std::string NameOnWire(ElementType type) {
  return type == ElementType::kOpaque ? "OPAQUE_TYPE" : absl::AsciiStrToUpper(Spelling(type));
}

// By ElementType.
const std::vector<wire::PrimitiveType>& WireTypes() {
  static const std::vector<wire::PrimitiveType> kTypes = [] {
    std::vector<wire::PrimitiveType> types(static_cast<size_t>(ElementType::kBuffer) + 1);
    for (size_t i = 0; i < types.size(); ++i) {
      wire::PrimitiveType_Parse(NameOnWire(static_cast<ElementType>(i)), &types[i]);
    }
    return types;
  }();
  return kTypes;
}

wire::PrimitiveType ToWire(ElementType type) { return WireTypes()[static_cast<size_t>(type)]; }

std::optional<ElementType> FromWire(wire::PrimitiveType type) {
  const auto found = std::ranges::find(WireTypes(), type);
  if (found == WireTypes().end()) return std::nullopt;
  return static_cast<ElementType>(found - WireTypes().begin());
}

Layout ReadLayout(const wire::LayoutProto& proto) {
  Layout layout{
      .minor_to_major = ToDims(proto.minor_to_major()),
      .tail_padding_alignment = std::max<int64_t>(proto.tail_padding_alignment_in_elements(), 1),
      .index_type = FromWire(proto.index_primitive_type()),
      .pointer_type = FromWire(proto.pointer_primitive_type()),
      .element_size_in_bits = proto.element_size_in_bits(),
      .memory_space = proto.memory_space(),
      .metadata_prefix_bytes = proto.dynamic_shape_metadata_prefix_bytes()};
  for (const auto& tile : proto.tiles()) layout.tiles.push_back(ToDims(tile.dimensions()));
  for (const auto& split : proto.split_configs()) {
    layout.splits.push_back({split.dimension(), ToDims(split.split_indices())});
  }
  return layout;
}

void WriteLayout(const Layout& layout, wire::LayoutProto* proto) {
  AddAll(layout.minor_to_major, proto->mutable_minor_to_major());
  for (const Dims& tile : layout.tiles) AddAll(tile, proto->add_tiles()->mutable_dimensions());
  proto->set_tail_padding_alignment_in_elements(layout.tail_padding_alignment);
  if (layout.index_type) proto->set_index_primitive_type(ToWire(*layout.index_type));
  if (layout.pointer_type) proto->set_pointer_primitive_type(ToWire(*layout.pointer_type));
  proto->set_element_size_in_bits(layout.element_size_in_bits);
  proto->set_memory_space(layout.memory_space);
  proto->set_dynamic_shape_metadata_prefix_bytes(layout.metadata_prefix_bytes);
  for (const Layout::Split& split : layout.splits) {
    wire::LayoutProto::Split* config = proto->add_split_configs();
    config->set_dimension(split.dimension);
    AddAll(split.indices, config->mutable_split_indices());
  }
}

absl::StatusOr<Shape> ReadArrayShape(ElementType type, const wire::ShapeProto& proto) {
  const Dims dimensions = ToDims(proto.dimensions());
  HLOSCOPE_RETURN_IF_ERROR(CheckArrayLimits(type, dimensions));
  std::optional<Layout> layout;
  // Old files have an empty layout where there is none.
  if (proto.has_layout() && (dimensions.empty() || proto.layout().minor_to_major_size() > 0)) {
    layout = ReadLayout(proto.layout());
    if (layout->minor_to_major.size() != dimensions.size()) {
      return Invalid("a layout orders %d dimensions, but its shape has %d",
                     layout->minor_to_major.size(), dimensions.size());
    }
  }
  Shape shape = Shape::Array(type, dimensions, std::move(layout));
  for (int i = 0; i < proto.is_dynamic_dimension_size() && i < shape.rank(); ++i) {
    if (proto.is_dynamic_dimension(i)) shape = shape.WithDynamicDimension(i);
  }
  return shape;
}

absl::StatusOr<Shape> ReadShape(const wire::ShapeProto& proto, int depth) {
  const std::optional<ElementType> type = FromWire(proto.element_type());
  if (!type) return Invalid("a shape has the unknown element type %d", int{proto.element_type()});
  if (IsArrayType(*type)) return ReadArrayShape(*type, proto);
  if (type == ElementType::kToken) return Shape::Token();
  if (type == ElementType::kOpaque) return Shape::Opaque();
  if (depth == kMaxNesting) {
    return Invalid("tuples are nested deeper than the limit of %d", kMaxNesting);
  }
  std::vector<Shape> elements;
  for (const wire::ShapeProto& element : proto.tuple_shapes()) {
    HLOSCOPE_ASSIGN_OR_RETURN(elements.emplace_back(), ReadShape(element, depth + 1));
  }
  if (type == ElementType::kTuple) return Shape::Tuple(std::move(elements));
  if (elements.size() != 1 || !elements[0].is_array())
    return Invalid("a buffer must hold an array");
  return Shape::Buffer(elements[0]);
}

// Calls `visit(logical, physical)` with both positions of each element. The layout must be valid.
template <typename Visit>
void ForEachPosition(const Shape& shape, const Visit& visit) {
  Dims strides(shape.rank(), 1);
  for (int64_t i = shape.rank() - 1; i > 0; --i) strides[i - 1] = strides[i] * shape.dimension(i);
  const Dims order = shape.LayoutOrDefault().minor_to_major;
  Dims index(shape.rank());
  int64_t logical = 0;
  for (int64_t physical = 0; physical < shape.element_count(); ++physical) {
    visit(logical, physical);
    for (const int64_t dimension : order) {
      logical += strides[dimension];
      if (++index[dimension] < shape.dimension(dimension)) break;
      logical -= strides[dimension] * std::exchange(index[dimension], 0);
    }
  }
}

const google::protobuf::FieldDescriptor* DataField(ElementType type) {
  return wire::LiteralProto::descriptor()->FindFieldByName(absl::StrCat(Spelling(type), "s"));
}

template <typename Repeated>
absl::string_view BytesOf(const Repeated& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())};
}

// Every field holds its elements just as a Literal does, but for their order and sign bits.
absl::string_view DataOf(const wire::LiteralProto& proto, ElementType type, std::string& scratch) {
  // clang-format off
  switch (type) {
    case ElementType::kPred: return BytesOf(proto.preds());
    case ElementType::kS32:  return BytesOf(proto.s32s());
    case ElementType::kS64:  return BytesOf(proto.s64s());
    case ElementType::kU32:  return BytesOf(proto.u32s());
    case ElementType::kU64:  return BytesOf(proto.u64s());
    case ElementType::kF32:  return BytesOf(proto.f32s());
    case ElementType::kF64:  return BytesOf(proto.f64s());
    case ElementType::kC64:  return BytesOf(proto.c64s());
    case ElementType::kC128: return BytesOf(proto.c128s());
    default: return proto.GetReflection()->GetStringReference(proto, DataField(type), &scratch);
  }
  // clang-format on
}

void SetData(std::string data, ElementType type, wire::LiteralProto* proto) {
  const auto fill = [&](auto* values) {
    values->Resize(static_cast<int>(data.size() / sizeof(*values->data())), {});
    data.copy(reinterpret_cast<char*>(values->mutable_data()), data.size());
  };
  // clang-format off
  switch (type) {
    case ElementType::kPred: return fill(proto->mutable_preds());
    case ElementType::kS32:  return fill(proto->mutable_s32s());
    case ElementType::kS64:  return fill(proto->mutable_s64s());
    case ElementType::kU32:  return fill(proto->mutable_u32s());
    case ElementType::kU64:  return fill(proto->mutable_u64s());
    case ElementType::kF32:  return fill(proto->mutable_f32s());
    case ElementType::kF64:  return fill(proto->mutable_f64s());
    case ElementType::kC64:  return fill(proto->mutable_c64s());
    case ElementType::kC128: return fill(proto->mutable_c128s());
    default: return proto->GetReflection()->SetString(proto, DataField(type), std::move(data));
  }
  // clang-format on
}

absl::Status CheckArrayShape(const Shape& shape) {
  if (!shape.is_array() || shape.IsUnbounded() ||
      !IsPermutation(shape.LayoutOrDefault().minor_to_major)) {
    return Invalid("a literal cannot have the shape %s", shape.ToString());
  }
  // Text would need braces for each of its rows, however many.
  constexpr int64_t kMaxEmptyRows = 1 << 20;
  const auto first_zero = std::ranges::find(shape.dimensions(), 0);
  if (first_zero != shape.dimensions().end() &&
      Product(Dims(shape.dimensions().begin(), first_zero)) > kMaxEmptyRows) {
    return Invalid("the literal %s is over the limit of %d empty rows", shape.ToString(),
                   kMaxEmptyRows);
  }
  return absl::OkStatus();
}

// `data` has the elements in the order of the layout, and a byte for each that is narrower.
absl::StatusOr<Literal> MakeArray(const Shape& shape, absl::string_view data,
                                  absl::Span<const int32_t> dynamic_sizes) {
  if (data.size() != shape.ByteSize()) {
    return Invalid("a literal of %s needs %d bytes, but has %d", shape.ToStringWithoutLayout(),
                   shape.ByteSize(), data.size());
  }
  Literal literal = Literal::Uninitialized(shape);
  std::byte* bytes = literal.mutable_bytes().data();
  const int width = ByteWidth(shape.element_type());
  const bool is_narrow = BitWidth(shape.element_type()) < 8;
  ForEachPosition(shape, [&](int64_t logical, int64_t physical) {
    if (is_narrow) return literal.SetBits(logical, data[physical]);
    std::memcpy(bytes + logical * width, data.data() + physical * width, width);
  });
  for (int i = 0; i < std::ssize(dynamic_sizes) && i < shape.rank(); ++i) {
    const int64_t size = dynamic_sizes[i];
    if (!shape.is_dynamic_dimension(i)) continue;
    if (size < 0 || size > shape.dimension(i)) {
      return Invalid("a literal of %s has the dynamic size %d", shape.ToString(), size);
    }
    literal.SetDynamicSize(i, size);
  }
  return literal;
}

absl::StatusOr<Literal> ReadArray(const Shape& shape, const wire::LiteralProto& proto) {
  HLOSCOPE_RETURN_IF_ERROR(CheckArrayShape(shape));
  std::string scratch;
  return MakeArray(shape, DataOf(proto, shape.element_type(), scratch), proto.dynamic_sizes());
}

absl::StatusOr<absl::string_view> TakeBytes(absl::string_view& raw, uint64_t count) {
  if (count > raw.size()) return Invalid("the file ends in the middle of a value");
  return std::exchange(raw, raw.substr(count)).substr(0, count);
}

absl::StatusOr<Literal> TakeRawValue(const Shape& shape, absl::string_view& raw) {
  if (shape.is_tuple()) {
    std::vector<Literal> elements;
    for (const Shape& element : shape.elements()) {
      HLOSCOPE_ASSIGN_OR_RETURN(elements.emplace_back(), TakeRawValue(element, raw));
    }
    return Literal::Tuple(std::move(elements));
  }
  HLOSCOPE_RETURN_IF_ERROR(CheckArrayShape(shape));
  std::vector<int32_t> sizes(shape.is_dynamic() ? shape.rank() : 0);
  HLOSCOPE_ASSIGN_OR_RETURN(absl::string_view data, TakeBytes(raw, sizes.size() * sizeof(int32_t)));
  data.copy(reinterpret_cast<char*>(sizes.data()), data.size());

  const int bits = shape.element_type() == ElementType::kPred ? 1 : BitWidth(shape.element_type());
  const int64_t per_byte = std::max(8 / bits, 1);
  HLOSCOPE_ASSIGN_OR_RETURN(data, TakeBytes(raw, (shape.ByteSize() + per_byte - 1) / per_byte));
  if (per_byte == 1) return MakeArray(shape, data, sizes);
  std::string unpacked(shape.element_count(), 0);
  for (int64_t i = 0; i < shape.element_count(); ++i) {
    const auto byte = static_cast<unsigned char>(data[i / per_byte]);
    unpacked[i] = static_cast<char>((byte >> (i % per_byte * bits)) & ((1U << bits) - 1));
  }
  return MakeArray(shape, unpacked, sizes);
}

void WriteArray(const Literal& array, const Shape& shape, wire::LiteralProto* proto) {
  std::string data(shape.ByteSize(), 0);
  const std::byte* bytes = array.bytes().data();
  const int width = ByteWidth(shape.element_type());
  const bool is_narrow = BitWidth(shape.element_type()) < 8;
  ForEachPosition(shape, [&](int64_t logical, int64_t physical) {
    std::memcpy(data.data() + physical * width, bytes + logical * width, width);
    if (is_narrow) data[physical] = static_cast<char>(array.GetBits(logical));
  });
  SetData(std::move(data), shape.element_type(), proto);
  for (int64_t i = 0; shape.is_dynamic() && i < shape.rank(); ++i) {
    proto->add_dynamic_sizes(static_cast<int32_t>(array.dynamic_size(i)));
  }
}

}  // namespace

absl::StatusOr<Shape> FromProto(const wire::ShapeProto& proto) { return ReadShape(proto, 0); }

void ToProto(const Shape& shape, wire::ShapeProto* proto) {
  proto->set_element_type(ToWire(shape.element_type()));
  for (int64_t i = 0; i < shape.rank(); ++i) {
    proto->add_dimensions(shape.dimension(i));
    proto->add_is_dynamic_dimension(shape.is_dynamic_dimension(i));
  }
  if (shape.layout() || shape.is_scalar()) {
    WriteLayout(shape.LayoutOrDefault(), proto->mutable_layout());
  }
  for (const Shape& element : shape.elements()) ToProto(element, proto->add_tuple_shapes());
}

absl::StatusOr<Literal> FromProto(const wire::LiteralProto& proto) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape shape, FromProto(proto.shape()));
  if (shape.is_token()) return Literal::Token();
  if (!shape.is_tuple()) return ReadArray(shape, proto);
  std::vector<Literal> elements;
  for (const wire::LiteralProto& element : proto.tuple_literals()) {
    HLOSCOPE_ASSIGN_OR_RETURN(elements.emplace_back(), FromProto(element));
  }
  Literal tuple = Literal::Tuple(std::move(elements));
  if (Compatible(tuple.shape(), shape)) return tuple;
  return Invalid("a literal of %s holds %s", shape.ToString(), tuple.shape().ToString());
}

absl::StatusOr<Literal> TakeRawLiteral(absl::string_view& raw) {
  uint64_t size = 0;
  HLOSCOPE_ASSIGN_OR_RETURN(absl::string_view bytes, TakeBytes(raw, sizeof(size)));
  bytes.copy(reinterpret_cast<char*>(&size), sizeof(size));
  HLOSCOPE_ASSIGN_OR_RETURN(bytes, TakeBytes(raw, size));
  wire::ShapeProto proto;
  if (!proto.ParseFromArray(bytes.data(), static_cast<int>(size))) {
    return Invalid("the shape of a value is damaged");
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape shape, FromProto(proto));
  return TakeRawValue(shape, raw);
}

void ToProto(const Literal& literal, wire::LiteralProto* proto) {
  // A literal must have a layout, and one that its data can follow.
  const Shape shape = literal.shape().MapArrays([](const Shape& array) {
    const bool is_valid = array.layout() && IsPermutation(array.layout()->minor_to_major);
    return is_valid ? array : array.WithDefaultLayouts();
  });
  ToProto(shape, proto->mutable_shape());
  if (shape.is_array()) WriteArray(literal, shape, proto);
  for (const Literal& element : literal.elements()) ToProto(element, proto->add_tuple_literals());
}

}  // namespace hloscope
