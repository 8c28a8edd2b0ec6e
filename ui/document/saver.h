#pragma once

#include <list>
#include <memory>
#include <optional>

#include <QObject>

#include "core/eval/verdict.h"
#include "ui/document/document.h"

namespace hloscope {

// Writes files in the background. One save never cancels another.
class Saver final : public QObject {
  Q_OBJECT

 public:
  Saver(Document& document, Activity& activity) : document_(document), activity_(activity) {}

  // As a proto if the path ends in ".pb", and otherwise as text.
  void SaveModule(std::shared_ptr<const HloModule> module, const QString& path);
  void SaveTimeline(const QString& folder);
  // `view` is a diff.
  void SaveReport(const View& view, const std::optional<Verdict>& verdict, const QString& path);

 private:
  // `write` gives what the user should know about what was written, if anything.
  void Start(const QString& path,
             std::function<absl::StatusOr<std::string>(const Cancellation&)> write,
             std::shared_ptr<const HloModule> saved);

  Document& document_;
  Activity& activity_;
  std::list<JobSlot> jobs_;
};

}  // namespace hloscope
