#pragma once

#include <vector>

#include <absl/strings/string_view.h>

#include "core/io/text/scanner.h"
#include "core/ir/op/annotations.h"

namespace hloscope {

// Reads the value of `key` if it is one that any instruction may carry, and says whether it is.
bool ReadAnnotation(Scanner& in, absl::string_view key, Annotations& annotations);

Sharding ReadSharding(Scanner& in);
// One value of metadata, or several in braces.
std::vector<OpMetadata> ReadShardingMetadata(Scanner& in);
// Sorted by key.
std::vector<KeyValue> ReadFrontendAttributes(Scanner& in);

}  // namespace hloscope
