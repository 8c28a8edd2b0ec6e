#include "core/xla/run.h"

#include <utility>
#include <vector>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "core/base/temporary_folder.h"
#include "core/io/dump_folder.h"
#include "core/io/npy.h"
#include "core/xla/request.h"

namespace hloscope {
namespace {

// Reads the arrays of `shape` from the front of `paths`, and drops them there.
absl::StatusOr<Literal> TakeResult(const Shape& shape, absl::Span<const std::string>& paths) {
  if (shape.is_tuple()) {
    std::vector<Literal> elements;
    for (int64_t i = 0; i < shape.tuple_size(); ++i) {
      HLOSCOPE_ASSIGN_OR_RETURN(elements.emplace_back(), TakeResult(shape.element(i), paths));
    }
    return Literal::Tuple(std::move(elements));
  }
  if (!shape.is_array() || paths.empty()) return Invalid("XLA gave no %s", shape.ToString());
  HLOSCOPE_ASSIGN_OR_RETURN(const std::string contents, ReadFile(paths.front()));
  paths.remove_prefix(1);
  HLOSCOPE_ASSIGN_OR_RETURN(Literal array, ParseNpy(contents, shape.element_type()));
  if (array.element_count() != shape.element_count()) {
    return Invalid("XLA gave %s for %s", array.shape().ToString(), shape.ToString());
  }
  return array;
}

}  // namespace

absl::StatusOr<XlaRun> RunWithXla(const HloModule& module, absl::Span<const Literal> arguments,
                                  const XlaOptions& options) {
  if (module.header().replica_count > 1 || module.header().num_partitions > 1) {
    return Invalid("hloscope has XLA run a module only on one device, and this one needs several");
  }
  HLOSCOPE_RETURN_IF_ERROR(CheckHasAllConstants(module));
  HLOSCOPE_ASSIGN_OR_RETURN(const auto scratch, TemporaryFolder::Make());
  std::vector<std::string> paths;
  for (const Literal& argument : arguments) {
    for (const Literal& array : argument.Arrays()) {
      paths.push_back(scratch->path() / absl::StrCat("in_", paths.size(), ".npy"));
      HLOSCOPE_RETURN_IF_ERROR(WriteFileAtomically(paths.back(), ToNpy(array)));
    }
  }
  const std::filesystem::path dump = scratch->path() / "dump";
  HLOSCOPE_ASSIGN_OR_RETURN(const Json answer,
                            AskXlaToCompile({{"do", "run"}, {"arguments", paths}}, module, options,
                                            scratch->path(), dump, /*dumped_passes=*/""));
  paths = answer.value("results", std::vector<std::string>());
  absl::Span<const std::string> results = paths;
  XlaRun run{.jaxlib_version = answer.value("version", "")};
  HLOSCOPE_ASSIGN_OR_RETURN(run.result, TakeResult(module.entry()->root()->shape(), results));
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpFolder listed, ListDumpFolder(dump));
  run.optimized = ReadModuleFile(listed.modules.front().stages.back().path);
  return run;
}

}  // namespace hloscope
