#pragma once

#include <filesystem>
#include <string>

#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/picture/graph.h"
#include "core/picture/page.h"
#include "core/picture/subject.h"
#include "ui/canvas/painter_surface.h"

namespace hloscope {

// All that an export needs, copied from the canvas so that it can run on another thread.
struct ExportRequest {
  std::filesystem::path path;
  Subject subject;
  Marks marks;
  const Palette* palette = nullptr;
  bool side_by_side = true;
  Fonts fonts;
  TextMeasurer measure;
};

// As SVG, PNG or PDF, by the path's suffix.
absl::StatusOr<std::string> ExportDrawing(const Drawing& drawing, const std::filesystem::path& path,
                                          const Fonts& fonts, const Cancellation& cancellation);

// The whole picture as SVG, PNG, PDF or DOT, by the path's suffix.
absl::StatusOr<std::string> ExportPicture(const ExportRequest& request,
                                          const Cancellation& cancellation);

}  // namespace hloscope
