#include "core/ir/module_header.h"

#include <absl/container/flat_hash_set.h>

namespace hloscope {
namespace {

constexpr size_t kMaxFrames = 1000;  // Python's own limit.

template <typename Row>
const Row* RowOf(const std::vector<Row>& table, int32_t id) {
  return id >= 1 && id <= table.size() ? &table[id - 1] : nullptr;
}

}  // namespace

std::vector<SourceFrame> ModuleHeader::StackOf(const OpMetadata& metadata) const {
  std::vector<SourceFrame> stack;
  absl::flat_hash_set<int32_t> seen;
  for (int32_t id = metadata.stack_frame_id; stack_frames && stack.size() < kMaxFrames;) {
    const auto* frame = RowOf(stack_frames->frames, id);
    const auto* location = frame ? RowOf(stack_frames->locations, frame->location_id) : nullptr;
    if (location == nullptr || !seen.insert(id).second) break;
    const std::string* file = RowOf(stack_frames->file_names, location->file_name_id);
    const std::string* function = RowOf(stack_frames->function_names, location->function_name_id);
    stack.push_back(
        {file ? *file : "", function ? *function : "", location->line, location->column});
    id = frame->parent_frame_id;
  }
  if (stack.empty() && !metadata.source_file.empty()) {
    stack.push_back({metadata.source_file, "", metadata.source_line, metadata.source_column});
  }
  return stack;
}

}  // namespace hloscope
