#include "core/io/proto/annotation_proto.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/base/status_macros.h"
#include "core/io/proto/value_proto.h"
#include "core/io/proto/verbatim_proto.h"
#include "core/io/shape_limits.h"
#include "core/io/text/scanner.h"

namespace hloscope {
namespace {

using Kind = Sharding::Kind;

// By wire::OpSharding::Type.
constexpr Kind kKinds[] = {Kind::kReplicated, Kind::kMaximal, Kind::kTuple,    Kind::kTiled,
                           Kind::kManual,     Kind::kUnknown, Kind::kUnreduced};

wire::OpSharding::Type ToWire(Kind kind) {
  return static_cast<wire::OpSharding::Type>(std::ranges::find(kKinds, kind) - std::begin(kKinds));
}

absl::StatusOr<Kind> FromWire(int type) {
  if (type < 0 || type >= std::size(kKinds)) return Invalid("unknown type of sharding, %d", type);
  return kKinds[type];
}

absl::Status ReadTiles(const wire::OpSharding& proto, Sharding& sharding) {
  sharding.tiles = {.dimensions = ToDims(proto.tile_assignment_dimensions()),
                    .iota_dimensions = ToDims(proto.iota_reshape_dims())};
  if (sharding.tiles.iota_dimensions.empty()) {
    sharding.tiles.devices.assign(proto.tile_assignment_devices().begin(),
                                  proto.tile_assignment_devices().end());
  } else if (sharding.tiles.iota_dimensions.size() > 1) {
    sharding.tiles.iota_permutation = ToDims(proto.iota_transpose_perm());
  }
  sharding.last_tile_replicates = proto.replicate_on_last_tile_dim();
  for (const int type : proto.last_tile_dims()) {
    HLOSCOPE_ASSIGN_OR_RETURN(const Kind kind, FromWire(type));
    if (kind == Kind::kTiled || kind == Kind::kTuple) return Invalid("bad last_tile_dims");
    sharding.last_tile_dims.push_back(kind);
  }
  return CheckDeviceArray(sharding.tiles);
}

// Text may give one sharding for a whole tuple, but the message has one for each leaf.
Sharding PerLeaf(const Sharding& sharding, const Shape& shape) {
  if (!shape.is_tuple() || sharding.kind == Kind::kTuple) return sharding;
  return {.kind = Kind::kTuple,
          .leaves = std::vector<Sharding>(std::max<int64_t>(shape.LeafCount(), 1), sharding)};
}

absl::StatusOr<std::string> Resolve(const wire::Payload& payload,
                                    const wire::HloModuleProto& module) {
  if (!payload.has_id()) return payload.value();
  if (payload.id() < 0 || payload.id() >= module.payloads_size()) {
    return Invalid("the module has no payload %d", payload.id());
  }
  return module.payloads(static_cast<int>(payload.id()));
}

}  // namespace

std::string Sanitize(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !ContinuesWord(c); }, '_');
  return name.empty() || !StartsWord(name[0]) ? "_" + name : name;
}

OpMetadata FromProto(const wire::OpMetadata& proto) {
  return {.op_type = proto.op_type(),
          .op_name = proto.op_name(),
          .source_file = proto.source_file(),
          .source_line = proto.source_line(),
          .source_end_line = proto.source_end_line(),
          .source_column = proto.source_column(),
          .source_end_column = proto.source_end_column(),
          .profile_type = {proto.profile_type().begin(), proto.profile_type().end()},
          .deduplicated_name = proto.deduplicated_name(),
          .scheduling_name = proto.scheduling_name(),
          .stack_frame_id = proto.stack_frame_id(),
          .payload = proto.metadata_payload().value()};
}

void ToProto(const OpMetadata& metadata, wire::OpMetadata* proto) {
  proto->set_op_type(metadata.op_type);
  proto->set_op_name(metadata.op_name);
  proto->set_source_file(metadata.source_file);
  proto->set_source_line(metadata.source_line);
  proto->set_source_end_line(metadata.source_end_line);
  proto->set_source_column(metadata.source_column);
  proto->set_source_end_column(metadata.source_end_column);
  AddAll(metadata.profile_type, proto->mutable_profile_type());
  proto->set_deduplicated_name(metadata.deduplicated_name);
  proto->set_scheduling_name(metadata.scheduling_name);
  proto->set_stack_frame_id(metadata.stack_frame_id);
  if (!metadata.payload.empty()) proto->mutable_metadata_payload()->set_value(metadata.payload);
}

std::vector<KeyValue> FromProto(const wire::FrontendAttributes& proto) {
  std::vector<KeyValue> attributes;
  for (const auto& entry : proto.map()) {
    attributes.push_back({Sanitize(entry.key()), entry.value()});
  }
  std::ranges::stable_sort(attributes, {}, &KeyValue::key);
  return attributes;
}

void ToProto(const std::vector<KeyValue>& attributes, wire::FrontendAttributes* proto) {
  for (const auto& [key, value] : attributes) {
    wire::FrontendAttributes::Entry* entry = proto->add_map();
    entry->set_key(key);
    entry->set_value(value);
  }
}

absl::StatusOr<Sharding> FromProto(const wire::OpSharding& proto) {
  Sharding sharding;
  if (proto.has_named_sharding()) {
    sharding.kind = Kind::kNamed;
    sharding.named = NamedShardingText(proto.named_sharding());
    if (const int rank = proto.named_sharding().dim_shardings_size()) sharding.named_rank = rank;
    return sharding;
  }
  HLOSCOPE_ASSIGN_OR_RETURN(sharding.kind, FromWire(proto.type()));
  if (sharding.kind == Kind::kTuple) {
    for (const wire::OpSharding& leaf : proto.tuple_shardings()) {
      if (leaf.type() == wire::OpSharding::TUPLE) return Invalid("a tuple's sharding must be flat");
      HLOSCOPE_ASSIGN_OR_RETURN(sharding.leaves.emplace_back(), FromProto(leaf));
    }
    return sharding;
  }
  if (sharding.kind == Kind::kTiled) HLOSCOPE_RETURN_IF_ERROR(ReadTiles(proto, sharding));
  if (sharding.kind == Kind::kMaximal && proto.tile_assignment_devices_size() > 0) {
    sharding.device = proto.tile_assignment_devices(0);
  }
  if (proto.is_shard_group()) {
    const bool is_like = proto.shard_group_type() == wire::OpSharding::LIKE;
    (is_like ? sharding.shard_like : sharding.shard_as) = proto.shard_group_id();
  }
  for (const auto& metadata : proto.metadata()) sharding.metadata.push_back(FromProto(metadata));
  return sharding;
}

void ToProto(const Sharding& sharding, wire::OpSharding* proto) {
  if (sharding.kind == Kind::kNamed) {
    return WriteNamedSharding(sharding.named, proto->mutable_named_sharding());
  }
  proto->set_type(ToWire(sharding.kind));
  for (const Sharding& leaf : sharding.leaves) ToProto(leaf, proto->add_tuple_shardings());
  if (sharding.kind == Kind::kMaximal) {
    proto->add_tile_assignment_dimensions(1);
    proto->add_tile_assignment_devices(sharding.device);
  }
  AddAll(sharding.tiles.dimensions, proto->mutable_tile_assignment_dimensions());
  AddAll(sharding.tiles.devices, proto->mutable_tile_assignment_devices());
  AddAll(sharding.tiles.iota_dimensions, proto->mutable_iota_reshape_dims());
  AddAll(PermutationOf(sharding.tiles), proto->mutable_iota_transpose_perm());
  proto->set_replicate_on_last_tile_dim(sharding.last_tile_replicates);
  for (const Kind kind : sharding.last_tile_dims) proto->add_last_tile_dims(ToWire(kind));
  if (sharding.shard_as || sharding.shard_like) {
    proto->set_is_shard_group(true);
    proto->set_shard_group_id(sharding.shard_as ? *sharding.shard_as : *sharding.shard_like);
    proto->set_shard_group_type(sharding.shard_as ? wire::OpSharding::AS : wire::OpSharding::LIKE);
  }
  for (const OpMetadata& metadata : sharding.metadata) ToProto(metadata, proto->add_metadata());
}

absl::StatusOr<Annotations> ReadAnnotations(const wire::HloInstructionProto& proto,
                                            const Shape& shape,
                                            const wire::HloModuleProto& module) {
  Annotations annotations{.frontend_attributes = FromProto(proto.frontend_attributes()),
                          .statistics = StatisticsText(proto.statistics_viz()),
                          .origin = OriginText(proto.original_value(), shape),
                          .metadata = FromProto(proto.metadata()),
                          .backend_config = proto.backend_config()};
  if (proto.has_sharding()) {
    HLOSCOPE_ASSIGN_OR_RETURN(Sharding sharding, FromProto(proto.sharding()));
    annotations.sharding = std::make_shared<const Sharding>(std::move(sharding));
  }
  HLOSCOPE_ASSIGN_OR_RETURN(annotations.metadata.payload,
                            Resolve(proto.metadata().metadata_payload(), module));
  if (proto.has_backend_config_payload()) {
    HLOSCOPE_ASSIGN_OR_RETURN(annotations.backend_config,
                              Resolve(proto.backend_config_payload(), module));
  }
  return annotations;
}

void WriteAnnotations(const Annotations& annotations, const Shape& shape,
                      wire::HloInstructionProto* proto) {
  if (annotations.metadata != OpMetadata())
    ToProto(annotations.metadata, proto->mutable_metadata());
  if (!annotations.frontend_attributes.empty()) {
    ToProto(annotations.frontend_attributes, proto->mutable_frontend_attributes());
  }
  proto->set_backend_config(annotations.backend_config);
  if (annotations.sharding)
    ToProto(PerLeaf(*annotations.sharding, shape), proto->mutable_sharding());
  if (!annotations.statistics.empty()) {
    WriteStatistics(annotations.statistics, proto->mutable_statistics_viz());
  }
  if (!annotations.origin.empty()) WriteOrigin(annotations.origin, proto->mutable_original_value());
}

}  // namespace hloscope
