#include <charconv>
#include <cmath>
#include <string>

#include <absl/strings/str_cat.h>

#include "core/io/text/printer.h"
#include "core/io/text/value_printer.h"
#include "core/ir/literal/float_format.h"

namespace hloscope {
namespace {

void AppendNan(std::string& out, ElementType type, uint64_t bits) {
  out += std::signbit(DecodeFloat(type, bits)) ? "-nan" : "nan";
  const FloatFormat format = FormatOf(type);
  if (format.specials != FloatFormat::Specials::kIeee) return;
  const uint64_t quiet = uint64_t{1} << (format.mantissa_bits - 1);
  const uint64_t payload = bits & (2 * quiet - 1);
  if (payload != quiet) absl::StrAppend(&out, "(0x", absl::Hex(payload), ")");
}

// A complex array as twice as many real numbers, so that each keeps its bits. Others as they are.
Literal PartsOf(const Literal& array) {
  const ElementType type = array.element_type();
  if (!IsComplex(type)) return array;
  return array.ViewAs(Shape::Array(ComponentType(type), {2 * array.element_count()}));
}

void AppendElement(std::string& out, ElementType type, const Literal& parts, int64_t position) {
  if (IsComplex(type)) {
    out += '(';
    AppendFloat(out, parts.element_type(), parts.GetBits(2 * position));
    out += ", ";
    AppendFloat(out, parts.element_type(), parts.GetBits(2 * position + 1));
    out += ')';
  } else if (IsFloat(type)) {
    AppendFloat(out, type, parts.GetBits(position));
  } else if (IsSignedInteger(type)) {
    absl::StrAppend(&out, parts.GetInteger(position));
  } else {
    absl::StrAppend(&out, parts.GetBits(position));
  }
}

void AppendRows(std::string& out, const Shape& shape, int64_t dimension, const Literal& parts,
                int64_t& position) {
  const int64_t size = shape.dimension(dimension);
  const bool spaced = shape.rank() > 1 && size > 0;
  for (int64_t i = 0; i < size; ++i) {
    if (i > 0 || spaced) out += i > 0 ? ", " : " ";
    if (dimension + 1 == shape.rank()) {
      AppendElement(out, shape.element_type(), parts, position++);
      continue;
    }
    out += '{';
    if (shape.rank() > 3 && dimension + 2 < shape.rank()) {
      absl::StrAppend(&out, " /*i", dimension, "=", i, "*/");
    }
    AppendRows(out, shape, dimension + 1, parts, position);
    out += '}';
  }
  if (spaced) out += ' ';
}

}  // namespace

void AppendFloat(std::string& out, ElementType type, uint64_t bits) {
  const double value = DecodeFloat(type, bits);
  if (std::isnan(value)) return AppendNan(out, type, bits);
  if (value == 0) {
    out += std::signbit(value) ? "-0.0" : "0";  // XLA reads its own "-0" as 0.
    return;
  }
  char buffer[32];
  const auto print = [&](int digits) {
    return std::to_chars(buffer, std::end(buffer), value, std::chars_format::general, digits).ptr;
  };
  if (type == ElementType::kF32 || type == ElementType::kF64) {
    char* end = print(type == ElementType::kF32 ? 6 : 15);
    double read_back = 0;
    std::from_chars(buffer, end, read_back);
    if (EncodeFloat(type, read_back) == bits) {
      out.append(buffer, end);
      return;
    }
  }
  // As many decimal digits as tell any two values of the type apart.
  out.append(buffer, print(2 + (FormatOf(type).mantissa_bits + 1) * 30103 / 100000));
}

void AppendLiteral(std::string& out, const Literal& literal, bool with_shapes) {
  const Shape& shape = literal.shape();
  if (shape.is_tuple()) {
    out += "( ";
    for (const Literal& element : literal.elements()) {
      if (&element != literal.elements().data()) out += ", ";
      AppendLiteral(out, element, with_shapes);
    }
    out += " )";
    return;
  }
  // Without a layout, XLA would take the data for one.
  if (with_shapes) absl::StrAppend(&out, shape.WithMissingLayoutsFilled().ToString(), " ");
  if (!shape.is_array()) {
    out += "token";
  } else if (shape.is_scalar()) {
    out += PrintElement(literal, 0);
  } else {
    int64_t position = 0;
    out += '{';
    AppendRows(out, shape, 0, PartsOf(literal), position);
    out += '}';
  }
}

std::string PrintLiteral(const Literal& literal) {
  std::string out;
  AppendLiteral(out, literal, /*with_shapes=*/false);
  return out;
}

std::string PrintElement(const Literal& array, int64_t position) {
  if (array.element_type() == ElementType::kPred) return array.GetBits(position) ? "true" : "false";
  std::string out;
  AppendElement(out, array.element_type(), PartsOf(array), position);
  return out;
}

}  // namespace hloscope
