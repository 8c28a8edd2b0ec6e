#pragma once

// Shardings and replica groups that name the axes of a mesh. The IR keeps them as text.

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/ir/devices/tiles.h"

namespace hloscope {

// mesh['x'=2,'y'=4], [{'x'}, {}]
absl::StatusOr<Tiles> ReadNamedSharding(absl::string_view text);

// One of #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>, ...]>, or the only one of
// #sdy.sharding<...>. `meshes` is the module's {mesh = #sdy.mesh<["x"=2, "y"=4]>}.
absl::StatusOr<Tiles> ReadShardySharding(absl::string_view text, size_t index,
                                         absl::string_view meshes);

// mesh['x'=2,'y'=4] {'y'}, as one dimension that is cut by those axes: each copy is a group.
absl::StatusOr<Tiles> ReadMeshGroups(absl::string_view text);

// Null if the key is not there.
const std::string* FindValue(const std::vector<KeyValue>& attributes, absl::string_view key);

}  // namespace hloscope
