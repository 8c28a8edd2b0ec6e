#pragma once

#include <cstdint>
#include <optional>

#include "core/io/text/scanner.h"
#include "core/io/text/shape_reader.h"
#include "core/ir/literal/literal.h"

namespace hloscope {

// Reads literals. It never allocates much more than the text could fill.
class LiteralReader {
 public:
  LiteralReader(Scanner& in, ShapeReader& shapes) : in_(in), shapes_(shapes) {}

  // The value of a constant. None if it, or any part of it, was elided as {...}.
  std::optional<Literal> Read(const Shape& shape);
  // One that gives its own shape, as in a custom-call: s32[2]{0} {1, 2}.
  Literal ReadSelfTyped();

 private:
  bool TakeElision();
  std::optional<Literal> ReadTuple(const Shape& shape);
  Literal ReadArray(const Shape& shape);
  void ReadRows(const Shape& shape, int64_t dimension, Literal& parts, int64_t& position);
  void ReadElement(ElementType type, Literal& parts, int64_t& position);
  uint64_t ReadInteger(ElementType type);
  uint64_t ReadFloat(ElementType type);

  Scanner& in_;
  ShapeReader& shapes_;
  int64_t unwritten_bytes_ = 0;  // Of the arrays so far that were given as one number.
};

}  // namespace hloscope
