#pragma once

// The colours and the type of a picture, the same on the canvas and in every export.

#include <array>
#include <cstdint>
#include <functional>

#include <absl/strings/string_view.h>

#include "core/ir/op/opcode.h"

namespace hloscope {

inline constexpr size_t kOpCategoryCount = static_cast<size_t>(OpCategory::kCommunication) + 1;

// 0xRRGGBB.
enum class Color : uint32_t { kNone = 0xFFFFFFFF };

// `share` of the way from one to the other.
Color Mix(Color from, Color to, double share);

// The state that a box's fill and badge tell.
enum class Role : uint8_t {
  kPlain,
  kChanged,
  kAdded,
  kRemoved,
  kMoved,
  kPending,
  kDone,
  kCurrent,
  kBlocked,
};

struct Tint {
  Color fill;
  Color ink;
};

struct Palette {
  static const Palette& Light();
  static const Palette& Dark();

  Tint Of(Role role) const;
  Color Of(OpCategory category) const { return stripes[static_cast<size_t>(category)]; }

  Color background;
  Color card;
  Color border;
  Color text;
  Color muted;
  Color edge;
  Color hit;
  Color heat;
  Tint chip;
  Tint stub;
  Tint accent;
  Tint amber;
  Tint green;
  Tint red;
  Tint violet;
  std::array<Color, kOpCategoryCount> stripes;
};

enum class Font : uint8_t { kTitle, kText, kCaption, kShape, kName, kChip };
inline constexpr size_t kFontCount = 6;

struct FontSpec {
  bool monospace;  // JetBrains Mono, or else Inter.
  int size;
  int weight;  // As in CSS.
};

FontSpec SpecOf(Font font);

// The width of a line of text. It must be safe to call from any thread.
using TextMeasurer = std::function<double(absl::string_view, Font)>;

// For where there are no fonts to ask: exact for monospace, and a little generous otherwise.
double EstimateTextWidth(absl::string_view text, Font font);

}  // namespace hloscope
