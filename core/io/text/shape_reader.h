#pragma once

#include <utility>

#include <absl/container/node_hash_map.h>
#include <absl/strings/string_view.h>

#include "core/io/text/scanner.h"
#include "core/ir/shape/shape.h"

namespace hloscope {

// Reads shapes. A dump spells the same few thousands of times, so each spelling is parsed once and
// its Shape is shared.
class ShapeReader {
 public:
  explicit ShapeReader(Scanner& in) : in_(in) {}

  // Whether a shape comes next, rather than an opcode or a name.
  bool AtShape();
  Shape Read();
  // An array's shape before its literal. There, braces after a space hold data and not a layout.
  Shape ReadBeforeLiteral();

 private:
  Shape ReadElement();
  Shape ReadTuple();
  Shape ReadArray(bool layout_must_touch);
  bool AtLayout();
  Layout ReadLayout();
  void ReadLayoutItem(Layout& layout);

  Scanner& in_;
  absl::node_hash_map<absl::string_view, Shape> by_text_;
  const std::pair<const absl::string_view, Shape>* latest_ = nullptr;  // Of arrays with a layout.
};

}  // namespace hloscope
