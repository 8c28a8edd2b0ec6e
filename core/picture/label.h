#pragma once

// The words in a picture. All that comes from here is short, on one line, and valid UTF-8.

#include <cstddef>
#include <string>

#include <absl/strings/string_view.h>

#include "core/ir/instruction.h"

namespace hloscope {

// Cuts out the middle, which leaves a name its stem and its number, until at most `limit`
// characters remain. Control characters and bytes that are not UTF-8 become U+FFFD.
std::string Elide(absl::string_view text, size_t limit);

// Without its layout unless that is unusual, and with only the first elements of a wide tuple.
std::string BriefShape(const Shape& shape);

struct ShapeChangeText {
  std::string before;
  std::string after;
};

// Two shapes, cut down to where they differ: "(…, 1: f32[4], …)" and "(…, 1: bf16[8], …)". Of a
// tuple that grows, "(40 elements)" and "(…, 40: f32[4], +2 more)".
ShapeChangeText DescribeShapeChange(const Shape& before, const Shape& after);

// What a box says.
struct Label {
  std::string opcode;
  std::string detail;  // A reducer's op, a comparison's direction, a constant's value and the like.
  std::string name;    // With "ROOT " before it if it is one.
  std::string shape;
  std::string old_shape;  // Struck out above the shape. Most often empty, like the value.
  std::string value;
  bool enterable = false;
};

Label LabelOf(const HloInstruction& instruction);

// What the chip of a folded instruction says: "constant 1", "w f32[64,32]", "state[2]".
std::string ChipText(const HloInstruction& instruction);

// What the chip says that counts more like this unused parameter or read.
std::string UnusedText(const HloInstruction& first, size_t more);

// How a stub names the instruction at its other end.
std::string BriefName(const HloInstruction& instruction);

// Its line of text without metadata, cut to a tooltip's length, and then its name scope.
std::string Tooltip(const HloInstruction& instruction);

}  // namespace hloscope
