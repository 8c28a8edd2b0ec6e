#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <QObject>
#include <QTimer>

#include "core/timeline/bisection.h"
#include "core/xla/options.h"
#include "ui/document/document.h"

namespace hloscope {

// What the window asks of real XLA, other than a preview. Python starts only when the user asks.
class XlaJobs final : public QObject {
 public:
  // `remarks` is empty, or says what XLA made up or where it failed.
  using Compiled = std::function<void(const QString& folder, const QString& remarks)>;

  XlaJobs(Document& document, Notifier& notifier, Activity& activity);

  // Empty until they have been listed.
  const std::vector<std::string>& pass_names() const { return pass_names_; }
  void ListPasses();
  void ChoosePython(const QString& python);

  // Records XLA's passes on the current stage, into a folder that lasts until the program ends.
  void Compile(XlaOptions options, Compiled then);

  // Previews XLA's passes of the same names as those that are previewed, beside our result.
  bool can_compare() const;
  void CompareWithOurs();

  void Confirm(const std::optional<Bisection::Culprit>& culprit, const InputRequest& inputs);
  void CancelConfirming() { confirming_.Cancel(); }

 private:
  Document& document_;
  Notifier& notifier_;
  Activity& activity_;
  std::vector<std::string> pass_names_;
  std::shared_ptr<std::atomic<int>> file_count_;  // Of the compilation that is running.
  QTimer ticking_;
  JobSlot listing_;
  JobSlot compiling_;
  JobSlot confirming_;
};

}  // namespace hloscope
