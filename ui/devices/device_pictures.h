#pragma once

// Small pictures for the inspector. Each leaves out the middle of what does not fit its width.

#include <QImage>

#include "core/analysis/communication/communication.h"

namespace hloscope {

// The array as a grid of tiles, each with the devices that hold it.
QImage DrawTiles(const Tiles& tiles, int width, qreal pixel_ratio);

// A row of devices for each group; for a permute, its first rings or chains, with arrows.
QImage DrawGroups(const DeviceGroups& groups, int width, qreal pixel_ratio);

}  // namespace hloscope
