#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/diff/module_diff.h"
#include "core/eval/verdict.h"
#include "core/picture/layout/worker.h"

namespace hloscope {

struct ReportSubject {
  std::shared_ptr<const ModuleDiff> diff;
  std::string before_title;  // A file's or a stage's name.
  std::string after_title;
  std::optional<Verdict> verdict;  // None if the results were not compared.
};

// One page to attach to a review, with no scripts and no links out: the summary and the verdict,
// the changes grouped, and a picture and a text diff of each computation that changed. Where a
// large diff is cut short or a picture cannot be drawn, the page says so.
std::string WriteHtmlReport(const ReportSubject& subject, LayoutWorker& worker);

}  // namespace hloscope
