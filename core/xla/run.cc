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
                                  const Shape& result, const XlaOptions& options) {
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
  const Json request = {{"do", "run"},
                        {"arguments", paths},
                        {"stacks_results", !Compatible(result, module.entry()->root()->shape())}};
  const char* dumped = module.header().num_partitions > 1 ? "shardy|sharding-propagation" : "";
  HLOSCOPE_ASSIGN_OR_RETURN(
      const Json answer, AskXlaToCompile(request, module, options, scratch->path(), dump, dumped));
  XlaRun run{.jaxlib_version = answer.value("version", "")};
  for (const auto& version : answer.value("results", std::vector<std::vector<std::string>>())) {
    absl::Span<const std::string> left = version;
    HLOSCOPE_ASSIGN_OR_RETURN(run.results.emplace_back(), TakeResult(result, left));
  }
  if (run.results.empty()) return Invalid("XLA gave no result");
  HLOSCOPE_ASSIGN_OR_RETURN(const DumpFolder listed, ListDumpFolder(dump));
  for (const DumpStage& stage : listed.modules.front().stages)
    run.stages.push_back(ReadModuleFile(stage.path));
  return run;
}

}  // namespace hloscope
