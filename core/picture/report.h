#pragma once

#include <memory>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "core/base/cancellation.h"
#include "core/diff/module_diff.h"
#include "core/eval/verdict.h"
#include "core/picture/layout/worker.h"

namespace hloscope {

struct ReportOptions {
  std::string before_title;  // A file's name, or a stage's label.
  std::string after_title;
  std::optional<Verdict> verdict;  // Without one, the page says that results were not compared.
  Cancellation cancellation;
};

// One HTML page on a diff, fit to attach to a code review: summary, verdict, lost attributes, and
// for each computation its changes, picture and text. It has no script and loads nothing. What a
// large diff has no room for is counted on the page, and a picture that cannot be laid out is
// replaced by the reason, so the only error is being cancelled.
absl::StatusOr<std::string> WriteReport(std::shared_ptr<const ModuleDiff> diff,
                                        const ReportOptions& options, LayoutWorker& worker);

}  // namespace hloscope
