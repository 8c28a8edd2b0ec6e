#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/io/proto/annotation_proto.h"
#include "core/io/proto/attribute_proto.h"
#include "core/io/proto/field_paths.h"
#include "core/io/proto/value_proto.h"
#include "core/io/proto/verbatim_proto.h"
#include "core/io/shape_limits.h"
#include "core/io/text/value_printer.h"

namespace hloscope {
namespace {

using google::protobuf::FieldDescriptor;

// Reads one field, with a function for each type. What the message lacks keeps its default.
class FieldReader {
 public:
  FieldReader(Opcode opcode, absl::string_view key, const wire::HloInstructionProto& proto)
      : opcode_(opcode), key_(key), proto_(proto) {}

  const absl::Status& status() const { return status_; }

  void Read(EnumRef<uint8_t> target) {
    const auto [message, access, field] = Locate();
    int64_t value = 0;
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      const std::string spelling = access.GetString(message, field);
      if (spelling.empty()) return;
      value = absl::c_find(target.spellings, spelling) - target.spellings.begin();
    } else {
      value =
          int64_t{access.GetEnumValue(message, field)} - FieldPath::Of(opcode_, key_).first_value;
      if (value == -1) return;
    }
    if (value < 0 || value >= target.spellings.size()) {
      return status_.Update(Invalid("its %s has a value that hloscope does not know", key_));
    }
    *target.value = static_cast<uint8_t>(value);
  }

  void Read(int64_t* target) {
    const auto [message, access, field] = Locate();
    if (field->is_repeated()) {
      if (access.FieldSize(message, field) > 0)
        *target = access.GetRepeatedInt64(message, field, 0);
    } else if (access.HasField(message, field)) {
      *target = field->cpp_type() == FieldDescriptor::CPPTYPE_INT32
                    ? access.GetInt32(message, field)
                    : access.GetInt64(message, field);
    }
  }

  void Read(Dims* target) {
    const auto [message, access, field] = Locate();
    for (int i = 0; i < access.FieldSize(message, field); ++i) {
      target->push_back(access.GetRepeatedInt64(message, field, i));
    }
  }

  void Read(bool* target) {
    const auto [message, access, field] = Locate();
    *target = access.GetBool(message, field);
  }

  void Read(std::string* target) {
    const auto [message, access, field] = Locate();
    if (access.HasField(message, field)) *target = access.GetString(message, field);
  }

  void Read(DimensionRef<int64_t> target) { Read(target.value); }
  void Read(float* target) { *target = proto_.epsilon(); }

  void Read(std::optional<bool>* target) {
    if (proto_.is_associative() == wire::TRI_STATE_UNSPECIFIED) return;
    *target = proto_.is_associative() == wire::TRI_STATE_TRUE;
  }

  void Read(std::optional<int64_t>* target) {
    if (key_ == "channel_id") {
      const int64_t id = proto_.channel_id() > 0 ? proto_.channel_id() : proto_.all_reduce_id();
      if (id > 0) *target = id;
    } else if (proto_.has_cross_program_prefetch_index() || proto_.is_cross_program_prefetch()) {
      *target = proto_.cross_program_prefetch_index();
    }
  }

  void Read(std::vector<bool>* target) {
    const auto& flags = proto_.parameter_replication().replicated_at_leaf_buffers();
    target->assign(flags.begin(), flags.end());
  }

  void Read(std::vector<Dims>* target) {
    if (key_ == "source_target_pairs") {
      for (const auto& pair : proto_.source_target_pairs()) {
        target->push_back({pair.source(), pair.target()});
      }
      return;
    }
    // The slices of a collective-permute come flattened, and each has the rank of the data.
    const wire::ShapeProto* data = &proto_.shape();
    while (data->tuple_shapes_size() > 0) data = &data->tuple_shapes(0);
    for (const int64_t size : proto_.dynamic_slice_sizes()) {
      if (target->empty() || target->back().size() == data->dimensions_size())
        target->emplace_back();
      target->back().push_back(size);
    }
  }

  void Read(std::vector<SliceRange>* target) {
    for (const auto& d : proto_.slice_dimensions())
      target->push_back({d.start(), d.limit(), d.stride()});
  }

  void Read(std::vector<PaddingDimension>* target) {
    for (const auto& d : proto_.padding_config().dimensions()) {
      target->push_back({d.edge_padding_low(), d.edge_padding_high(), d.interior_padding()});
    }
  }

  void Read(Window* target) {
    for (const auto& d : proto_.window().dimensions()) {
      target->push_back({d.size(), d.stride(), d.padding_low(), d.padding_high(), d.base_dilation(),
                         d.window_dilation(), d.window_reversal()});
    }
  }

  void Read(ConvolutionDimensionNumbers* target) {
    const wire::ConvolutionDimensionNumbers& d = proto_.convolution_dimension_numbers();
    *target = {d.input_batch_dimension(),
               d.input_feature_dimension(),
               ToDims(d.input_spatial_dimensions()),
               d.kernel_input_feature_dimension(),
               d.kernel_output_feature_dimension(),
               ToDims(d.kernel_spatial_dimensions()),
               d.output_batch_dimension(),
               d.output_feature_dimension(),
               ToDims(d.output_spatial_dimensions())};
  }

  void Read(std::optional<ConvolutionDimensionNumbers>* target) {
    if (proto_.has_convolution_dimension_numbers()) Read(&target->emplace());
  }

  void Read(std::vector<Precision>* target) {
    for (const int precision : proto_.precision_config().operand_precision()) {
      const bool is_known = precision >= 0 && precision < Spellings<Precision>().size();
      target->push_back(is_known ? static_cast<Precision>(precision) : Precision::kDefault);
    }
    if (absl::c_count(*target, Precision::kDefault) == target->size()) return target->clear();
    if (opcode_ != Opcode::kCustomCall && target->size() < 2) target->resize(2);
  }

  void Read(ResultAccuracy* target) {
    const wire::ResultAccuracy& accuracy = proto_.result_accuracy();
    if (const auto& tolerance = accuracy.tolerance(); accuracy.has_tolerance()) {
      *target = {ResultAccuracy::Mode::kTolerance, tolerance.atol(), tolerance.rtol(),
                 tolerance.ulps()};
    } else if (accuracy.mode() == wire::ResultAccuracy::HIGHEST) {
      target->mode = ResultAccuracy::Mode::kHighest;
    }
  }

  void Read(std::vector<OutputOperandAlias>* target) {
    for (const auto& alias : proto_.output_operand_aliasing()) {
      target->push_back({ToDims(alias.output_shape_index()), alias.operand_index(),
                         ToDims(alias.operand_shape_index())});
    }
  }

  void Read(ReplicaGroups* target) {
    const wire::CollectiveDeviceList& list = proto_.collective_device_list();
    if (proto_.has_iota_collective_device_list() || list.has_iota_replica_group_list()) {
      const wire::IotaReplicaGroups& iota = list.has_iota_replica_group_list()
                                                ? list.iota_replica_group_list()
                                                : proto_.iota_collective_device_list();
      target->iota = {.dimensions = {iota.num_replica_groups(), iota.num_devices_per_group()},
                      .iota_dimensions = ToDims(iota.iota_reshape_dims())};
      if (iota.iota_reshape_dims_size() > 1) {
        target->iota->iota_permutation = ToDims(iota.iota_transpose_perm());
      }
      status_.Update(CheckDeviceArray(*target->iota));
    } else if (proto_.has_mesh_axes_replica_group_list()) {
      target->mesh = MeshGroupsText(proto_.mesh_axes_replica_group_list());
    } else {
      for (const auto& group :
           list.replica_groups().empty() ? proto_.replica_groups() : list.replica_groups()) {
        target->listed.push_back(ToDims(group.replica_ids()));
      }
    }
  }

  void Read(std::optional<Shape>* target) {
    if (proto_.has_outfeed_shape()) *target = Take(FromProto(proto_.outfeed_shape()));
  }

  void Read(std::optional<std::vector<Shape>>* target) {
    if (!proto_.constrain_layout()) return;
    std::vector<Shape>& shapes = target->emplace();
    for (const auto& shape : proto_.operand_shapes_with_layout())
      shapes.push_back(Take(FromProto(shape)));
  }

  void Read(std::optional<Literal>* target) {
    if (proto_.has_literal()) *target = Take(FromProto(proto_.literal()));
  }

  void Read(Verbatim* target) {
    if (key_ == "sparsity_config") {
      target->text = SparsityText(proto_.sparsity_config());
      return;
    }
    // XLA crosses the two.
    target->text = absl::StrCat(
        "{kind=\"sharding\", entry=", PrintSharding(Take(FromProto(proto_.domain_exit_sharding()))),
        ", exit=", PrintSharding(Take(FromProto(proto_.domain_entry_sharding()))), "}");
  }

 private:
  struct Place {
    const google::protobuf::Message& message;
    const google::protobuf::Reflection& access;
    const FieldDescriptor* field;
  };

  Place Locate() const {
    const FieldPath& path = FieldPath::Of(opcode_, key_);
    const google::protobuf::Message& message = path.In(proto_);
    return {message, *message.GetReflection(), path.field};
  }

  template <typename T>
  T Take(absl::StatusOr<T> result) {
    status_.Update(result.status());
    return result.ok() ? *std::move(result) : T();
  }

  Opcode opcode_;
  absl::string_view key_;
  const wire::HloInstructionProto& proto_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Attributes> ReadAttributes(Opcode opcode, const wire::HloInstructionProto& proto) {
  std::vector<MutableField> fields;
  const Attributes attributes = Attributes::Blank(opcode, fields);
  for (const MutableField& field : fields) {
    FieldReader reader(opcode, field.key, proto);
    std::visit([&](auto target) { reader.Read(target); }, field.value);
    HLOSCOPE_RETURN_IF_ERROR(reader.status());
  }
  return attributes;
}

}  // namespace hloscope
