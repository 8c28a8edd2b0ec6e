#include "core/xla/request.h"

#include <chrono>
#include <iterator>
#include <system_error>
#include <utility>
#include <vector>

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/io/proto/hlo_proto.h"
#include "core/xla/python.h"

namespace hloscope {
namespace {

constexpr int64_t kMaxDevices = 1 << 14;

absl::StatusOr<Json> FlagsOf(const XlaOptions& options) {
  Json flags = Json::array();
  std::vector<std::string> disabled = options.disabled_passes;
  for (const std::string& flag : options.flags) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(absl::StripPrefix(flag, "--"), absl::MaxSplits('=', 1));
    const auto& [name, value] = parts;
    if (!absl::StartsWith(name, "xla_")) {
      return Invalid("'%s' is not one of XLA's flags, which look like --xla_name=value", flag);
    }
    if (absl::StartsWith(name, "xla_dump_")) return Invalid("hloscope sets --%s itself", name);
    if (name == "xla_disable_hlo_passes") {
      disabled.push_back(value);
    } else {
      flags.push_back(Json::array({name, absl::StrContains(flag, '=') ? value : "true"}));
    }
  }
  if (!disabled.empty()) {
    flags.push_back(Json::array({"xla_disable_hlo_passes", absl::StrJoin(disabled, ",")}));
  }
  return flags;
}

// Reports how many files the dump has, a few times a second.
std::function<void()> WatcherOf(const std::filesystem::path& dump, const XlaOptions& options) {
  if (!options.on_progress) return nullptr;
  using Clock = std::chrono::steady_clock;
  return [&, last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(200)) return;
    last = Clock::now();
    std::error_code ignored;
    options.on_progress(
        static_cast<int>(std::distance(std::filesystem::directory_iterator(dump, ignored), {})));
  };
}

}  // namespace

absl::StatusOr<Json> AskXlaToCompile(Json request, const HloModule& module,
                                     const XlaOptions& options,
                                     const std::filesystem::path& scratch,
                                     const std::filesystem::path& dump,
                                     const std::string& dumped_passes) {
  const int64_t replicas = module.header().replica_count;
  const int64_t partitions = options.device_count && replicas > 0 ? *options.device_count / replicas
                                                                  : module.header().num_partitions;
  if (options.device_count && (replicas < 1 || *options.device_count % replicas != 0)) {
    return Invalid("%d devices cannot be shared among %d replicas", *options.device_count,
                   replicas);
  }
  if (replicas < 1 || partitions < 1 || partitions > kMaxDevices / replicas) {
    return Invalid("XLA can be given from 1 to %d devices", kMaxDevices);
  }
  HLOSCOPE_ASSIGN_OR_RETURN(Json flags, FlagsOf(options));
  flags.push_back(Json::array({"xla_dump_to", dump.string()}));
  flags.push_back(Json::array({"xla_dump_hlo_pass_re", dumped_passes}));
  flags.push_back(Json::array({"xla_dump_hlo_as_text", "true"}));
  flags.push_back(Json::array({"xla_dump_hlo_as_proto", "false"}));
  flags.push_back(Json::array({"xla_dump_large_constants", "true"}));
  const std::string path = scratch / "module.pb";
  HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(path, WriteHloProto(module).bytes));
  request.update({{"module", path},
                  {"backend", options.backend},
                  {"replicas", replicas},
                  {"partitions", partitions},
                  {"flags", std::move(flags)}});
  return AskXla(request, options.cancellation, WatcherOf(dump, options));
}

absl::Status CheckHasAllConstants(const HloModule& module) {
  for (const HloInstruction* instruction : module.instructions()) {
    if (!instruction->IsElidedConstant()) continue;
    return Invalid(
        "XLA needs the value of %s, which was left out as {...}; dump the module with "
        "--xla_dump_large_constants",
        instruction->Ref());
  }
  return absl::OkStatus();
}

}  // namespace hloscope
