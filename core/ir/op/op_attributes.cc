// The one list of each kind's fields, with their keys in text and in printed order.

#include "core/ir/op/op_attributes.h"

#include <type_traits>

#include <absl/algorithm/container.h>

#include "core/ir/op/attributes.h"

namespace hloscope {
namespace {

class FieldList {
 public:
  explicit FieldList(std::vector<MutableField>& fields) : fields_(fields) {}

  template <typename T>
  void Required(absl::string_view key, T& value) {
    Add(key, Presence::kRequired, value);
  }
  template <typename T>
  void Always(absl::string_view key, T& value) {
    Add(key, Presence::kAlways, value);
  }
  template <typename T>
  void Optional(absl::string_view key, T& value) {
    Add(key, Presence::kOptional, value);
  }
  template <typename T>
  void Positional(absl::string_view key, T& value) {
    Add(key, Presence::kPositional, value);
  }
  void OneDimension(int64_t& value) {
    fields_.push_back({"dimensions", Presence::kRequired, DimensionRef<int64_t>{&value}});
  }

 private:
  template <typename T>
  void Add(absl::string_view key, Presence presence, T& value) {
    if constexpr (std::is_enum_v<T>) {
      fields_.push_back(
          {key, presence, EnumRef<uint8_t>{reinterpret_cast<uint8_t*>(&value), Spellings<T>()}});
    } else {
      fields_.push_back({key, presence, &value});
    }
  }

  std::vector<MutableField>& fields_;
};

// Parts that several kinds share.

void List(FieldList& f, DotDimensionNumbers& a) {
  f.Optional("lhs_batch_dims", a.lhs_batch);
  f.Always("lhs_contracting_dims", a.lhs_contracting);
  f.Optional("rhs_batch_dims", a.rhs_batch);
  f.Always("rhs_contracting_dims", a.rhs_contracting);
}
void List(FieldList& f, PrecisionConfig& a) {
  f.Optional("operand_precision", a.operands);
  f.Optional("algorithm", a.algorithm);
}
void List(FieldList& f, Participants& a) {
  f.Optional("channel_id", a.channel_id);
  f.Always("replica_groups", a.replica_groups);
  f.Optional("constrain_layout", a.constrain_layout);
}

// Leaves and elementwise ops.

void List(FieldList&, NoAttributes&) {}
void List(FieldList& f, UnknownOpAttributes& a) { f.Positional("opcode", a.spelling); }
void List(FieldList& f, ParameterAttributes& a) {
  f.Positional("number", a.number);
  f.Optional("parameter_replication", a.replication);
}
void List(FieldList& f, ConstantAttributes& a) { f.Positional("value", a.literal); }
void List(FieldList& f, IotaAttributes& a) { f.Required("iota_dimension", a.dimension); }
void List(FieldList& f, AccuracyAttributes& a) { f.Optional("result_accuracy", a.accuracy); }
void List(FieldList& f, CompareAttributes& a) {
  f.Required("direction", a.direction);
  f.Optional("type", a.type);
}
void List(FieldList& f, ReducePrecisionAttributes& a) {
  f.Required("exponent_bits", a.exponent_bits);
  f.Required("mantissa_bits", a.mantissa_bits);
}
void List(FieldList& f, RngAttributes& a) { f.Required("distribution", a.distribution); }
void List(FieldList& f, RngBitGeneratorAttributes& a) { f.Required("algorithm", a.algorithm); }
void List(FieldList& f, RngStateAttributes& a) { f.Required("delta", a.delta); }

// Data movement.

void List(FieldList& f, TupleIndexAttributes& a) { f.Required("index", a.index); }
void List(FieldList& f, DimensionsAttributes& a) { f.Required("dimensions", a.dimensions); }
void List(FieldList& f, DimensionAttributes& a) { f.OneDimension(a.dimension); }
void List(FieldList& f, ReshapeAttributes& a) {
  f.Optional("inferred_dimension", a.inferred_dimension);
}
void List(FieldList& f, SliceAttributes& a) { f.Required("slice", a.ranges); }
void List(FieldList& f, DynamicSliceAttributes& a) { f.Required("dynamic_slice_sizes", a.sizes); }
void List(FieldList& f, PadAttributes& a) { f.Required("padding", a.padding); }
void List(FieldList& f, GatherAttributes& a) {
  f.Required("offset_dims", a.offset_dims);
  f.Required("collapsed_slice_dims", a.collapsed_slice_dims);
  f.Required("start_index_map", a.start_index_map);
  f.Optional("operand_batching_dims", a.operand_batching_dims);
  f.Optional("start_indices_batching_dims", a.start_indices_batching_dims);
  f.Required("index_vector_dim", a.index_vector_dim);
  f.Required("slice_sizes", a.slice_sizes);
  f.Optional("indices_are_sorted", a.indices_are_sorted);
}
void List(FieldList& f, ScatterAttributes& a) {
  f.Required("update_window_dims", a.update_window_dims);
  f.Required("inserted_window_dims", a.inserted_window_dims);
  f.Required("scatter_dims_to_operand_dims", a.scatter_dims_to_operand_dims);
  f.Optional("input_batching_dims", a.input_batching_dims);
  f.Optional("scatter_indices_batching_dims", a.scatter_indices_batching_dims);
  f.Required("index_vector_dim", a.index_vector_dim);
  f.Optional("indices_are_sorted", a.indices_are_sorted);
  f.Optional("unique_indices", a.unique_indices);
}
void List(FieldList& f, CopyStartAttributes& a) {
  f.Optional("cross_program_prefetch_index", a.cross_program_prefetch_index);
}
void List(FieldList& f, DomainAttributes& a) { f.Required("domain", a.domain); }

// Linear algebra.

void List(FieldList& f, DotAttributes& a) {
  List(f, a.dimensions);
  List(f, a.precision);
}
void List(FieldList& f, RaggedDotAttributes& a) {
  List(f, a.dimensions);
  f.Always("lhs_ragged_dims", a.lhs_ragged_dims);
  f.Optional("rhs_group_dims", a.rhs_group_dims);
  List(f, a.precision);
}
void List(FieldList& f, ConvolutionAttributes& a) {
  f.Optional("window", a.window);
  f.Required("dim_labels", a.dimensions);
  f.Optional("feature_group_count", a.feature_group_count);
  f.Optional("batch_group_count", a.batch_group_count);
  f.Optional("convolution_kind", a.kind);
  List(f, a.precision);
  f.Optional("sparsity_config", a.sparsity_config);
}
void List(FieldList& f, FftAttributes& a) {
  f.Required("fft_type", a.type);
  f.Required("fft_length", a.length);
}
void List(FieldList& f, CholeskyAttributes& a) { f.Optional("lower", a.lower); }
void List(FieldList& f, TriangularSolveAttributes& a) {
  f.Optional("left_side", a.left_side);
  f.Optional("lower", a.lower);
  f.Optional("unit_diagonal", a.unit_diagonal);
  f.Always("transpose_a", a.transpose_a);
}

// Reductions.

void List(FieldList& f, BatchNormAttributes& a) {
  f.Required("epsilon", a.epsilon);
  f.Required("feature_index", a.feature_index);
}
void List(FieldList& f, WindowAttributes& a) { f.Optional("window", a.window); }
void List(FieldList& f, ScanAttributes& a) {
  f.OneDimension(a.dimension);
  f.Required("num_carries", a.num_carries);
  f.Optional("is_reverse", a.is_reverse);
  f.Optional("is_associative", a.is_associative);
}
void List(FieldList& f, SortAttributes& a) {
  f.OneDimension(a.dimension);
  f.Optional("is_stable", a.is_stable);
}
void List(FieldList& f, TopKAttributes& a) {
  f.Required("k", a.k);
  f.Always("largest", a.largest);
  f.Optional("is_stable", a.is_stable);  // XLA 0.10.2 does not know the key.
}

// Calls.

void List(FieldList& f, MapAttributes& a) { f.Always("dimensions", a.dimensions); }
void List(FieldList& f, CallAttributes& a) { f.Optional("is_composite", a.is_composite); }
void List(FieldList& f, FusionAttributes& a) {
  f.Required("kind", a.kind);
  f.Optional("output_to_operand_aliasing", a.aliasing);
}
void List(FieldList& f, CustomCallAttributes& a) {
  f.Optional("window", a.window);
  f.Optional("dim_labels", a.dimensions);
  f.Optional("feature_group_count", a.feature_group_count);
  f.Optional("batch_group_count", a.batch_group_count);
  f.Optional("operand_precision", a.operand_precision);
  f.Optional("padding_type", a.padding_type);
  f.Required("custom_call_target", a.target);
  f.Optional("operand_layout_constraints", a.operand_layout_constraints);
  f.Optional("custom_call_has_side_effect", a.has_side_effect);
  f.Optional("literal", a.literal);
  f.Optional("output_to_operand_aliasing", a.aliasing);
  f.Optional("schedule", a.schedule);
  f.Optional("api_version", a.api_version);
}
void List(FieldList& f, AsyncAttributes& a) {
  f.Optional("async_execution_thread", a.execution_thread);
  f.Optional("output_to_operand_aliasing", a.aliasing);
}

// Communication.

void List(FieldList& f, InfeedAttributes& a) { f.Optional("infeed_config", a.config); }
void List(FieldList& f, OutfeedAttributes& a) {
  f.Optional("outfeed_shape", a.shape);
  f.Optional("outfeed_config", a.config);
}
void List(FieldList& f, TransferAttributes& a) {
  f.Optional("channel_id", a.channel_id);
  f.Optional("is_host_transfer", a.is_host_transfer);
}
void List(FieldList& f, AllReduceAttributes& a) {
  List(f, a.participants);
  f.Optional("use_global_device_ids", a.use_global_device_ids);
}
void List(FieldList& f, ShardedCollectiveAttributes& a) {
  List(f, a.participants);
  f.OneDimension(a.dimension);
  f.Optional("use_global_device_ids", a.use_global_device_ids);
}
void List(FieldList& f, AllToAllAttributes& a) {
  List(f, a.participants);
  f.Optional("dimensions", a.dimensions);
}
void List(FieldList& f, CollectiveBroadcastAttributes& a) {
  List(f, a.participants);
  f.Optional("has_dynamic_root", a.has_dynamic_root);  // XLA 0.10.2 does not know the key.
}
void List(FieldList& f, CollectivePermuteAttributes& a) {
  f.Optional("channel_id", a.channel_id);
  f.Required("source_target_pairs", a.source_target_pairs);
  f.Optional("slice_sizes", a.slice_sizes);
}

template <typename Kind>
Kind Blank() {
  if constexpr (std::is_same_v<Kind, DotAttributes>) {
    return DotAttributes({}, {});
  } else if constexpr (std::is_same_v<Kind, ConvolutionAttributes>) {
    return ConvolutionAttributes({}, {}, 1, 1, {});
  } else {
    return Kind();
  }
}

}  // namespace

template <typename Kind>
const AttributeKind& KindOf() {
  static constexpr AttributeKind kKind = {
      .make_blank = []() -> std::shared_ptr<void> { return std::make_shared<Kind>(Blank<Kind>()); },
      .list_fields =
          [](void* attributes, std::vector<MutableField>& fields) {
            FieldList list(fields);
            List(list, *static_cast<Kind*>(attributes));
          }};
  return kKind;
}

template const AttributeKind& KindOf<NoAttributes>();
template const AttributeKind& KindOf<UnknownOpAttributes>();
template const AttributeKind& KindOf<ParameterAttributes>();
template const AttributeKind& KindOf<ConstantAttributes>();
template const AttributeKind& KindOf<AccuracyAttributes>();
template const AttributeKind& KindOf<CompareAttributes>();
template const AttributeKind& KindOf<ReducePrecisionAttributes>();
template const AttributeKind& KindOf<IotaAttributes>();
template const AttributeKind& KindOf<TupleIndexAttributes>();
template const AttributeKind& KindOf<DimensionsAttributes>();
template const AttributeKind& KindOf<DimensionAttributes>();
template const AttributeKind& KindOf<ReshapeAttributes>();
template const AttributeKind& KindOf<SliceAttributes>();
template const AttributeKind& KindOf<DynamicSliceAttributes>();
template const AttributeKind& KindOf<PadAttributes>();
template const AttributeKind& KindOf<GatherAttributes>();
template const AttributeKind& KindOf<ScatterAttributes>();
template const AttributeKind& KindOf<DotAttributes>();
template const AttributeKind& KindOf<RaggedDotAttributes>();
template const AttributeKind& KindOf<ConvolutionAttributes>();
template const AttributeKind& KindOf<FftAttributes>();
template const AttributeKind& KindOf<CholeskyAttributes>();
template const AttributeKind& KindOf<TriangularSolveAttributes>();
template const AttributeKind& KindOf<BatchNormAttributes>();
template const AttributeKind& KindOf<WindowAttributes>();
template const AttributeKind& KindOf<ScanAttributes>();
template const AttributeKind& KindOf<MapAttributes>();
template const AttributeKind& KindOf<SortAttributes>();
template const AttributeKind& KindOf<TopKAttributes>();
template const AttributeKind& KindOf<CallAttributes>();
template const AttributeKind& KindOf<FusionAttributes>();
template const AttributeKind& KindOf<CustomCallAttributes>();
template const AttributeKind& KindOf<AsyncAttributes>();
template const AttributeKind& KindOf<RngAttributes>();
template const AttributeKind& KindOf<RngBitGeneratorAttributes>();
template const AttributeKind& KindOf<RngStateAttributes>();
template const AttributeKind& KindOf<DomainAttributes>();
template const AttributeKind& KindOf<InfeedAttributes>();
template const AttributeKind& KindOf<OutfeedAttributes>();
template const AttributeKind& KindOf<TransferAttributes>();
template const AttributeKind& KindOf<CopyStartAttributes>();
template const AttributeKind& KindOf<AllReduceAttributes>();
template const AttributeKind& KindOf<ShardedCollectiveAttributes>();
template const AttributeKind& KindOf<AllToAllAttributes>();
template const AttributeKind& KindOf<CollectiveBroadcastAttributes>();
template const AttributeKind& KindOf<CollectivePermuteAttributes>();

Dims RaggedDotAttributes::LeadingDims(int64_t lhs_rank) const {
  const Dims& batch = dimensions.lhs_batch;
  const Dims& contracting = dimensions.lhs_contracting;
  const bool is_contracted = absl::c_linear_search(contracting, lhs_ragged_dims[0]);
  Dims leading = Joined(
      {batch, is_contracted ? contracting : OtherDims(lhs_rank, Joined({batch, contracting}))});
  leading.erase(absl::c_find(leading, lhs_ragged_dims[0]), leading.end());
  return leading;
}

}  // namespace hloscope
