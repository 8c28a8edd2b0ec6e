#pragma once

#include <QObject>
#include <QString>

#include "ui/document/navigator.h"

namespace hloscope {

// The search: its query, and its hits in the stage that is shown.
class Finder final : public QObject {
 public:
  Finder(Navigator& navigator, Notifier& notifier, Activity& activity);

  void FollowStage(const StagePtr& stage);

  void SetQuery(const QString& query);
  const QString& query() const { return query_; }
  const StagePtr& stage() const { return stage_; }  // That the hits are in.
  const Instructions& hits() const { return hits_; }
  const QString& error() const { return error_; }

  // Goes to the hit after or before the selection, round and round; if need be, once they are
  // found.
  void GoToHit(int delta);

 private:
  void Restart();

  Navigator& navigator_;
  Notifier& notifier_;
  QString query_;
  StagePtr stage_;
  Instructions hits_;
  QString error_;
  bool go_when_found_ = false;
  JobSlot searching_;
};

}  // namespace hloscope
