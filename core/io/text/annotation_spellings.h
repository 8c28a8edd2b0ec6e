#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include <absl/strings/string_view.h>

#include "core/ir/op/annotations.h"

namespace hloscope {

struct MetadataField {
  absl::string_view key;
  std::variant<std::string OpMetadata::*, int32_t OpMetadata::*, std::vector<int64_t> OpMetadata::*>
      member;
};

// The fields of `metadata={...}`, in printed order.
inline constexpr MetadataField kMetadataFields[] = {
    {"op_type", &OpMetadata::op_type},
    {"op_name", &OpMetadata::op_name},
    {"source_file", &OpMetadata::source_file},
    {"source_line", &OpMetadata::source_line},
    {"source_end_line", &OpMetadata::source_end_line},
    {"source_column", &OpMetadata::source_column},
    {"source_end_column", &OpMetadata::source_end_column},
    {"profile_type", &OpMetadata::profile_type},
    {"deduplicated_name", &OpMetadata::deduplicated_name},
    {"scheduling_name", &OpMetadata::scheduling_name},
    {"stack_frame_id", &OpMetadata::stack_frame_id},
    {"metadata_payload", &OpMetadata::payload},
};

// A field of `metadata` that we do not know is kept among the unknown attributes, under this
// prefix.
inline constexpr absl::string_view kUnknownMetadataPrefix = "metadata.";

// How text spells the kinds of Sharding that are one word, in the order of the enum.
inline constexpr absl::string_view kShardingWords[] = {"replicated", "manual", "unknown",
                                                       "unreduced", "maximal"};

}  // namespace hloscope
