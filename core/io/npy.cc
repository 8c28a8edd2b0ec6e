#include "core/io/npy.h"

#include <algorithm>
#include <cstring>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

constexpr size_t kAlignment = 64;

// "f4", "b1" or "V2": NumPy's name for the type, without a byte order.
std::string TypeCode(ElementType type) {
  const bool is_numpy_float = IsFloat(type) && BitWidth(type) >= 16 && type != ElementType::kBF16;
  const char* kind = type == ElementType::kPred ? "b"
                     : BitWidth(type) < 8       ? "V"
                     : IsSignedInteger(type)    ? "i"
                     : IsUnsignedInteger(type)  ? "u"
                     : IsComplex(type)          ? "c"
                     : is_numpy_float           ? "f"
                                                : "V";
  return absl::StrCat(kind, ByteWidth(type));
}

struct Header {
  absl::string_view descr;
  bool fortran_order = false;
  Dims dimensions;
  absl::string_view data;
};

// In the text of a Python dictionary, what follows a key.
absl::string_view After(absl::string_view dictionary, absl::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  return colon == absl::string_view::npos
             ? ""
             : absl::StripAsciiWhitespace(dictionary.substr(colon + 1));
}

absl::StatusOr<Header> ParseHeader(absl::string_view file) {
  if (absl::StartsWith(file, "PK")) return Invalid("it is a zip or .npz archive, not an .npy file");
  if (!absl::ConsumePrefix(&file, kNpyMagic) || file.size() < 6)
    return Invalid("it is not an .npy file");
  if (file[0] < 1 || file[0] > 3) return Invalid("its .npy version, %d, is unknown", file[0]);
  const size_t length_bytes = file[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, file.data() + 2, length_bytes);
  file.remove_prefix(2 + length_bytes);
  if (length > file.size()) return Invalid("it ends inside its header");

  const absl::string_view dictionary = file.substr(0, length);
  const absl::string_view descr = After(dictionary, "descr");
  const absl::string_view order = After(dictionary, "fortran_order");
  const absl::string_view shape = After(dictionary, "shape");
  Header header = {.fortran_order = absl::StartsWith(order, "True"), .data = file.substr(length)};
  if (absl::StartsWith(descr, "[")) return Invalid("it holds records, not numbers");
  if (descr.empty() || !absl::StartsWith(shape, "(") ||
      !(header.fortran_order || absl::StartsWith(order, "False"))) {
    return Invalid("its header lacks descr, fortran_order or shape");
  }
  header.descr = descr.substr(1, descr.find(descr[0], 1) - 1);
  for (const absl::string_view size :
       absl::StrSplit(shape.substr(1, shape.find(')') - 1), ',', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(size, &header.dimensions.emplace_back()) ||
        header.dimensions.back() < 0) {
      return Invalid("the shape in its header is not a list of sizes");
    }
  }
  return header;
}

// Copies elements that lie with the first dimension varying fastest into row-major order.
void CopyFromFortranOrder(const char* from, Literal& array) {
  const Dims& sizes = array.shape().dimensions();
  const int width = ByteWidth(array.element_type());
  std::byte* to = array.mutable_bytes().data();
  for (int64_t i = 0; i < array.element_count(); ++i) {
    int64_t position = 0;
    int64_t rest = i;
    for (const int64_t size : sizes) {
      position = position * size + rest % size;
      rest /= size;
    }
    std::memcpy(to + position * width, from + i * width, width);
  }
}

}  // namespace

absl::StatusOr<Literal> ParseNpy(absl::string_view contents, ElementType type) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Header header, ParseHeader(contents));
  const absl::string_view code =
      header.descr.substr(std::min(header.descr.find_first_not_of("<>|="), header.descr.size()));
  // ml_dtypes calls one of its 8-bit floats "f1".
  if (code != TypeCode(type) && !(code == "f1" && type == ElementType::kF8E5M2)) {
    return Invalid("its items are '%s', and %s needs '%s'", header.descr.substr(0, 20),
                   Spelling(type), TypeCode(type));
  }
  const Shape shape = Shape::Array(type, header.dimensions);
  if (shape.ByteSize() != std::ssize(header.data)) {
    return Invalid("it has %s of data, and its shape needs %s", Count(header.data.size(), "byte"),
                   GroupDigits(shape.ByteSize()));
  }

  Literal array = Literal::Uninitialized(shape);
  const absl::Span<std::byte> bytes = array.mutable_bytes();
  if (header.fortran_order) {
    CopyFromFortranOrder(header.data.data(), array);
  } else {
    std::memcpy(bytes.data(), header.data.data(), bytes.size());
  }
  if (header.descr[0] == '>') {
    const int width = ByteWidth(ComponentType(type));
    for (std::byte* at = bytes.begin(); at != bytes.end(); at += width)
      std::reverse(at, at + width);
  }
  for (int64_t i = 0; BitWidth(type) < 8 && i < array.element_count(); ++i) {
    array.SetBits(i, type == ElementType::kPred ? bytes[i] != std::byte{0} : array.GetBits(i));
  }
  return array;
}

std::string ToNpy(const Literal& array) {
  const ElementType type = array.element_type();
  const std::string code = TypeCode(type);
  const Dims& sizes = array.shape().dimensions();
  std::string header =
      absl::StrCat("{'descr': '", ByteWidth(type) == 1 || code[0] == 'V' ? "|" : "<", code,
                   "', 'fortran_order': False, 'shape': (", absl::StrJoin(sizes, ", "),
                   sizes.size() == 1 ? "," : "", "), }");
  const size_t unpadded = kNpyMagic.size() + 4 + header.size() + 1;
  header.append((kAlignment - unpadded % kAlignment) % kAlignment, ' ');
  header += '\n';

  std::string file(kNpyMagic);
  file += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  file += header;
  const size_t first = file.size();
  file.append(reinterpret_cast<const char*>(array.bytes().data()), array.bytes().size());
  // A Literal extends the sign of a narrow integer; ml_dtypes leaves the spare bits clear.
  for (int64_t i = 0; BitWidth(type) < 8 && i < array.element_count(); ++i) {
    file[first + i] = static_cast<char>(array.GetBits(i));
  }
  return file;
}

}  // namespace hloscope
