#include "core/io/text/literal_reader.h"

#include <charconv>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/base/wording.h"
#include "core/ir/literal/float_format.h"

namespace hloscope {
namespace {

constexpr int64_t kMaxUnwrittenBytes = int64_t{64} << 20;

}  // namespace

bool LiteralReader::TakeElision() {
  const char* start = in_.position();
  if (in_.Take('{') && in_.Take("...") && in_.Take('}')) return true;
  in_.MoveTo(start);
  return false;
}

std::optional<Literal> LiteralReader::Read(const Shape& shape) {
  // Until 2018 a literal repeated its shape.
  if (shape.is_array() && StartsWord(in_.Peek()) && shapes_.AtShape()) shapes_.ReadBeforeLiteral();
  if (TakeElision()) return std::nullopt;
  if (shape.is_tuple()) return ReadTuple(shape);
  if (shape.is_token() && in_.TakeWord("token")) return Literal::Token();
  return ReadArray(shape);
}

std::optional<Literal> LiteralReader::ReadTuple(const Shape& shape) {
  const char* start = in_.Start();
  in_.Balanced('(');
  if (in_.Peek() != '(') in_.MoveTo(start);  // Otherwise that was the repeated shape.

  std::vector<Literal> elements;
  int64_t count = 0;
  in_.List('(', ')', [&] {
    if (count == shape.tuple_size()) in_.Expected("the end of the tuple");
    if (auto element = Read(shape.element(count++))) elements.push_back(*std::move(element));
  });
  if (count != shape.tuple_size()) {
    in_.Fail(in_.Since(start), absl::StrFormat("the tuple has %s, but its shape has %d",
                                               Count(count, "element"), shape.tuple_size()));
  }
  if (elements.size() != count) return std::nullopt;
  return Literal::Tuple(std::move(elements));
}

Literal LiteralReader::ReadSelfTyped() {
  if (in_.Peek() != '(') return ReadArray(shapes_.ReadBeforeLiteral());
  const Scanner::Nested nested(in_, "tuples");
  std::vector<Literal> elements;
  in_.List('(', ')', [&] { elements.push_back(ReadSelfTyped()); });
  return Literal::Tuple(std::move(elements));
}

Literal LiteralReader::ReadArray(const Shape& shape) {
  const bool has_braces = in_.Peek() == '{' && shape.rank() > 0;
  const absl::string_view here = in_.Rest().substr(0, 1);
  if (!shape.is_array() || shape.IsUnbounded()) {
    in_.Fail(here, absl::StrCat("a constant cannot have the shape ", shape.ToString()));
  }
  // XLA takes one bare number for an array: as its first element, with zeros after it.
  if (!has_braces && shape.rank() > 0) {
    if (shape.element_count() == 0) in_.Expected("'{'");
    unwritten_bytes_ += std::min(shape.ByteSize(), kMaxUnwrittenBytes + 1);
  }
  if (has_braces ? shape.element_count() > in_.Rest().size()
                 : unwritten_bytes_ > kMaxUnwrittenBytes) {
    in_.Fail(here,
             absl::StrFormat("%s needs %s, which the text does not have",
                             shape.ToStringWithoutLayout(), Count(shape.element_count(), "value")),
             {"write {...} for a constant whose values are left out"});
  }

  // A complex number is read as two real parts, so that each keeps its bits.
  const ElementType type = shape.element_type();
  Literal parts = Literal::Zeros(
      IsComplex(type) ? Shape::Array(ComponentType(type), {2 * shape.element_count()}) : shape);
  int64_t position = 0;
  if (has_braces) {
    ReadRows(shape, 0, parts, position);
  } else {
    ReadElement(type, parts, position);
  }
  return std::move(parts).ViewAs(shape);
}

void LiteralReader::ReadRows(const Shape& shape, int64_t dimension, Literal& parts,
                             int64_t& position) {
  const auto wrong_count = [&](absl::string_view has) {
    in_.Fail(in_.Rest().substr(0, 1),
             absl::StrFormat("dimension %d of %s has size %d, but the constant has %s", dimension,
                             shape.ToStringWithoutLayout(), shape.dimension(dimension), has));
  };
  in_.Expect('{');
  for (int64_t count = 0;; ++count) {
    while (in_.Take(',')) continue;  // XLA does not count them.
    if (in_.Peek() == '}') {
      if (count != shape.dimension(dimension)) wrong_count(absl::StrCat("only ", count));
      return in_.Expect('}');
    }
    if (count == shape.dimension(dimension)) {
      if (in_.AtEnd() || in_.Peek() == ')') in_.Expect('}');
      wrong_count("more");
    }
    if (dimension + 1 < shape.rank()) {
      ReadRows(shape, dimension + 1, parts, position);
    } else {
      ReadElement(shape.element_type(), parts, position);
    }
  }
}

void LiteralReader::ReadElement(ElementType type, Literal& parts, int64_t& position) {
  if (!IsComplex(type)) {
    return parts.SetBits(position++, IsFloat(type) ? ReadFloat(type) : ReadInteger(type));
  }
  if (!in_.Take('(')) in_.Expected("a complex number, as (real, imaginary)");
  parts.SetBits(position++, ReadFloat(ComponentType(type)));
  in_.Expect(',');
  parts.SetBits(position++, ReadFloat(ComponentType(type)));
  in_.Expect(')');
}

uint64_t LiteralReader::ReadInteger(ElementType type) {
  if (type == ElementType::kPred) return StartsWord(in_.Peek()) ? in_.Bool() : in_.Integer() != 0;
  const char* start = in_.Start();
  const int64_t value = in_.Integer();
  if (ContinuesWord(in_.Touching())) {
    in_.MoveTo(start);
    in_.Expected("an integer");
  }
  if (BitWidth(type) < 64) {  // The widest types wrap, as in XLA.
    const int64_t limit = int64_t{1} << (BitWidth(type) - IsSignedInteger(type));
    const int64_t lowest = IsSignedInteger(type) ? -limit : 0;
    if (value < lowest || value >= limit || (value < 0 && *start != '-')) {
      in_.Fail(in_.Since(start),
               absl::StrFormat("%s is outside the range of %s, %d to %d", in_.Since(start),
                               Spelling(type), lowest, limit - 1));
    }
  }
  return static_cast<uint64_t>(value);
}

uint64_t LiteralReader::ReadFloat(ElementType type) {
  const char* start = in_.Start();
  const FloatFormat format = FormatOf(type);
  if (in_.Take("nan") || in_.Take("-nan")) {
    const double nan =
        std::copysign(std::numeric_limits<double>::quiet_NaN(), *start == '-' ? -1 : 1);
    const uint64_t bits = EncodeFloat(type, nan);
    if (in_.Touching() != '(') return bits;
    in_.Expect("(0x");
    uint64_t payload = 0;
    in_.MoveTo(std::from_chars(in_.position(), in_.Rest().end(), payload, 16).ptr);
    in_.Expect(')');
    const uint64_t mantissa = (uint64_t{1} << format.mantissa_bits) - 1;
    if (payload == 0 || payload > mantissa || format.specials != FloatFormat::Specials::kIeee) {
      in_.Fail(in_.Since(start), absl::StrCat(Spelling(type), " has no NaN with this payload"));
    }
    return (bits & ~mantissa) | payload;
  }
  const double value = in_.Number();
  const uint64_t bits = EncodeFloat(type, value);
  // Every type reaches 1, so the common case needs no second look.
  if (std::abs(value) > 1 && std::isfinite(value) && !std::isfinite(DecodeFloat(type, bits))) {
    in_.Fail(in_.Since(start),
             absl::StrCat(Quoted(in_.Since(start)), " is too large for ", Spelling(type)));
  }
  return bits;
}

}  // namespace hloscope
