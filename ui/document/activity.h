#pragma once

#include <vector>

#include <QObject>
#include <QString>
#include <absl/status/status.h>

#include "ui/document/jobs.h"
#include "ui/text.h"

namespace hloscope {

// The background work of one window, and what it has to report.
class Activity final : public QObject {
  Q_OBJECT

 public:
  // While the slot runs, the window shows the label and offers to cancel. Work with an empty label
  // is not shown.
  void Watch(JobSlot& slot, const QString& label = {});
  void Relabel(const JobSlot& slot, const QString& label);

  void Fail(const absl::Status& error) { emit failed(Q(error.message())); }

  QString label() const;  // Of the first work that is running and shown.
  int running_count() const;
  void CancelShown();

 signals:
  void changed();
  // Something that the user asked for could not be done. The text may have several lines.
  void failed(const QString& message);
  void succeeded(const QString& message);
  // An answer that should stay in sight until it is dismissed.
  void noticed(const QString& message);
  void bisected(const QString& message);  // The same, but XLA can be asked to confirm it.

 private:
  struct Watched {
    JobSlot* slot;
    QString label;
  };

  std::vector<Watched> watched_;
};

}  // namespace hloscope
