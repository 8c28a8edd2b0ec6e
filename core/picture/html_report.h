#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/diff/module_diff.h"
#include "core/diff/patterns.h"
#include "core/eval/verdict.h"
#include "core/picture/layout/worker.h"

namespace hloscope {

struct ReportSubject {
  std::shared_ptr<const ModuleDiff> diff;
  std::string before_title;  // A file's or a stage's name.
  std::string after_title;
  std::optional<Verdict> verdict;  // None if the results were not compared.
  DiffReports reports;
};

// Two files, which may hold several modules each.
struct FileReport {
  bool has_several() const { return pairs.size() + removed.size() + added.size() > 1; }
  bool same() const;
  std::string Summary() const;  // "2 of 5 modules changed, 1 added"

  std::vector<ReportSubject> pairs;  // At least one.
  std::vector<std::string> removed;  // The titles of the modules that only one file has.
  std::vector<std::string> added;
};

// One page to attach to a review, with no scripts and no links out: the summary and the verdict,
// the totals, the patterns with a picture of each, and the text of each computation that changed.
// Where a large diff is cut short or a picture cannot be drawn, the page says so.
std::string WriteHtmlReport(const ReportSubject& subject, LayoutWorker& worker);
std::string WriteHtmlReport(const FileReport& report, LayoutWorker& worker);

// Parts for other pages: all that comes before the body; and the computations that changed, with
// ids that begin with `prefix`.
std::string HtmlHead(absl::string_view title);
std::string HtmlOfChanges(std::shared_ptr<const ModuleDiff> diff, std::string prefix,
                          LayoutWorker& worker);

}  // namespace hloscope
