#pragma once

// The IR keeps a few rare values as text, since nothing computes with them. These turn each into
// its message and back. Those that write throw SyntaxError if the text is malformed.

#include <string>

#include <absl/strings/string_view.h>

#include "core/ir/shape/shape.h"
#include "proto/values.pb.h"

namespace hloscope {

// mesh['x'=2,'y'=2], [{'x', ?}, {}], replicated={'y'}
std::string NamedShardingText(const wire::NamedShardingProto& proto);
void WriteNamedSharding(absl::string_view text, wire::NamedShardingProto* proto);

// mesh['x'=2,'y'=4] {'y'}
std::string MeshGroupsText(const wire::MeshReplicaGroups& proto);
void WriteMeshGroups(absl::string_view text, wire::MeshReplicaGroups* proto);

// The rest give "" for an empty message.

// {visualizing_index=0,flops=1.5}
std::string StatisticsText(const wire::StatisticsViz& proto);
void WriteStatistics(absl::string_view text, wire::StatisticsViz* proto);

// {({"a"}, {"b" {0}})}, for a value of `shape`.
std::string OriginText(const wire::OriginalValueProto& proto, const Shape& shape);
void WriteOrigin(absl::string_view text, wire::OriginalValueProto* proto);

// {rhs={sparsity=1x4 dimension=0 stride=1}}
std::string SparsityText(const wire::SparsityConfig& proto);
void WriteSparsity(absl::string_view text, wire::SparsityConfig* proto);

}  // namespace hloscope
