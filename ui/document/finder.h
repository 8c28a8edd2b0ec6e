#pragma once

#include <QObject>
#include <QString>

#include "ui/document/map_browser.h"
#include "ui/document/navigator.h"

namespace hloscope {

// The search: its query, and its hits in the stage that is shown.
class Finder final : public QObject {
 public:
  Finder(Navigator& navigator, MapBrowser& map, Notifier& notifier, Activity& activity);

  void FollowStage(const StagePtr& stage);
  void FindBlocks();

  void SetQuery(const QString& query);
  const QString& query() const { return query_; }
  const StagePtr& stage() const { return stage_; }  // That the hits are in.
  const Instructions& hits() const { return hits_; }
  // Blocks of the map. Among all results, they come before the hits.
  const std::vector<BlockId>& blocks() const { return blocks_; }
  int result_count() const { return static_cast<int>(blocks_.size() + hits_.size()); }
  int selected_result() const;  // result_count() if none is.
  void GoToResult(int index);
  const QString& error() const { return error_; }

  // Goes to the result after or before the selection, round and round; if need be, once they are
  // found.
  void GoToHit(int delta);

 private:
  void Restart();

  Navigator& navigator_;
  MapBrowser& map_;
  Notifier& notifier_;
  QString query_;
  StagePtr stage_;
  Instructions hits_;
  std::vector<BlockId> blocks_;
  QString error_;
  bool go_when_found_ = false;
  JobSlot searching_;
};

}  // namespace hloscope
