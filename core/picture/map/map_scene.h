#pragma once

// Draws a map. The window and every export go through here.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "core/diff/module_diff.h"
#include "core/picture/map/map_layout.h"
#include "core/picture/page.h"

namespace hloscope {

// What only restyles a map. The first two are by block, and may be empty.
struct MapMarks {
  std::vector<double> amounts;  // That the bars show. Flops, if empty.
  std::vector<int32_t> places;
  std::vector<BlockId> hits;
  std::optional<BlockId> selected_block;
  Op selected_op = nullptr;
};

// By block, how many places of the diff touch it. The map is of the later side.
std::vector<int32_t> CountPlaces(const ModuleMap& map, const ModuleDiff& diff);

void DrawMap(const ModuleMap& map, const MapLayout& layout, const MapMarks& marks,
             const Palette& palette, Point origin, Surface& surface);

// With margins. It refers to its arguments.
Drawing MapPage(const ModuleMap& map, const MapLayout& layout, const MapMarks& marks,
                const Palette& palette);

// Opened as far as a page allows. With a diff, whose later side `module` is, its places are marked.
absl::StatusOr<std::string> RenderMapSvg(const HloModule& module, const ModuleDiff* diff,
                                         LayoutWorker& worker);

}  // namespace hloscope
