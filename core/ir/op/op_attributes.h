#pragma once

// The kinds of attributes. opcodes.def says which kind an opcode has, and op_attributes.cc lists
// each kind's fields, once, for everything that reads, prints, compares or shows them.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/ir/literal/literal.h"
#include "core/ir/op/attribute_values.h"

namespace hloscope {

struct NoAttributes {};

struct UnknownOpAttributes {
  std::string spelling;  // Of the opcode.
};

struct ParameterAttributes {
  int64_t number = 0;
  std::vector<bool> replication;
};

struct ConstantAttributes {
  std::optional<Literal> literal;  // None if it was elided as {...}: the value is unknown.
};

struct AccuracyAttributes {
  ResultAccuracy accuracy;
};

struct CompareAttributes {
  ComparisonDirection direction = ComparisonDirection::kEq;
  ComparisonType type = ComparisonType::kDefault;
};

struct ReducePrecisionAttributes {
  int64_t exponent_bits = 0;
  int64_t mantissa_bits = 0;
};

struct IotaAttributes {
  int64_t dimension = 0;
};

struct TupleIndexAttributes {
  int64_t index = 0;
};

// broadcast, transpose, reverse, reduce.
struct DimensionsAttributes {
  Dims dimensions;
};

// concatenate, get-dimension-size, set-dimension-size.
struct DimensionAttributes {
  int64_t dimension = 0;
};

struct ReshapeAttributes {
  int64_t inferred_dimension = -1;
};

struct SliceAttributes {
  std::vector<SliceRange> ranges;
};

struct DynamicSliceAttributes {
  Dims sizes;
};

struct PadAttributes {
  std::vector<PaddingDimension> padding;
};

struct GatherAttributes {
  Dims offset_dims;
  Dims collapsed_slice_dims;
  Dims start_index_map;
  Dims operand_batching_dims;
  Dims start_indices_batching_dims;
  int64_t index_vector_dim = 0;
  Dims slice_sizes;
  bool indices_are_sorted = false;
};

struct ScatterAttributes {
  Dims update_window_dims;
  Dims inserted_window_dims;
  Dims scatter_dims_to_operand_dims;
  Dims input_batching_dims;
  Dims scatter_indices_batching_dims;
  int64_t index_vector_dim = 0;
  bool indices_are_sorted = false;
  bool unique_indices = false;
};

// dot and scaled-dot. There is no default: a forgotten precision is a silent change of results.
struct DotAttributes {
  DotAttributes(DotDimensionNumbers dimensions, PrecisionConfig precision)
      : dimensions(std::move(dimensions)), precision(std::move(precision)) {}

  DotDimensionNumbers dimensions;
  PrecisionConfig precision;
};

struct RaggedDotAttributes {
  // The dimensions of the left operand that group sizes of rank 2 or more begin with.
  Dims LeadingDims(int64_t lhs_rank) const;

  DotDimensionNumbers dimensions;
  Dims lhs_ragged_dims;
  Dims rhs_group_dims;
  PrecisionConfig precision;
};

// Like DotAttributes, it has no default.
struct ConvolutionAttributes {
  ConvolutionAttributes(Window window, ConvolutionDimensionNumbers dimensions,
                        int64_t feature_group_count, int64_t batch_group_count,
                        PrecisionConfig precision)
      : window(std::move(window)),
        dimensions(std::move(dimensions)),
        feature_group_count(feature_group_count),
        batch_group_count(batch_group_count),
        precision(std::move(precision)) {}

  Window window;
  ConvolutionDimensionNumbers dimensions;
  int64_t feature_group_count;
  int64_t batch_group_count;
  PrecisionConfig precision;
  ConvolutionKind kind = ConvolutionKind::kUnset;
  Verbatim sparsity_config;
};

struct FftAttributes {
  FftType type = FftType::kFft;
  Dims length;
};

struct CholeskyAttributes {
  bool lower = false;
};

struct TriangularSolveAttributes {
  bool left_side = false;
  bool lower = false;
  bool unit_diagonal = false;
  TransposeMode transpose_a = TransposeMode::kNoTranspose;
};

struct BatchNormAttributes {
  float epsilon = 0;
  int64_t feature_index = 0;
};

// reduce-window, select-and-scatter.
struct WindowAttributes {
  Window window;
};

struct ScanAttributes {
  int64_t dimension = 0;
  int64_t num_carries = 0;
  bool is_reverse = false;
  std::optional<bool> is_associative;
};

struct MapAttributes {
  Dims dimensions;  // Means nothing.
};

struct SortAttributes {
  int64_t dimension = 0;
  bool is_stable = false;
};

struct TopKAttributes {
  int64_t k = 0;
  bool largest = true;
  bool is_stable = true;
};

struct CallAttributes {
  bool is_composite = false;
};

struct FusionAttributes {
  FusionKind kind = FusionKind::kLoop;
  std::vector<OutputOperandAlias> aliasing;
};

struct CustomCallAttributes {
  std::string target;
  Window window;
  std::optional<ConvolutionDimensionNumbers> dimensions;
  int64_t feature_group_count = 1;
  int64_t batch_group_count = 1;
  std::vector<Precision> operand_precision;
  PaddingType padding_type = PaddingType::kUnset;
  std::optional<std::vector<Shape>> operand_layout_constraints;
  bool has_side_effect = false;
  std::optional<Literal> literal;
  std::vector<OutputOperandAlias> aliasing;
  CustomCallSchedule schedule = CustomCallSchedule::kNone;
  CustomCallApiVersion api_version = CustomCallApiVersion::kOriginal;
};

// async-start, async-update, async-done. Only the start holds the computation.
struct AsyncAttributes {
  std::string execution_thread = "main";
  std::vector<OutputOperandAlias> aliasing;
};

struct RngAttributes {
  RandomDistribution distribution = RandomDistribution::kUniform;
};

struct RngBitGeneratorAttributes {
  RandomAlgorithm algorithm = RandomAlgorithm::kDefault;
};

struct RngStateAttributes {
  int64_t delta = 0;
};

struct DomainAttributes {
  Verbatim domain;
};

struct InfeedAttributes {
  std::string config;
};

struct OutfeedAttributes {
  std::optional<Shape> shape;
  std::string config;
};

// send, recv and their -done.
struct TransferAttributes {
  std::optional<int64_t> channel_id;
  bool is_host_transfer = false;
};

struct CopyStartAttributes {
  std::optional<int64_t> cross_program_prefetch_index;
};

// Who takes part in a collective.
struct Participants {
  std::optional<int64_t> channel_id;
  ReplicaGroups replica_groups;
  bool constrain_layout = false;
};

struct AllReduceAttributes {
  Participants participants;
  bool use_global_device_ids = false;
};

// all-gather, all-gather-start, reduce-scatter.
struct ShardedCollectiveAttributes {
  Participants participants;
  bool use_global_device_ids = false;
  int64_t dimension = 0;
};

struct AllToAllAttributes {
  Participants participants;
  Dims dimensions;  // One for the array form; none for the tuple form.
};

struct CollectiveBroadcastAttributes {
  Participants participants;
  bool has_dynamic_root = false;
};

struct CollectivePermuteAttributes {
  std::optional<int64_t> channel_id;
  std::vector<Dims> source_target_pairs;
  std::vector<Dims> slice_sizes;
};

}  // namespace hloscope
