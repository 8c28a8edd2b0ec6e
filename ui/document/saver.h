#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <QObject>

#include "core/eval/verdict.h"
#include "ui/document/activity.h"
#include "ui/document/document.h"
#include "ui/document/jobs.h"

namespace hloscope {

// Writes files in the background. One save never cancels another, and one that fails or is
// cancelled leaves the old file as it is.
class Saver final : public QObject {
 public:
  using MakeText = std::function<absl::StatusOr<std::string>(const Cancellation&)>;

  Saver(Document& document, Activity& activity) : document_(document), activity_(activity) {}

  // As a proto if the path ends in ".pb" or ".pbtxt", and otherwise as text.
  void SaveModule(std::shared_ptr<const HloModule> module, const QString& path);
  // Of the diff in `view`, whose verdict has this witness.
  void SaveReproducer(const View& view, const Verdict::Witness& witness, const QString& folder);
  void SaveTimeline(const QString& folder);
  // `view` is a diff.
  void SaveReport(const View& view, const std::optional<Verdict>& verdict, const QString& path);
  // Of the passes or the plan that are proposed.
  void SaveSteps(const QString& path);
  // `contents` runs in the background.
  void SaveFile(const QString& path, MakeText contents);

  bool is_saving() const;

 private:
  struct LeftOut {
    std::string text;      // Empty if nothing was.
    bool is_whole = true;  // Unless the user's work is all there, it does not count as saved.
  };
  using Remark = absl::StatusOr<LeftOut>;

  void Start(const QString& path, std::function<Remark(const Cancellation&)> write,
             std::vector<std::shared_ptr<const HloModule>> saved = {});

  Document& document_;
  Activity& activity_;
  std::list<JobSlot> jobs_;
};

}  // namespace hloscope
