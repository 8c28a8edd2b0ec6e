#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/io/proto/annotation_proto.h"
#include "core/io/proto/attribute_proto.h"
#include "core/io/proto/field_paths.h"
#include "core/io/proto/value_proto.h"
#include "core/io/proto/verbatim_proto.h"
#include "core/io/text/annotation_reader.h"
#include "core/io/text/scanner.h"

namespace hloscope {
namespace {

using google::protobuf::FieldDescriptor;

// Writes one field, with a function for each type.
class FieldWriter {
 public:
  FieldWriter(Opcode opcode, absl::string_view key, wire::HloInstructionProto* proto)
      : opcode_(opcode), key_(key), proto_(proto) {}

  bool is_lost() const { return is_lost_; }

  void Write(EnumRef<const uint8_t> source) {
    const auto [message, access, field] = Locate();
    if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      return access.SetString(message, field, std::string(source.spellings[*source.value]));
    }
    access.SetEnumValue(message, field, *source.value + FieldPath::Of(opcode_, key_).first_value);
  }

  void Write(const int64_t* value) {
    const auto [message, access, field] = Locate();
    if (field->is_repeated()) {
      if (key_ != "inferred_dimension" || *value >= 0) access.AddInt64(message, field, *value);
    } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32) {
      access.SetInt32(message, field, static_cast<int32_t>(*value));
      is_lost_ = !std::in_range<int32_t>(*value);
    } else {
      access.SetInt64(message, field, *value);
      is_lost_ = key_ == "channel_id" && *value <= 0;  // Which means that there is none.
    }
  }

  void Write(const Dims* values) {
    const auto [message, access, field] = Locate();
    for (const int64_t value : *values) access.AddInt64(message, field, value);
  }

  void Write(const bool* value) {
    const auto [message, access, field] = Locate();
    access.SetBool(message, field, *value);
  }

  void Write(const std::string* value) {
    // An update or a done is on the thread of its start, whatever it says.
    if (opcode_ == Opcode::kAsyncUpdate || opcode_ == Opcode::kAsyncDone) return;
    const auto [message, access, field] = Locate();
    access.SetString(message, field, *value);
  }

  void Write(DimensionRef<const int64_t> source) { Write(source.value); }
  void Write(const float* value) { proto_->set_epsilon(*value); }
  void Write(const Shape* shape) { ToProto(*shape, proto_->mutable_outfeed_shape()); }
  void Write(const Literal* literal) { ToProto(*literal, proto_->mutable_literal()); }

  template <typename T>
  void Write(const std::optional<T>* value) {
    if (*value) Write(&**value);
  }

  void Write(const std::optional<bool>* value) {
    if (*value) proto_->set_is_associative(**value ? wire::TRI_STATE_TRUE : wire::TRI_STATE_FALSE);
  }

  void Write(const std::vector<bool>* flags) {
    for (const bool flag : *flags) {
      proto_->mutable_parameter_replication()->add_replicated_at_leaf_buffers(flag);
    }
  }

  void Write(const std::vector<Dims>* lists) {
    for (const Dims& list : *lists) {
      if (key_ != "source_target_pairs") {
        AddAll(list, proto_->mutable_dynamic_slice_sizes());
      } else if (!list.empty()) {
        auto* pair = proto_->add_source_target_pairs();
        pair->set_source(list.front());
        pair->set_target(list.back());
      }
    }
  }

  void Write(const std::vector<SliceRange>* ranges) {
    for (const SliceRange& range : *ranges) {
      auto* d = proto_->add_slice_dimensions();
      d->set_start(range.start);
      d->set_limit(range.limit);
      d->set_stride(range.stride);
    }
  }

  void Write(const std::vector<PaddingDimension>* padding) {
    wire::PaddingConfig* config = proto_->mutable_padding_config();
    for (const PaddingDimension& dimension : *padding) {
      auto* d = config->add_dimensions();
      d->set_edge_padding_low(dimension.low);
      d->set_edge_padding_high(dimension.high);
      d->set_interior_padding(dimension.interior);
    }
  }

  void Write(const Window* window) {
    if (window->empty() && opcode_ == Opcode::kCustomCall) return;
    wire::Window* message = proto_->mutable_window();
    for (const WindowDimension& dimension : *window) {
      auto* d = message->add_dimensions();
      d->set_size(dimension.size);
      d->set_stride(dimension.stride);
      d->set_padding_low(dimension.padding_low);
      d->set_padding_high(dimension.padding_high);
      d->set_base_dilation(dimension.base_dilation);
      d->set_window_dilation(dimension.window_dilation);
      d->set_window_reversal(dimension.reversed);
    }
  }

  void Write(const ConvolutionDimensionNumbers* numbers) {
    wire::ConvolutionDimensionNumbers* d = proto_->mutable_convolution_dimension_numbers();
    d->set_input_batch_dimension(numbers->input_batch);
    d->set_input_feature_dimension(numbers->input_feature);
    AddAll(numbers->input_spatial, d->mutable_input_spatial_dimensions());
    d->set_kernel_input_feature_dimension(numbers->kernel_input_feature);
    d->set_kernel_output_feature_dimension(numbers->kernel_output_feature);
    AddAll(numbers->kernel_spatial, d->mutable_kernel_spatial_dimensions());
    d->set_output_batch_dimension(numbers->output_batch);
    d->set_output_feature_dimension(numbers->output_feature);
    AddAll(numbers->output_spatial, d->mutable_output_spatial_dimensions());
  }

  void Write(const std::vector<Precision>* precisions) {
    auto* listed = proto_->mutable_precision_config()->mutable_operand_precision();
    AddAll(*precisions, listed);
    if (listed->empty() && opcode_ != Opcode::kCustomCall) listed->Resize(2, 0);
  }

  void Write(const ResultAccuracy* accuracy) {
    if (accuracy->mode == ResultAccuracy::Mode::kHighest) {
      proto_->mutable_result_accuracy()->set_mode(wire::ResultAccuracy::HIGHEST);
    } else if (accuracy->mode == ResultAccuracy::Mode::kTolerance) {
      auto* tolerance = proto_->mutable_result_accuracy()->mutable_tolerance();
      tolerance->set_atol(accuracy->atol);
      tolerance->set_rtol(accuracy->rtol);
      tolerance->set_ulps(accuracy->ulps);
    }
  }

  void Write(const std::vector<OutputOperandAlias>* aliases) {
    for (const OutputOperandAlias& alias : *aliases) {
      auto* entry = proto_->add_output_operand_aliasing();
      AddAll(alias.output_index, entry->mutable_output_shape_index());
      entry->set_operand_index(alias.operand);
      AddAll(alias.operand_index, entry->mutable_operand_shape_index());
    }
  }

  void Write(const ReplicaGroups* groups) {
    if (!groups->mesh.empty()) {
      return WriteMeshGroups(groups->mesh, proto_->mutable_mesh_axes_replica_group_list());
    }
    if (groups->iota) {
      wire::IotaReplicaGroups* iota = proto_->mutable_iota_collective_device_list();
      iota->set_num_replica_groups(groups->iota->dimensions.front());
      iota->set_num_devices_per_group(groups->iota->dimensions.back());
      AddAll(groups->iota->iota_dimensions, iota->mutable_iota_reshape_dims());
      return AddAll(PermutationOf(*groups->iota), iota->mutable_iota_transpose_perm());
    }
    wire::CollectiveDeviceList* list = proto_->mutable_collective_device_list();
    for (const Dims& group : groups->listed) {
      AddAll(group, list->add_replica_groups()->mutable_replica_ids());
    }
  }

  void Write(const std::vector<Shape>* shapes) {
    proto_->set_constrain_layout(true);
    for (const Shape& shape : *shapes) {
      ToProto(shape.WithMissingLayoutsFilled(), proto_->add_operand_shapes_with_layout());
    }
  }

  void Write(const Verbatim* value) {
    if (value->text.empty()) return;
    if (key_ == "sparsity_config")
      return WriteSparsity(value->text, proto_->mutable_sparsity_config());
    Scanner in(value->text);
    in.List('{', '}', [&] {
      const absl::string_view part = in.Key();
      if (part == "kind") return void(in.String());
      // XLA crosses the two.
      ToProto(ReadSharding(in), part == "entry" ? proto_->mutable_domain_exit_sharding()
                                                : proto_->mutable_domain_entry_sharding());
    });
  }

 private:
  struct Place {
    google::protobuf::Message* message;
    const google::protobuf::Reflection& access;
    const FieldDescriptor* field;
  };

  Place Locate() const {
    const FieldPath& path = FieldPath::Of(opcode_, key_);
    google::protobuf::Message* message = path.In(proto_);
    return {message, *message->GetReflection(), path.field};
  }

  Opcode opcode_;
  absl::string_view key_;
  wire::HloInstructionProto* proto_;
  bool is_lost_ = false;
};

}  // namespace

std::vector<absl::string_view> WriteAttributes(Opcode opcode, const Attributes& attributes,
                                               wire::HloInstructionProto* proto) {
  std::vector<absl::string_view> lost;
  for (const Field& field : attributes.Fields()) {
    FieldWriter writer(opcode, field.key, proto);
    std::visit([&](auto source) { writer.Write(source); }, field.value);
    if (writer.is_lost()) lost.push_back(field.key);
  }
  return lost;
}

}  // namespace hloscope
