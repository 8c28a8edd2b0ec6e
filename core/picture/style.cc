#include "core/picture/style.h"

#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace hloscope {

Color Mix(Color from, Color to, double share) {
  uint32_t mixed = 0;
  for (const int shift : {0, 8, 16}) {
    const double a = static_cast<uint32_t>(from) >> shift & 0xFF;
    const double b = static_cast<uint32_t>(to) >> shift & 0xFF;
    mixed |= static_cast<uint32_t>(std::lround(std::lerp(a, b, share))) << shift;
  }
  return Color{mixed};
}

// The stripes follow the hues of XLA's own graph dumps, in the order of OpCategory.
const Palette& Palette::Light() {
  static constexpr Palette kLight = {
      .background = Color{0xFCFCFD},
      .card = Color{0xFFFFFF},
      .border = Color{0xCBD1DB},
      .text = Color{0x1B2130},
      .muted = Color{0x6B7385},
      .edge = Color{0x98A2B3},
      .hit = Color{0xFDE047},
      .heat = Color{0xF9692C},
      .chip = {Color{0xFEF3DA}, Color{0x8A5A00}},
      .stub = {Color{0xEDF0F5}, Color{0x4A5468}},
      .accent = {Color{0xE6EDFE}, Color{0x2563EB}},
      .amber = {Color{0xFEF4DE}, Color{0xB45309}},
      .green = {Color{0xE6F6EB}, Color{0x15803D}},
      .red = {Color{0xFDEAEA}, Color{0xC62828}},
      .violet = {Color{0xF1EBFE}, Color{0x7443D6}},
      .stripes = {Color{0xF59E0B}, Color{0xD9C08A}, Color{0xA6AEBD}, Color{0x3F9B57},
                  Color{0x14B8A6}, Color{0x1E4BA0}, Color{0x9256D9}, Color{0xC3C9D4},
                  Color{0x0B6045}, Color{0x5B6478}, Color{0x9A6246}}};
  return kLight;
}

const Palette& Palette::Dark() {
  static constexpr Palette kDark = {
      .background = Color{0x14171D},
      .card = Color{0x20252E},
      .border = Color{0x3C4452},
      .text = Color{0xE6E9EF},
      .muted = Color{0x97A0B2},
      .edge = Color{0x667085},
      .hit = Color{0xB8960C},
      .heat = Color{0xE0561F},
      .chip = {Color{0x3A311C}, Color{0xE9C474}},
      .stub = {Color{0x2E3542}, Color{0xB4BDCE}},
      .accent = {Color{0x1C2B4D}, Color{0x6EA0FF}},
      .amber = {Color{0x362A16}, Color{0xF0A848}},
      .green = {Color{0x173022}, Color{0x55C882}},
      .red = {Color{0x3A1D20}, Color{0xF47C7C}},
      .violet = {Color{0x2B2246}, Color{0xB195F5}},
      .stripes = {Color{0xF5A623}, Color{0xA8935F}, Color{0x8590A3}, Color{0x52B86D},
                  Color{0x2DD4BF}, Color{0x5B8DEF}, Color{0xB084F0}, Color{0x586173},
                  Color{0x1F9470}, Color{0xB9C1D1}, Color{0xC58B6B}}};
  return kDark;
}

Tint Palette::Of(Role role) const {
  switch (role) {
    case Role::kChanged:
      return amber;
    case Role::kAdded:
    case Role::kDone:
      return green;
    case Role::kRemoved:
    case Role::kBlocked:
      return red;
    case Role::kMoved:
      return violet;
    case Role::kCurrent:
      return accent;
    case Role::kPlain:
    case Role::kPending:
      break;
  }
  return {card, border};
}

FontSpec SpecOf(Font font) {
  constexpr FontSpec kSpecs[kFontCount] = {{false, 13, 600}, {false, 12, 400}, {false, 11, 600},
                                           {true, 12, 400},  {true, 11, 400},  {true, 10, 400}};
  return kSpecs[static_cast<size_t>(font)];
}

double EstimateTextWidth(absl::string_view text, Font font) {
  const FontSpec spec = SpecOf(font);
  double ems = 0;
  for (const char c : text) {
    if ((c & 0xC0) == 0x80) continue;  // Continues a character.
    if (spec.monospace) {
      ems += 0.6;
    } else if (absl::StrContains("fijlrt-.,:/() ", c)) {
      ems += 0.42;
    } else {
      ems += absl::StrContains("mwMW", c) || !absl::ascii_isascii(c) ? 0.95
             : absl::ascii_isupper(c)                                ? 0.75
                                                                     : 0.63;
    }
  }
  return ems * spec.size;
}

}  // namespace hloscope
