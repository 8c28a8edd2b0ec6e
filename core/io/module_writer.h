#pragma once

#include <cstdint>
#include <filesystem>

#include "core/io/proto/hlo_proto.h"
#include "core/ir/module.h"

namespace hloscope {

enum class ModuleFormat : uint8_t { kText, kProto, kTextProto };

// ".pb" and ".pbtxt" name protos, and anything else HLO text.
ModuleFormat FormatOfName(const std::filesystem::path& path);

// Whoever saves the bytes must show the losses.
WrittenProto WriteModule(const HloModule& module, ModuleFormat format);

}  // namespace hloscope
