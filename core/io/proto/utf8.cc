#include "core/io/proto/utf8.h"

#include <algorithm>
#include <string>
#include <utility>

#include <nlohmann/json.hpp>

namespace hloscope {

int64_t MendStrings(wire::HloModuleProto& module) {
  int64_t count = 0;
  const auto mend = [&](std::string* text) {
    if (std::ranges::none_of(*text, [](char byte) { return byte & 0x80; })) return;
    using nlohmann::json;
    std::string mended =
        json::parse(json(*text).dump(-1, ' ', false, json::error_handler_t::replace));
    count += std::exchange(*text, mended) != mended;
  };
  const auto mend_attributes = [&](auto& owner) {
    if (!owner.has_frontend_attributes()) return;
    for (auto& entry : *owner.mutable_frontend_attributes()->mutable_map())
      mend(entry.mutable_value());
  };
  mend_attributes(module);
  if (module.has_stack_frame_index()) {
    wire::StackFrameIndexProto& frames = *module.mutable_stack_frame_index();
    for (std::string& name : *frames.mutable_file_names()) mend(&name);
    for (std::string& name : *frames.mutable_function_names()) mend(&name);
  }
  for (auto& computation : *module.mutable_computations()) {
    for (auto& instruction : *computation.mutable_instructions()) {
      mend_attributes(instruction);
      if (!instruction.has_metadata()) continue;
      wire::OpMetadata& metadata = *instruction.mutable_metadata();
      mend(metadata.mutable_op_type());
      mend(metadata.mutable_op_name());
      mend(metadata.mutable_source_file());
    }
  }
  return count;
}

}  // namespace hloscope
