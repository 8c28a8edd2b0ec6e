#pragma once

#include <filesystem>

#include <absl/status/statusor.h>

#include "app/cli/command.h"
#include "core/eval/verdict.h"

namespace hloscope {

// The flags that choose inputs and limits, for every command that evaluates.
class EvalFlags {
 public:
  void DeclareForRun(CLI::App& app);
  void DeclareForCheck(CLI::App& app);

  const InputRequest& request() const { return request_; }
  const CheckOptions& limits() const { return limits_; }
  // The limits, with inputs for the module of `file`, which was read from `path`.
  absl::StatusOr<CheckOptions> For(const std::filesystem::path& path, const ModuleFile& file,
                                   Console& console) const;

 private:
  void DeclareShared(CLI::App& app);

  InputRequest request_;
  CheckOptions limits_;
  bool is_single_run_ = false;
};

}  // namespace hloscope
