#include "app/cli/module_output.h"

#include <ostream>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/io/module_writer.h"

namespace hloscope {

absl::Status WarnOfLosses(const std::vector<std::string>& losses, const std::string& output,
                          std::initializer_list<std::filesystem::path> inputs, Console& console) {
  for (const std::string& loss : losses) {
    console.err() << std::rbegin(inputs)->string() << ": warning: " << loss << '\n';
  }
  return losses.empty() ? absl::OkStatus() : CheckKeepsModules(output, inputs);
}

absl::Status WriteModuleTo(const std::string& output, const HloModule& module,
                           const std::string& input, Console& console) {
  const WrittenProto written = WriteModule(module, FormatOfName(output));
  HLOSCOPE_RETURN_IF_ERROR(WarnOfLosses(written.losses, output, {input}, console));
  if (output != "-") return WriteFileAtomically(output, written.bytes);
  console.out() << written.bytes;
  return absl::OkStatus();
}

}  // namespace hloscope
