#include "core/io/proto/verbatim_proto.h"

#include <algorithm>
#include <bit>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/io/proto/annotation_proto.h"
#include "core/io/proto/value_proto.h"
#include "core/io/text/annotation_reader.h"
#include "core/io/text/scanner.h"
#include "core/io/text/value_printer.h"

namespace hloscope {
namespace {

using Axes = google::protobuf::RepeatedPtrField<wire::AxisRefProto>;

// By wire::NamedShardingProto::ReductionOp.
constexpr absl::string_view kReductions[] = {"sum", "max", "min"};

std::string AxisName(absl::string_view name) { return absl::StrCat("'", absl::CEscape(name), "'"); }

std::string MeshText(const wire::MeshProto& mesh) {
  if (mesh.axes().empty() && mesh.device_ids_size() == 1) {
    return absl::StrCat("maximal_mesh[device_id=", mesh.device_ids(0), "]");
  }
  const auto append_axis = [](std::string* out, const wire::MeshProto::Axis& axis) {
    absl::StrAppend(out, AxisName(axis.name()), "=", axis.size());
  };
  std::string out = absl::StrCat("mesh[", absl::StrJoin(mesh.axes(), ",", append_axis), "]");
  if (const auto& iota = mesh.iota_transform(); iota.reshape_dims_size() > 1) {
    absl::StrAppend(&out, ", device_ids=([", absl::StrJoin(iota.reshape_dims(), ","), "]T(",
                    absl::StrJoin(iota.transpose_perm(), ","), "))");
  } else if (!mesh.device_ids().empty()) {
    absl::StrAppend(&out, ", device_ids=(", absl::StrJoin(mesh.device_ids(), ","), ")");
  }
  return out;
}

void ReadMesh(Scanner& in, wire::MeshProto* mesh) {
  if (in.Word("a mesh") == "maximal_mesh") {
    return in.List('[', ']', [&] {
      in.Key();
      mesh->add_device_ids(in.Integer());
    });
  }
  in.List('[', ']', [&] {
    wire::MeshProto::Axis* axis = mesh->add_axes();
    axis->set_name(in.String());
    in.Expect('=');
    axis->set_size(in.Integer());
  });
  const char* end = in.position();
  if (!in.Take(',') || !in.TakeWord("device_ids")) return in.MoveTo(end);
  in.Expect('=');
  in.List('(', ')', [&] {
    if (in.Peek() != '[') return mesh->add_device_ids(in.Integer());
    DeviceArray array{.iota_dimensions = in.Integers('[', ']')};
    if (in.Take('T')) array.iota_permutation = in.Integers('(', ')');
    AddAll(array.iota_dimensions, mesh->mutable_iota_transform()->mutable_reshape_dims());
    AddAll(PermutationOf(array), mesh->mutable_iota_transform()->mutable_transpose_perm());
  });
}

std::string AxesText(const Axes& axes, const wire::MeshProto& mesh, absl::string_view separator,
                     bool is_open = false) {
  std::vector<std::string> parts;
  for (const wire::AxisRefProto& axis : axes) {
    const int64_t index = axis.mesh_axis_index();
    const bool exists = index >= 0 && index < mesh.axes_size();
    parts.push_back(
        AxisName(exists ? mesh.axes(static_cast<int>(index)).name() : absl::StrCat(index)));
    if (axis.has_sub_axis_info()) {
      absl::StrAppend(&parts.back(), ":(", axis.sub_axis_info().pre_size(), ")",
                      axis.sub_axis_info().size());
    }
  }
  if (is_open) parts.emplace_back("?");
  return absl::StrCat("{", absl::StrJoin(parts, separator), "}");
}

// Says whether the list is closed: has no `?`.
bool ReadAxes(Scanner& in, const wire::MeshProto& mesh, Axes* axes) {
  bool is_closed = true;
  in.List('{', '}', [&] {
    if (in.Take('?')) {
      is_closed = false;
      return;
    }
    const char* start = in.Start();
    const std::string name = in.String();
    int64_t index =
        std::ranges::find(mesh.axes(), name, &wire::MeshProto::Axis::name) - mesh.axes().begin();
    if (index == mesh.axes_size() && !absl::SimpleAtoi(name, &index)) {
      in.Fail(in.Since(start), absl::StrCat("the mesh has no axis ", Quoted(name)));
    }
    wire::AxisRefProto* axis = axes->Add();
    axis->set_mesh_axis_index(index);
    if (!in.Take(':')) return;
    in.Expect('(');
    axis->mutable_sub_axis_info()->set_pre_size(in.Integer());
    in.Expect(')');
    axis->mutable_sub_axis_info()->set_size(in.Integer());
  });
  return is_closed;
}

// What follows "replicated", "unreduced" or "manual". With no list, it is every axis.
void ReadAxesOfRole(Scanner& in, wire::NamedShardingProto* proto, Axes* axes) {
  if (!in.Take('=')) {
    if (axes == &proto->replicated_axes()) return;  // Which is what no axes mean already.
    for (int i = 0; i < proto->mesh().axes_size(); ++i) axes->Add()->set_mesh_axis_index(i);
    return;
  }
  for (size_t i = 0; i < std::size(kReductions); ++i) {
    if (!in.TakeWord(kReductions[i])) continue;
    proto->set_reduction_op(static_cast<wire::NamedShardingProto::ReductionOp>(i));
  }
  ReadAxes(in, proto->mesh(), axes);
}

using OriginsByIndex = absl::flat_hash_map<Dims, const wire::OriginalValueProto::Array*>;

std::string OriginsText(const OriginsByIndex& origins, const Shape& shape, ShapeIndex& index) {
  if (shape.is_tuple()) {
    std::vector<std::string> parts;
    for (int64_t i = 0; i < shape.tuple_size(); ++i) {
      index.push_back(i);
      parts.push_back(OriginsText(origins, shape.element(i), index));
      index.pop_back();
    }
    return absl::StrCat("(", absl::StrJoin(parts, ", "), ")");
  }
  const auto found = origins.find(index);
  if (found == origins.end()) return "{}";
  const Dims within = ToDims(found->second->shape_index());
  return absl::StrCat("{", PrintString(found->second->instruction_name()),
                      within.empty() ? "" : " " + Braced(within), "}");
}

void ReadOrigins(Scanner& in, ShapeIndex& index, wire::OriginalValueProto* proto) {
  if (in.Peek() == '(') {
    const Scanner::Nested nested(in, "tuples");
    index.push_back(0);
    in.List('(', ')', [&] {
      ReadOrigins(in, index, proto);
      ++index.back();
    });
    return index.pop_back();
  }
  wire::OriginalValueProto::Element* element = proto->add_elements();
  AddAll(index, element->mutable_shape_index());
  in.List('{', '}', [&] {
    element->mutable_original_array()->set_instruction_name(in.String());
    if (in.Peek() != '{') return;
    AddAll(in.Integers(), element->mutable_original_array()->mutable_shape_index());
  });
}

}  // namespace

std::string NamedShardingText(const wire::NamedShardingProto& proto) {
  const wire::MeshProto& mesh = proto.mesh();
  std::string out = MeshText(mesh);
  const auto is_whole_mesh = [&](const Axes& axes) {
    return proto.dim_shardings().empty() && axes.size() == mesh.axes_size() &&
           std::ranges::none_of(axes, &wire::AxisRefProto::has_sub_axis_info);
  };
  const auto add_role = [&](absl::string_view role, absl::string_view reduction, const Axes& axes) {
    if (axes.empty()) return;
    absl::StrAppend(&out, ", ", role);
    if (is_whole_mesh(axes) && reduction.empty()) return;
    absl::StrAppend(&out, "=", reduction, AxesText(axes, mesh, ", "));
  };
  const size_t mesh_size = out.size();
  if (!proto.dim_shardings().empty()) {
    const auto append = [&](std::string* to, const auto& dimension) {
      *to += AxesText(dimension.axes(), mesh, ", ", !dimension.is_closed());
    };
    absl::StrAppend(&out, ", [", absl::StrJoin(proto.dim_shardings(), ", ", append), "]");
  }
  const size_t reduction = proto.reduction_op();
  add_role("replicated", "", proto.replicated_axes());
  add_role("unreduced",
           reduction > 0 && reduction < std::size(kReductions) ? kReductions[reduction] : "",
           proto.unreduced_axes());
  add_role("manual", "", proto.manual_axes());
  if (out.size() == mesh_size && !absl::StartsWith(out, "maximal")) out += ", replicated";
  if (!proto.metadata().empty()) {
    const auto append = [](std::string* to, const wire::OpMetadata& metadata) {
      *to += PrintMetadata(FromProto(metadata));
    };
    absl::StrAppend(&out, ", metadata={", absl::StrJoin(proto.metadata(), ", ", append), "}");
  }
  return out;
}

void WriteNamedSharding(absl::string_view text, wire::NamedShardingProto* proto) {
  Scanner in(text);
  ReadMesh(in, proto->mutable_mesh());
  while (!in.AtEnd()) {
    in.Take(',');
    if (in.Peek() == '[') {
      in.List('[', ']', [&] {
        wire::NamedShardingProto::DimensionSharding* dimension = proto->add_dim_shardings();
        dimension->set_is_closed(ReadAxes(in, proto->mesh(), dimension->mutable_axes()));
      });
    } else if (in.TakeWord("replicated")) {
      ReadAxesOfRole(in, proto, proto->mutable_replicated_axes());
    } else if (in.TakeWord("unreduced")) {
      ReadAxesOfRole(in, proto, proto->mutable_unreduced_axes());
    } else if (in.TakeWord("manual")) {
      ReadAxesOfRole(in, proto, proto->mutable_manual_axes());
    } else {
      in.Expect("metadata=");
      for (const OpMetadata& each : ReadShardingMetadata(in)) ToProto(each, proto->add_metadata());
    }
  }
}

std::string MeshGroupsText(const wire::MeshReplicaGroups& proto) {
  return absl::StrCat(MeshText(proto.mesh()), " ", AxesText(proto.axes(), proto.mesh(), ","));
}

void WriteMeshGroups(absl::string_view text, wire::MeshReplicaGroups* proto) {
  Scanner in(text);
  ReadMesh(in, proto->mutable_mesh());
  ReadAxes(in, proto->mesh(), proto->mutable_axes());
}

std::string StatisticsText(const wire::StatisticsViz& proto) {
  if (proto.statistics().empty()) return "";
  std::string out = absl::StrCat("{visualizing_index=", proto.stat_index_to_visualize());
  for (const wire::StatisticsViz::Statistic& statistic : proto.statistics()) {
    absl::StrAppend(&out, ",", Sanitize(statistic.stat_name()), "=");
    AppendFloat(out, ElementType::kF64, std::bit_cast<uint64_t>(statistic.stat_val()));
  }
  return out + "}";
}

void WriteStatistics(absl::string_view text, wire::StatisticsViz* proto) {
  Scanner in(text);
  in.List('{', '}', [&] {
    const absl::string_view key = in.Key();
    if (key == "visualizing_index") return proto->set_stat_index_to_visualize(in.Integer());
    wire::StatisticsViz::Statistic* statistic = proto->add_statistics();
    statistic->set_stat_name(std::string(key));
    statistic->set_stat_val(in.Number());
  });
}

std::string OriginText(const wire::OriginalValueProto& proto, const Shape& shape) {
  if (proto.is_synthetic_call()) return "{[synthetic_call]}";
  if (proto.elements().empty()) return "";
  OriginsByIndex origins;
  for (const wire::OriginalValueProto::Element& element : proto.elements()) {
    if (element.has_original_array())
      origins[ToDims(element.shape_index())] = &element.original_array();
  }
  ShapeIndex index;
  return absl::StrCat("{", OriginsText(origins, shape, index), "}");
}

void WriteOrigin(absl::string_view text, wire::OriginalValueProto* proto) {
  Scanner in(text);
  ShapeIndex index;
  in.Expect('{');
  if (in.Take("[synthetic_call]")) return proto->set_is_synthetic_call(true);
  ReadOrigins(in, index, proto);
}

std::string SparsityText(const wire::SparsityConfig& proto) {
  std::vector<std::string> parts;
  const auto add = [&](absl::string_view side, const wire::SparsityConfig::Operand& operand) {
    parts.push_back(
        absl::StrCat(side, "={sparsity=", operand.num_non_zero(), "x", operand.block_size(),
                     " dimension=", operand.dimension(), " stride=", operand.stride(),
                     operand.idx() != 0 ? absl::StrCat(" idx=", operand.idx()) : "", "}"));
  };
  if (proto.has_lhs()) add("lhs", proto.lhs());
  if (proto.has_rhs()) add("rhs", proto.rhs());
  return parts.empty() ? "" : absl::StrCat("{", absl::StrJoin(parts, " "), "}");
}

void WriteSparsity(absl::string_view text, wire::SparsityConfig* proto) {
  Scanner in(text);
  in.Expect('{');
  while (!in.Take('}')) {
    auto* operand = in.Key() == "lhs" ? proto->mutable_lhs() : proto->mutable_rhs();
    in.Expect('{');
    while (!in.Take('}')) {
      const absl::string_view key = in.Key();
      if (key == "sparsity") {
        operand->set_num_non_zero(in.Integer());
        in.Expect('x');
        operand->set_block_size(in.Integer());
      } else if (key == "dimension") {
        operand->set_dimension(in.Integer());
      } else if (key == "stride") {
        operand->set_stride(in.Integer());
      } else if (key == "idx") {
        operand->set_idx(in.Integer32());
      } else {
        in.Fail(key, absl::StrCat("a sparsity has no field ", Quoted(key)));
      }
    }
  }
}

}  // namespace hloscope
