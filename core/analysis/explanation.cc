#include "core/analysis/explanation.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/base/wording.h"
#include "core/ir/literal/float_format.h"

namespace hloscope {
namespace {

std::string Noun(ElementType type) {
  const int bits = BitWidth(type);
  if (type == ElementType::kPred) return "truth value";
  if (type == ElementType::kBF16) return "16-bit brain float";
  if (IsComplex(type)) return absl::StrFormat("%d-bit complex number", bits);
  if (IsInteger(type)) {
    return absl::StrFormat("%d-bit %s integer", bits,
                           IsSignedInteger(type) ? "signed" : "unsigned");
  }
  return absl::StrFormat("%d-bit float", bits);
}

std::string Times(DimSpan sizes) {
  return absl::StrJoin(sizes, " × ", [](std::string* out, int64_t size) {
    absl::StrAppend(out, size < 0 ? "?" : absl::StrCat(size));
  });
}

std::string ExplainOrder(const Layout& layout) {
  const Dims& order = layout.minor_to_major;
  const std::string written = Braced(order);
  if (order == Layout::Default(std::ssize(order)).minor_to_major) {
    return absl::StrCat(written, " is row-major: the last dimension is contiguous in memory.");
  }
  return absl::StrFormat("%s lays dimension %d contiguously in memory, and dimension %d outermost.",
                         written, order.front(), order.back());
}

void ExplainLayout(const Layout& layout, std::vector<std::string>& sentences) {
  if (layout.minor_to_major.size() > 1) sentences.push_back(ExplainOrder(layout));
  for (size_t i = 0; i < layout.tiles.size(); ++i) {
    sentences.push_back(absl::StrCat(i == 0 ? "T stores it in tiles of " : "Each is tiled again, ",
                                     Times(layout.tiles[i]), i == 0 ? ", padded to fit." : "."));
  }
  if (layout.tail_padding_alignment != 1) {
    sentences.push_back(absl::StrFormat("L pads it to a multiple of %s.",
                                        Count(layout.tail_padding_alignment, "element")));
  }
  if (layout.element_size_in_bits != 0) {
    sentences.push_back(
        absl::StrFormat("E stores each element in %s.", Count(layout.element_size_in_bits, "bit")));
  }
  if (layout.memory_space != 0) {
    sentences.push_back(absl::StrFormat(
        "S puts it in memory space %d, not in the device's main one.", layout.memory_space));
  }
  if (!layout.splits.empty()) sentences.push_back("SC splits it between several memories.");
  if (layout.metadata_prefix_bytes != 0) {
    sentences.push_back(absl::StrFormat("M keeps %s before the data for its run-time sizes.",
                                        Count(layout.metadata_prefix_bytes, "byte")));
  }
}

}  // namespace

std::vector<std::string> ExplainShape(const Shape& shape) {
  if (shape.is_tuple())
    return {absl::StrCat("A tuple of ", Count(shape.tuple_size(), "value"), ".")};
  if (shape.is_token()) return {"A token: it holds no data, and only puts side effects in order."};
  if (shape.is_buffer()) return {"A buffer: an array that custom calls change in place."};
  if (!shape.is_array()) return {"A handle to something that only the back end understands."};

  const ElementType type = shape.element_type();
  std::vector<std::string> sentences = {
      shape.is_scalar() ? absl::StrCat("One ", Noun(type), ".")
                        : absl::StrCat("An array of ", Noun(type), "s, ", Times(shape.dimensions()),
                                       shape.rank() == 1 ? " long." : ".")};
  if (IsFloat(type) && BitWidth(type) < 16) {
    const FloatFormat format = FormatOf(type);
    sentences.push_back(absl::StrFormat("Each has %s and %s.",
                                        Count(format.exponent_bits, "exponent bit"),
                                        Count(format.mantissa_bits, "mantissa bit")));
  }
  for (int64_t i = 0; i < shape.rank(); ++i) {
    if (!shape.is_dynamic_dimension(i)) continue;
    sentences.push_back(
        shape.dimension(i) == Shape::kUnbounded
            ? absl::StrFormat("? means that dimension %d gets its size at run time, with no bound.",
                              i)
            : absl::StrFormat("<=%d means that dimension %d gets its size at run time, at most %d.",
                              shape.dimension(i), i, shape.dimension(i)));
  }
  if (shape.layout()) ExplainLayout(*shape.layout(), sentences);
  return sentences;
}

}  // namespace hloscope
