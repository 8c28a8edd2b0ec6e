#include "core/io/module_writer.h"

#include "core/io/text/printer.h"

namespace hloscope {

ModuleFormat FormatOfName(const std::filesystem::path& path) {
  if (path.extension() == ".pb") return ModuleFormat::kProto;
  return path.extension() == ".pbtxt" ? ModuleFormat::kTextProto : ModuleFormat::kText;
}

WrittenProto WriteModule(const HloModule& module, ModuleFormat format) {
  if (format == ModuleFormat::kText) return {PrintModule(module), ProtoFieldsLostInText(module)};
  return format == ModuleFormat::kProto ? WriteHloProto(module) : WriteHloTextProto(module);
}

}  // namespace hloscope
