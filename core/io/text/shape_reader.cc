#include "core/io/text/shape_reader.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/io/shape_limits.h"

namespace hloscope {
namespace {

// These two guess, without parsing, how far the shape at the start of `text` goes. A wrong guess
// does no harm, because only text that parsed to its last character is remembered.

absl::string_view LikelyArray(absl::string_view text) {
  constexpr size_t kLongest = 128;
  text = text.substr(0, kLongest);
  size_t end = text.find(']');
  if (end != absl::string_view::npos && end + 1 < text.size() && text[end + 1] == '{') {
    end = text.find('}', end);
  }
  return text.substr(0, end + 1);
}

absl::string_view LikelyTuple(absl::string_view text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c > '/' || c == ',') continue;
    if (c == '(') ++depth;
    if (c == ')' && --depth == 0) return text.substr(0, i + 1);
    // Any other comment could hide a bracket, and send every guess to the end of the file.
    if (c == '/' && text[i - 1] != '*' && !absl::StartsWith(text.substr(i), "/*index=")) break;
    if (c == '*' && text[i - 1] == '/') {
      while (i + 1 < text.size() && text[i + 1] > '/') ++i;
      if (!absl::StartsWith(text.substr(i + 1), "*/")) break;
    }
  }
  return {};
}

}  // namespace

bool ShapeReader::AtShape() {
  if (in_.Peek() == '(') return true;
  const absl::string_view word = in_.PeekWord();
  const char after = in_.Touching(word.size());
  return !word.empty() && (after == '[' || (word == "b" && after == '('));
}

Shape ShapeReader::Read() {
  if (in_.Peek() != '(') return ReadElement();
  const absl::string_view guess = LikelyTuple(in_.Rest());
  if (const auto known = by_text_.find(guess); known != by_text_.end()) {
    in_.MoveTo(guess.end());
    return known->second;
  }
  Shape tuple = ReadTuple();
  if (in_.position() == guess.end()) by_text_.emplace(guess, tuple);
  return tuple;
}

Shape ShapeReader::ReadBeforeLiteral() { return ReadArray(/*layout_must_touch=*/true); }

Shape ShapeReader::ReadElement() {
  if (in_.Peek() == '(') return ReadTuple();
  if (in_.Take("b(")) {
    const Shape array = ReadArray(/*layout_must_touch=*/false);
    in_.Expect(')');
    return Shape::Buffer(array);
  }
  const char* start = in_.position();
  if (latest_ != nullptr && absl::StartsWith(in_.Rest(), latest_->first)) {
    in_.MoveTo(start + latest_->first.size());
    return latest_->second;
  }
  const absl::string_view guess = LikelyArray(in_.Rest());
  if (const auto known = by_text_.find(guess); known != by_text_.end()) {
    in_.MoveTo(guess.end());
    if (guess.back() == '}') latest_ = &*known;
    if (guess.back() == '}' || (in_.Touching() != 'i' && !AtLayout())) return known->second;
    in_.MoveTo(start);
  }
  Shape array = ReadArray(/*layout_must_touch=*/false);
  if (in_.position() == guess.end()) by_text_.emplace(guess, array);
  return array;
}

Shape ShapeReader::ReadTuple() {
  const Scanner::Nested nested(in_, "tuples");
  std::vector<Shape> elements;
  in_.List('(', ')', [&] { elements.push_back(ReadElement()); });
  return Shape::Tuple(std::move(elements));
}

Shape ShapeReader::ReadArray(bool layout_must_touch) {
  const absl::string_view word = in_.Word("a shape, such as f32[2,3]");
  const std::optional<ElementType> type = ParseElementType(word);
  if (!type) {
    in_.Fail(word, absl::StrCat(Quoted(word), " is not an element type"),
             {"element types are spelled like pred, s32, u8, bf16, f32, f8e4m3fn and c64"});
  }
  if (!IsArrayType(*type)) {
    in_.Expect('[');
    in_.Expect(']');
    return *type == ElementType::kToken ? Shape::Token() : Shape::Opaque();
  }

  Dims dimensions;
  Dims bounded;
  in_.List('[', ']', [&] {
    if (in_.Take('?')) return dimensions.push_back(Shape::kUnbounded);
    if (in_.Take("<=")) bounded.push_back(std::ssize(dimensions));
    if (!IsDigit(in_.Peek())) in_.Expected("the size of a dimension");
    const char* start = in_.position();
    dimensions.push_back(in_.Integer());
    if (dimensions.back() < 0) in_.Fail(in_.Since(start), "the size overflows the limit of 2^63");
  });
  if (const absl::Status status = CheckArrayLimits(*type, dimensions); !status.ok()) {
    in_.Fail(in_.Since(word.begin()), std::string(status.message()));
  }

  std::optional<Layout> layout;
  const absl::string_view rest = in_.Rest();
  if (absl::StartsWith(rest, "invalid{}") || (dimensions.empty() && absl::StartsWith(rest, "{}"))) {
    in_.MoveTo(rest.begin() + rest.find('}') + 1);  // Older spellings of "no layout".
  } else if ((!layout_must_touch || in_.Touching() == '{') && AtLayout()) {
    const char* start = in_.Start();
    layout = ReadLayout();
    if (layout->minor_to_major.size() != dimensions.size()) {
      in_.Fail(in_.Since(start),
               absl::StrFormat("the layout orders %d dimensions, but the shape has %d",
                               layout->minor_to_major.size(), dimensions.size()));
    }
  }
  Shape shape = Shape::Array(*type, dimensions, std::move(layout));
  for (const int64_t dimension : bounded) shape = shape.WithDynamicDimension(dimension);
  return shape;
}

// A brace may also open the body of a computation.
bool ShapeReader::AtLayout() {
  const char* start = in_.position();
  const bool found = in_.Take('{') && (IsDigit(in_.Peek()) || in_.Peek() == ':');
  in_.MoveTo(start);
  return found;
}

Layout ShapeReader::ReadLayout() {
  Layout layout;
  in_.Expect('{');
  if (in_.Peek() != ':') {
    do {
      layout.minor_to_major.push_back(in_.Integer());
    } while (in_.Take(','));
  }
  if (in_.Take(':')) {
    while (in_.Peek() != '}') ReadLayoutItem(layout);
  }
  in_.Expect('}');
  return layout;
}

void ShapeReader::ReadLayoutItem(Layout& layout) {
  const auto read_number = [&] {
    in_.Expect('(');
    const int64_t number = in_.Integer();
    in_.Expect(')');
    return number;
  };
  const auto read_type = [&] {
    in_.Expect('(');
    const std::optional<ElementType> type = ParseElementType(in_.PeekWord());
    if (!type || !IsInteger(*type)) in_.Expected("an integer type");
    in_.Word("an integer type");
    in_.Expect(')');
    return type;
  };
  if (in_.Take('T')) {
    do {
      Dims& tile = layout.tiles.emplace_back();
      in_.List('(', ')', [&] {
        tile.push_back(in_.Take('*') ? Layout::kMergedTileDimension : in_.Integer());
      });
    } while (in_.Peek() == '(');
  } else if (in_.Take("SC")) {
    while (in_.Take('(')) {
      const int64_t dimension = in_.Integer();
      layout.splits.push_back({dimension, in_.Integers(':', ')')});
    }
  } else if (in_.Take('D') || in_.Take('P')) {
    in_.Balanced('(');  // Sparse levels and their physical shape, which XLA no longer has.
  } else if (in_.Take('L')) {
    layout.tail_padding_alignment = read_number();
  } else if (in_.Take('#')) {
    layout.index_type = read_type();
  } else if (in_.Take('*')) {
    layout.pointer_type = read_type();
  } else if (in_.Take('E')) {
    layout.element_size_in_bits = read_number();
  } else if (in_.Take('S')) {
    layout.memory_space = read_number();
  } else if (in_.Take('M')) {
    layout.metadata_prefix_bytes = read_number();
  } else {
    in_.Expected("a layout item, such as T(8,128) or S(1), or '}'");
  }
}

}  // namespace hloscope
